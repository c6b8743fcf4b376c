/** A snapshot is a JSON file in the folder that it describes: each entry's size, time and hash. */
import { dirname, join, relative, sep } from "node:path";
import { attempting, Failure, orUndefined } from "../../base/failure.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import type { JobContext, StagingFolder } from "../../workers/job.ts";
import { wholeTextOf } from "../read/decoding.ts";
import { hashIfSmall } from "../read/info.ts";
import { RegularFile } from "../read/regular_file.ts";
import { Walk } from "../walk/walker.ts";
import { isSnapshotName, snapshotName } from "./name.ts";

const NAME_TRIES = 60;

interface State {
  readonly size: number;
  /** Seconds since the epoch. */
  readonly modified: number;
  /** Missing for folders, links and very large files, and in the Python server's snapshots. */
  readonly sha256?: string;
}

export interface Differences {
  readonly added: string[];
  readonly removed: string[];
  readonly modified: string[];
  readonly notes: string[];
}

const stateOf = (info: Deno.FileInfo): State => ({
  size: info.size,
  modified: (info.mtime?.getTime() ?? 0) / 1000,
});

function* entriesOf(walk: Walk): Generator<[path: string, info: Deno.FileInfo]> {
  for (const entry of walk) {
    const info = isSnapshotName(entry.name) ? undefined : walk.stat(entry);
    if (info) yield [entry.path, info];
  }
}

/** Writes the file "snapshot" in `staging`. */
export function take(
  { folder, staging }: { folder: CheckedPath; staging: StagingFolder },
  context: JobContext,
): { count: number; notes: string[] } {
  const walk = new Walk(folder, context, { skip: true });
  const states = Array.from(entriesOf(walk), ([path, info]) => {
    context.progress(`Hashing ${path}`);
    return [relative(folder, path), {
      ...stateOf(info),
      sha256: info.isFile ? hashIfSmall(path, context) : undefined,
    }];
  });
  attempting(
    "write the snapshot",
    () =>
      Deno.writeTextFileSync(join(staging, "snapshot"), JSON.stringify(Object.fromEntries(states), null, 1)),
  );
  return { count: states.length, notes: walk.notes() };
}

/** A path in `folder` for a new snapshot: named for now, or for the next second that is not taken. */
export function freePath({ folder }: { folder: CheckedPath }): string {
  const info = lstatIfExists(folder);
  if (!info?.isDirectory) {
    throw new Failure("input", `${folder} ${info ? "is not a folder" : "does not exist"}.`);
  }
  for (let i = 0; i < NAME_TRIES; i++) {
    const path = join(folder, snapshotName(new Date(Date.now() + i * 1000)));
    if (!lstatIfExists(path)) return path;
  }
  throw new Failure("limit", `Too many snapshots of ${folder} were just taken. Wait a moment.`);
}

/** The newest snapshot in `path`, or else in the nearest allowed folder above it that has one. */
export function latest({ path }: { path: CheckedPath }, { paths }: JobContext): string | undefined {
  for (let folder: string = path; paths.rootOf(folder) !== undefined; folder = dirname(folder)) {
    const names = lstatIfExists(folder)?.isDirectory
      ? attempting(`list ${folder}`, () => Array.from(Deno.readDirSync(folder), ({ name }) => name))
      : [];
    const newest = names.filter(isSnapshotName).sort().at(-1);
    if (newest !== undefined) return join(folder, newest);
    if (dirname(folder) === folder) return undefined;
  }
}

function load(snapshot: string): Map<string, State> {
  using file = new RegularFile(snapshot);
  const { text } = wholeTextOf(file);
  const entries = orUndefined(() => Object.entries<State>(JSON.parse(text)));
  if (!entries?.every(([, state]) => typeof state?.size === "number" && typeof state.modified === "number")) {
    throw new Failure("input", `${snapshot} is damaged: it is not what fs_snapshot writes.`);
  }
  return new Map(entries.map(([name, state]) => [join(dirname(snapshot), name), state]));
}

function hasChanged(path: string, info: Deno.FileInfo, then: State, context: JobContext): boolean {
  if (info.isDirectory) return then.sha256 !== undefined;
  if (info.size !== then.size) return true;
  if (info.isFile && then.sha256 !== undefined) return hashIfSmall(path, context) !== then.sha256;
  return Math.abs(stateOf(info).modified - then.modified) > 0.002;
}

/** How a file or folder, which the snapshot's folder holds, differs from the snapshot. */
export function compare(
  { path, snapshot }: { path: CheckedPath; snapshot: CheckedPath },
  context: JobContext,
): Differences {
  const then = load(snapshot);
  const top = lstatIfExists(path);
  if (!top && !then.has(path)) {
    throw new Failure("input", `${path} does not exist, and is not in ${snapshot}.`);
  }
  if (!then.has(path) && context.paths.skips(relative(dirname(snapshot), path), top?.isDirectory ?? false)) {
    throw new Failure(
      "input",
      `security.paths_skip keeps ${path} out of that snapshot. Take one of that folder itself.`,
    );
  }
  const walk = new Walk(path, context, { skip: true });
  const now = new Map(top?.isDirectory ? entriesOf(walk) : top ? [[path, top]] : []);
  const name = (entry: string) => relative(dirname(snapshot), entry);
  const result: Differences = { added: [], removed: [], modified: [], notes: walk.notes() };
  for (const [entry, info] of now) {
    const state = then.get(entry);
    if (state === undefined) result.added.push(name(entry));
    else if (hasChanged(entry, info, state, context)) result.modified.push(name(entry));
  }
  for (const entry of then.keys()) {
    const concerned = entry.startsWith(path + sep) || (entry === path && !top);
    const unseen = () =>
      context.paths.denial(entry, false) || context.paths.skips(relative(path, entry), false);
    if (concerned && !now.has(entry) && !unseen()) result.removed.push(name(entry));
  }
  return result;
}
