/** Redaction for structured data, where a field's name can mark a secret that has no telling shape. */
import { Failure } from "../platform/failure.ts";
import { isJsonObject } from "../platform/json.ts";
import { hasPlaceholder, type Redactor } from "./redactor.ts";

const SECRET_NAME = /(password|passwd|passphrase|secret|token|(api|private|secret)[_-]?key)$/i;
const PLACEHOLDER = /\[REDACTED:\w+:\w+\]/g;

export function namesSecret(name: unknown): boolean {
  return typeof name === "string" && SECRET_NAME.test(name) && !name.startsWith("--");
}

function mapStrings(value: unknown, map: (text: string, named: boolean) => string, named = false): unknown {
  if (typeof value === "string") return map(value, named && value !== "");
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, map, named));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => {
      // {name: "password", value: "…"} is as common as {password: "…"}.
      return [key, mapStrings(inner, map, namesSecret(key === "value" ? value.name : key))];
    }),
  );
}

export class JsonSecrets {
  /** `known` is a secret of ours that is hidden wherever it turns up. */
  constructor(private readonly redactor: Redactor, private readonly known: string) {}

  hide<T>(value: T): T {
    return mapStrings(value, (text, named) => this.#hidden(text, named)) as T;
  }

  /** The placeholder for a value that is secret as a whole. */
  mask(secret: string): string {
    return this.redactor.placeholder(secret, "secret");
  }

  /** Puts back the secrets of `original`. Refuses other placeholders, and a move that would expose a secret. */
  restore<T>(value: T, original: unknown): T {
    const whole = new Map<string, string>();
    const texts: string[] = [];
    mapStrings(original, (text, named) => {
      if (named) whole.set(this.mask(text), text);
      if (text.includes(this.known)) whole.set(this.mask(this.known), this.known);
      texts.push(text);
      return text;
    });
    const source = texts.join("\n");
    return mapStrings(value, (text, named) => {
      if (!hasPlaceholder(text)) return text;
      const restored = text.replace(
        PLACEHOLDER,
        (mark) => whole.get(mark) ?? this.redactor.restore(mark, source),
      );
      if (named) return restored;
      const shown = this.#hidden(restored, false);
      const exposed = [...new Set(text.match(PLACEHOLDER))]
        .find((mark) => shown.split(mark).length < text.split(mark).length);
      if (exposed === undefined) return restored;
      throw new Failure(
        "input",
        `${exposed} was moved to where its secret would show. Leave it where it was.`,
      );
    }) as T;
  }

  #hidden(text: string, named: boolean): string {
    if (named) return text.match(PLACEHOLDER)?.[0] === text ? text : this.mask(text);
    return this.redactor.redact(text).replaceAll(this.known, () => this.mask(this.known));
  }
}
