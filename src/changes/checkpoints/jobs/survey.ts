/** Looks at the files in a `TrackedTable`, ahead of a scan. Several workers do so at once, a folder at a time. */
import { sep } from "node:path";
import { orUndefined } from "../../../base/failure.ts";
import { entryAt } from "../../../base/presence.ts";
import { mayFilter } from "../../../git/attributes.ts";
import { isCloudOnly } from "../../../platform/cloud_files.ts";
import { Stamp, Stamps } from "../../../platform/stamp.ts";
import { PathPolicy } from "../../../policy/paths.ts";
import type { JobContext } from "../../../workers/job.ts";
import { Checked, type TableData, TrackedTable } from "./tracked_table.ts";

export interface SurveyRequest {
  readonly table: TableData;
  /** Shared: the number of the next folder that no worker has taken. */
  readonly next: Int32Array;
  readonly startedAt: number;
  /** Given, the table is to be filled, with files that changed before `indexedAt`. Otherwise it is checked. */
  readonly fill?: { readonly indexedAt: number; readonly maxFileBytes: number };
  /** No watch can be believed. */
  readonly distrustsWatches?: boolean;
}

export interface Surveyed {
  /** How many folders this worker took. */
  folders: number;
  /** For each folder whose files are all in the table, the names of its subfolders, joined by slashes. */
  readonly subfolders: Map<number, string>;
  /** A `.gitattributes` file in one of them may have git filter files. */
  hasFilters: boolean;
}

const ATTRIBUTES = ".gitattributes";

const pathOf = ({ data: { top, folders } }: TrackedTable, folder: number): string =>
  (folders[folder] ? top + sep + folders[folder].replaceAll("/", sep) : top) + sep;

/** The numbers of a folder's files that may have changed. */
export function changedFiles(table: TrackedTable, folder: number): number[] {
  const [prefix, names, start] = [pathOf(table, folder), table.names(folder), table.start(folder)];
  return table.files(folder).filter((file) => {
    const info = entryAt(prefix + names[file - start]);
    return !info || !table.isUnchanged(file, new Stamp(info, 0));
  });
}

export function ready(): void {}

export function survey(request: SurveyRequest, context: JobContext): Surveyed {
  const { table: data, next, fill, distrustsWatches } = request;
  const table = new TrackedTable(data);
  const result: Surveyed = { folders: 0, subfolders: new Map(), hasFilters: false };
  const fillIn = fill && filler(table, { ...fill, startedAt: request.startedAt, result }, context);
  for (let folder; (folder = Atomics.add(next, 0, 1)) < data.folders.length; result.folders++) {
    context.checkpoint();
    if (data.checked[folder] === Checked.ByWatches && !distrustsWatches) continue;
    // What cannot be listed is left to the scan.
    if (fillIn) orUndefined(() => fillIn(folder));
    const isUnchanged = fillIn !== undefined || changedFiles(table, folder).length === 0;
    data.checked[folder] = isUnchanged ? Checked.BySurvey : Checked.No;
  }
  return result;
}

function filler(
  table: TrackedTable,
  { indexedAt, maxFileBytes, startedAt, result }: Required<SurveyRequest>["fill"] & {
    startedAt: number;
    result: Surveyed;
  },
  { paths: { rules, notableNames } }: JobContext,
): (folder: number) => void {
  const stamps = new Stamps();
  const byName = new PathPolicy(rules);
  return (folder) => {
    const prefix = pathOf(table, folder);
    const files = new Map<string, number>();
    let number = table.start(folder);
    for (const name of table.names(folder)) files.set(name, number++);
    const add = (name: string): boolean => {
      const file = files.get(name);
      // What is hidden or skipped needs an entry of its own in the tree.
      const isSpecial = notableNames.test(name) &&
        (byName.denial(prefix + name, false, "write") ||
          byName.skips(`${table.data.folders[folder]}/${name}`.replace(/^\//, ""), false));
      const info = file === undefined || isSpecial ? undefined : entryAt(prefix + name);
      if (file === undefined || !info?.isFile || info.size > maxFileBytes) return false;
      const stamp = stamps.from(info, startedAt);
      const isIndexed = stamp.settled && stamp.changed < indexedAt && table.entry(file).describes(stamp);
      if (isIndexed && !isCloudOnly(info, rules.os)) table.add(file, stamp);
      return table.has(file);
    };
    const subfolders: string[] = [];
    let [hasOthers, hasAttributes] = [false, false];
    for (const { name, isFile, isDirectory } of Deno.readDirSync(prefix)) {
      if (isDirectory) subfolders.push(name);
      else if (!isFile || !add(name)) hasOthers = true;
      hasAttributes ||= name === ATTRIBUTES && isFile;
    }
    // Where the file is missing, as in a sparse checkout, git takes it from the index.
    if (hasAttributes || files.has(ATTRIBUTES)) {
      const text = hasAttributes ? orUndefined(() => Deno.readTextFileSync(prefix + ATTRIBUTES)) : undefined;
      result.hasFilters ||= mayFilter(text);
    }
    if (!hasOthers) result.subfolders.set(folder, subfolders.sort().join("/"));
  };
}

/** The id of each file in the table, one on a line. */
export function trackedIds(data: TableData): Uint8Array {
  const table = new TrackedTable(data);
  const ids = data.folders.flatMap((_, folder) => table.files(folder).map((file) => table.entry(file).id));
  return new TextEncoder().encode(`${ids.join("\n")}\n`);
}

export interface Converted {
  readonly table: TableData;
  /** For each line of `trackedIds`, one with the size of that object. */
  readonly sizes: string;
  /** The relative paths of the files that git may change in other ways than by their line endings. */
  readonly filtered: ReadonlySet<string>;
}

/**
 * Takes out the files for which git may hold other bytes, and returns their folders. Git only ever removes
 * carriage returns on the way in, so it has removed none from a file that is as long as its object.
 */
export function removeConverted({ table: data, sizes, filtered }: Converted): number[] {
  const table = new TrackedTable(data);
  const size = sizes.split("\n").values();
  return data.folders.flatMap((relative, folder) => {
    const [names, start] = [filtered.size > 0 ? table.names(folder) : [], table.start(folder)];
    const isFiltered = (file: number) =>
      filtered.size > 0 && filtered.has(`${relative && `${relative}/`}${names[file - start]}`);
    const converted = table.files(folder).filter((file) =>
      size.next().value !== String(table.entry(file).size) || isFiltered(file)
    );
    for (const file of converted) table.remove(file);
    return converted.length > 0 ? [folder] : [];
  });
}
