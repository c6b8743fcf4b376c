/** Builds the body of a write from the caller's fields and the current record. */
import * as z from "zod";
import { Failure } from "../../../base/failure.ts";
import { filterKeys, isJsonObject, type JsonObject, listAt, valueAt } from "../../../base/json.ts";
import { complaint, keyName } from "../../../config/conform.ts";
import type { Kind } from "./kinds.ts";

function isReadOnly(kind: Kind, field: string): boolean {
  return ["id", "created_at", "updated_at", ...kind.computed ?? [], ...kind.fixed ?? []].includes(field);
}

function takesNull(kind: Kind, field: string): boolean {
  const schema = valueAt(kind.fields, field) as z.ZodType | undefined;
  return schema?.safeParse(null).success ?? true;
}

/** A record as a body. A PUT replaces all of it, so fields that a newer portal added go along too. */
export function writableFields(kind: Kind, record: JsonObject): JsonObject {
  const fields = filterKeys(
    record,
    (field, value) => !isReadOnly(kind, field) && (value !== null || takesNull(kind, field)),
  );
  if (kind.name !== "query" || fields.datasources === undefined) return fields;
  // The list adds each datasource's name, which a write may not hold.
  const datasources = listAt(fields, "datasources").map((link) => ({
    id: valueAt(link, "id"),
    alias: valueAt(link, "alias"),
  }));
  return { ...fields, datasources };
}

/** The portal's API takes a block whose `css` is null, but the portal then crashes as it scopes the styles. */
export function withCssList(kind: Kind, fields: JsonObject): JsonObject {
  return kind.name === "block" ? { ...fields, css: fields.css ?? [] } : fields;
}

/** Objects merge, all else replaces. Inside a field, null removes a key that has a value. */
export function merged(base: JsonObject, patch: JsonObject, nested = false): JsonObject {
  const result = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(patch)) {
    const old = result.get(key);
    if (value === null && nested && old !== null && old !== undefined) result.delete(key);
    else result.set(key, isJsonObject(value) && isJsonObject(old) ? merged(old, value, true) : value);
  }
  return Object.fromEntries(result);
}

/** The caller's fields. Those that only the portal sets are ignored, so a record can be sent back whole. */
export function givenFields(kind: Kind, body: JsonObject, before: JsonObject | undefined): JsonObject {
  const given = filterKeys(body, (field, value) => {
    if (value === undefined) return false;
    if (!kind.fixed?.includes(field)) return !isReadOnly(kind, field);
    if (before === undefined || value === before[field]) return before === undefined;
    throw new Failure("input", `The ${field} of a ${kind.name} cannot be changed.`);
  });
  const unknown = Object.keys(given).filter((field) => !Object.hasOwn({ ...before, ...kind.fields }, field));
  if (unknown.length === 0) return given;
  throw new Failure(
    "input",
    `A ${kind.name} has no ${unknown.join(", ")}. It has ${Object.keys(kind.fields).join(", ")}.`,
  );
}

/** Checks the `changed` fields of `fields`, or all of them for a new record. */
export function checkFields(kind: Kind, fields: JsonObject, changed?: readonly string[]): void {
  const shape = changed
    ? filterKeys(kind.fields, (field) => changed.includes(field)) as z.ZodRawShape
    : kind.fields;
  const { error } = z.object(shape).safeParse(fields, { error: complaint });
  const problems = error?.issues.slice(0, 10).map(({ path, message }) => `${keyName(path)} ${message}`);
  if (problems) throw new Failure("input", `This is not a valid ${kind.name}: ${problems.join("; ")}.`);
}
