/** JSON of unknown shape. */

export type JsonObject = Readonly<Record<string, unknown>>;

/** V8 has these; TypeScript's library does not declare them yet. */
const RAW = JSON as unknown as { rawJSON(text: string): unknown; isRawJSON(value: unknown): boolean };

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !RAW.isRawJSON(value);
}

/** What lies at `path`, if all that leads there is an object. */
export function valueAt(value: unknown, ...path: readonly string[]): unknown {
  return path.reduce((at, key) => isJsonObject(at) && Object.hasOwn(at, key) ? at[key] : undefined, value);
}

export function objectAt(value: unknown, ...path: readonly string[]): JsonObject {
  const found = valueAt(value, ...path);
  return isJsonObject(found) ? found : {};
}

export function listAt(value: unknown, ...path: readonly string[]): readonly unknown[] {
  const found = valueAt(value, ...path);
  return Array.isArray(found) ? found : [];
}

export function stringsAt(value: unknown, ...path: readonly string[]): string[] {
  return listAt(value, ...path).filter((item) => typeof item === "string");
}

export function filterKeys(object: JsonObject, keep: (key: string, value: unknown) => boolean): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([key, value]) => keep(key, value)));
}

/** The significant digits of a number, however it is written. */
function digitsOf(number: string): string {
  return /[1-9](\d*[1-9])?/.exec(number.replace(/e.*|\./gi, ""))?.[0] ?? "";
}

/** As `JSON.parse`, but a number too long for a double is written out again digit for digit. */
export function parseExactly(text: string): unknown {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value: unknown, { source = "" }: { source?: string } = {}) => {
    return typeof value === "number" && digitsOf(source) !== digitsOf(`${value}`)
      ? RAW.rawJSON(source)
      : value;
  });
}

/** Whether arrays and objects nest deeper than `levels`. */
export function nestsDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => nestsDeeperThan(inner, levels - 1));
}

/** The nearest double to a number of any length, or to a decimal that was sent as text. */
export function numberOf(value: unknown): number | undefined {
  if (typeof value === "string") return /^-?\d+(\.\d+)?$/.test(value) ? Number(value) : undefined;
  return typeof value === "number" || RAW.isRawJSON(value) ? Number(JSON.stringify(value)) : undefined;
}
