/** Redaction for structured data, where a field's name can mark a secret that has no recognisable format. */
import { Failure } from "../base/failure.ts";
import { isJsonObject } from "../base/json.ts";
import { hasPlaceholder, type Redactor } from "./redactor.ts";
import { findSecrets } from "./secret_patterns.ts";

const SECRET_NAME =
  /(token|authorization|(passw(or)?d([_-]?hash)?|passphrase|secret|(api|private|secret|access|encryption|signing)[_-]?key)s?)$/i;
const NUMBER = "\0number ";
const PLACEHOLDER = /\[REDACTED:\w+:\w+\]/g;

export function namesSecret(name: unknown): boolean {
  return typeof name === "string" && SECRET_NAME.test(name) && !name.startsWith("--");
}

/** A number under a secret's name, such as a PIN, is mapped too: as text that says it is one. */
function mapStrings(value: unknown, map: (text: string, named: boolean) => string, named = false): unknown {
  if (typeof value === "number" && named) return mapStrings(NUMBER + value, map, named);
  if (typeof value === "string") {
    const text = map(value, named && value !== "");
    return named && text.startsWith(NUMBER) ? Number(text.slice(NUMBER.length)) : text;
  }
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, map, named));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => {
      // {name: "password", value: "…"} and {password: {value: "…"}} are as common as {password: "…"}.
      return [
        key,
        mapStrings(inner, map, key === "value" ? named || namesSecret(value.name) : namesSecret(key)),
      ];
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
    const secrets = new Map<string, string>();
    mapStrings(original, (text, named) => {
      if (named) secrets.set(this.mask(text), text);
      if (text.includes(this.known)) secrets.set(this.mask(this.known), this.known);
      for (const { start, end, type } of findSecrets(text)) {
        secrets.set(this.redactor.placeholder(text.slice(start, end), type), text.slice(start, end));
      }
      for (const mark of text.match(PLACEHOLDER) ?? []) secrets.set(mark, secrets.get(mark) ?? mark);
      return text;
    });
    const marksIn = (text: string) => Map.groupBy(text.match(PLACEHOLDER) ?? [], (mark) => mark);
    return mapStrings(value, (text, named) => {
      if (!hasPlaceholder(text)) return text;
      // With an empty original, the redactor throws its own refusal.
      const restored = text.replace(
        PLACEHOLDER,
        (mark) => secrets.get(mark) ?? this.redactor.restore(mark, ""),
      );
      if (named) return restored;
      const hiddenAgain = marksIn(this.#hidden(restored, false));
      for (const [mark, { length }] of marksIn(text)) {
        if ((hiddenAgain.get(mark)?.length ?? 0) >= length) continue;
        throw new Failure(
          "input",
          `${mark} was moved to where its secret would show. Leave it where it was.`,
        );
      }
      return restored;
    }) as T;
  }

  #hidden(text: string, named: boolean): string {
    if (named) return text.match(PLACEHOLDER)?.[0] === text ? text : this.mask(text);
    return this.redactor.redact(text).replaceAll(this.known, () => this.mask(this.known));
  }
}
