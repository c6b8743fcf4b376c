/** Brings a file of the Python server into the store, once, and leaves the file as it is. */
import { basename } from "node:path";
import type * as z from "zod";
import { attempting } from "../../base/failure.ts";
import { counted } from "../../base/wording.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import type { Store } from "../store.ts";
import { parseRecords } from "./records.ts";

const MAX_LINES_NAMED = 20;

export interface ImportReport {
  readonly file: string;
  readonly imported: number;
  readonly unreadable: readonly number[];
}

/** By name rather than by path, so that moving the home folder does not import everything again. */
const factName = (file: string): string => `imported ${basename(file)}`;

export function earlierImport(store: Store, file: string): ImportReport | undefined {
  const fact = store.get<{ value: string }>("SELECT value FROM facts WHERE name = ?", factName(file));
  return fact && JSON.parse(fact.value);
}

/**
 * Hands the records of `file` to `save`, in a transaction, unless there is no such file or some server has
 * done so already: then it returns undefined. A file with no readable record is tried again the next time.
 */
export function importOnce<T>(
  store: Store,
  { file, schema }: { file: string; schema: z.ZodType<T> },
  save: (records: T[]) => void,
): ImportReport | undefined {
  if (!lstatIfExists(file) || earlierImport(store, file)) return undefined;
  const bytes = attempting(`import ${file}`, () => Deno.readFileSync(file));
  const { records, unreadable } = parseRecords(bytes, schema);
  const report = { file, imported: records.length, unreadable };
  if (records.length === 0) return unreadable.length > 0 ? report : undefined;
  let saved = false;
  store.fact(factName(file), () => {
    save(records);
    saved = true;
    return JSON.stringify(report);
  });
  return saved ? report : undefined;
}

export function describeImport({ file, imported, unreadable }: ImportReport): string {
  const done = `Imported ${counted(imported, "record")} from ${file}, which is unchanged.`;
  if (unreadable.length === 0) return done;
  const lines = unreadable.slice(0, MAX_LINES_NAMED).join(", ");
  const more = unreadable.length > MAX_LINES_NAMED ? ", …" : "";
  return `${done} Left out ${counted(unreadable.length, "unreadable line")}: ${lines}${more}.`;
}
