/** Reads values as people and models really write them, guided by the schema that will then judge them. */
import * as z from "zod";
import { isJsonObject } from "../base/json.ts";

export type KeyPath = readonly (string | number)[];

export interface StrayKey {
  readonly path: KeyPath;
  /** The keys that its object does accept. */
  readonly valid: readonly string[];
}

export function keyName(path: readonly PropertyKey[]): string {
  return path.map((key, i) => typeof key === "number" ? `[${key}]` : `${i ? "." : ""}${String(key)}`).join(
    "",
  );
}

export function unwrapped(schema: z.core.$ZodType): z.core.$ZodTypes {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === "pipe") return unwrapped(def.in);
  return "innerType" in def ? unwrapped(def.innerType) : schema as z.core.$ZodTypes;
}

function fromJson(text: string): unknown {
  try {
    return JSON.parse(/^(true|false)$/i.test(text) ? text.toLowerCase() : text);
  } catch {
    return text;
  }
}

const sameWord = (words: readonly unknown[], word: string): string | undefined =>
  words.find((known): known is string =>
    typeof known === "string" && known.toLowerCase() === word.toLowerCase()
  );

export class Conformer {
  /** Keys that the schema does not know, or that repeat another in a different case. They are left out. */
  readonly strays: StrayKey[] = [];

  /** Parses values sent as JSON strings, drops nulls, and mends the letter case of keys and choices. */
  conform(schema: z.core.$ZodType, given: unknown, path: KeyPath = []): unknown {
    const { def } = unwrapped(schema)._zod;
    const expectsJson = ["number", "boolean", "array", "object", "record"].includes(def.type);
    const value = expectsJson && typeof given === "string" ? fromJson(given) : given;
    if (def.type === "string" && Number.isSafeInteger(value)) return String(value);
    if (def.type === "enum" && typeof value === "string") {
      return sameWord(Object.values(def.entries), value) ?? value;
    }
    if (def.type === "array" && Array.isArray(value)) {
      return value.map((item, i) => this.conform(def.element, item, [...path, i]));
    }
    if (def.type === "record" && isJsonObject(value)) {
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => [key, this.conform(def.valueType, item, [...path, key])]),
      );
    }
    return def.type === "object" && isJsonObject(value) ? this.#conformObject(def, value, path) : value;
  }

  #conformObject(def: z.core.$ZodObjectDef, value: Record<string, unknown>, path: KeyPath): unknown {
    const open = def.catchall !== undefined && def.catchall._zod.def.type !== "never";
    const entries = new Map<string, unknown>();
    for (const [given, item] of Object.entries(value)) {
      const key = Object.hasOwn(def.shape, given) ? given : sameWord(Object.keys(def.shape), given);
      const field = key === undefined || entries.has(key) ? undefined : def.shape[key];
      if (key !== undefined && field !== undefined) {
        if (item !== null || z.safeParse(field, null).success) {
          entries.set(key, this.conform(field, item, [...path, key]));
        }
      } else if (open) entries.set(given, item);
      else this.strays.push({ path: [...path, given], valid: Object.keys(def.shape) });
    }
    return Object.fromEntries(entries);
  }
}

const TYPE_WORDS: Readonly<Record<string, string>> = {
  array: "a list, in [ ]",
  boolean: "true or false",
  int: "a whole number",
  number: "a number",
  object: "an object, in { }",
  record: "an object, in { }",
  string: "text, in quotes",
};

/** Our wording of zod's complaints, to follow the key's name. Pass it as `error` when parsing. */
export function complaint(issue: z.core.$ZodRawIssue): string | undefined {
  const size = (limit: number | bigint) =>
    issue.origin === "string"
      ? `${limit} characters long`
      : issue.origin === "array"
      ? `${limit} entries long`
      : limit;
  switch (issue.code) {
    case "invalid_type":
      return issue.input === undefined
        ? "is required"
        : `must be ${TYPE_WORDS[issue.expected] ?? issue.expected}`;
    case "invalid_value":
      return `must be one of ${issue.values.map(String).join(", ")}`;
    case "too_small":
      if (issue.minimum === 1 && issue.origin !== "number" && issue.origin !== "int") {
        return "must not be empty";
      }
      return `must be ${issue.inclusive ? "at least" : "more than"} ${size(issue.minimum)}`;
    case "too_big":
      return `must be ${issue.inclusive ? "at most" : "less than"} ${size(issue.maximum)}`;
    case "invalid_format":
      return `must be ${
        issue.format === "regex" ? `of the form ${issue.pattern}` : `a valid ${issue.format}`
      }`;
    default:
      return undefined;
  }
}
