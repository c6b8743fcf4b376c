/** Measures an entry (kind, size, state), and checks a folder's contents against the policy. */
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { dirname, join } from "node:path";
import { attempting, Failure } from "../../base/failure.ts";
import { counted } from "../../base/wording.ts";
import { chunksOf, sha256Of } from "../../files/read/regular_file.ts";
import { type Entry, Walk } from "../../files/walk/walker.ts";
import { stagedDigest } from "../../git/index_file.ts";
import { isCloudOnly } from "../../platform/cloud_files.ts";
import { isWithin } from "../../platform/paths.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import { checkContainedEntry, hiddenContentsFailure } from "../../policy/folder_contents.ts";
import { PathPolicy } from "../../policy/paths.ts";
import type { JobContext } from "../../workers/job.ts";
import type { EntryState, Extent, FileAction } from "../file_action.ts";
import { timeOf } from "./disk.ts";
import { lockedReason, Rights } from "./obstacles.ts";

/** Larger files are identified by size and time, so that moving or deleting one does not read it. */
const MAX_STATE_HASH_BYTES = 4 << 20;

export interface EntryMeasure extends Extent {
  readonly state: EntryState;
  /** A file in it that may run later by itself, at its source or its destination. */
  readonly runsLater?: string;
  /** An entry that can be renamed but not copied: a FIFO, a socket, a name that is not Unicode, another's private file. */
  readonly uncopyable?: string;
  /** Why a folder can be renamed, but not removed whole. */
  readonly unremovable?: string;
  /** What a copy leaves out. */
  readonly notes?: readonly string[];
}

export interface MeasureOptions {
  /** The destination, unless that is history. */
  readonly to?: string;
  /** A copy skips hidden entries. A move or delete includes everything, so a hidden entry can block it. */
  readonly copying?: boolean;
  /** A state to compare with, so that the same kind of state is computed. */
  readonly like?: EntryState;
}

export const stateKind = (state: EntryState): string => state.slice(0, state.indexOf(":"));

export const statState = (info: Deno.FileInfo): EntryState => `stat:${info.size}:${timeOf(info)}`;

export const ANY_STATE: EntryState = "any:";

/** Any `git status` may write the index anew, with the same files staged. */
export const indexState = (bytes: Buffer): EntryState => `index:${stagedDigest(bytes)}`;

export function notRegular(path: string): Failure {
  return new Failure("input", `${path} is a FIFO, socket or device, not a regular file or folder.`);
}

/** Undefined if nothing is at `path`. */
export function measureEntry(
  path: string,
  context: JobContext,
  options: MeasureOptions = {},
): EntryMeasure | undefined {
  const info = lstatIfExists(path);
  if (info === undefined) return undefined;
  return attempting(`read ${path}`, () => {
    if (info.isDirectory) return measureFolder(path, context, options);
    if (info.isSymlink) return { kind: "link", files: 1, bytes: 0, state: `link:${Deno.readLinkSync(path)}` };
    if (!info.isFile) throw notRegular(path);
    const file = { kind: "file", files: 1, bytes: info.size } as const;
    if (options.like === ANY_STATE) return { ...file, state: ANY_STATE };
    if (options.like?.startsWith("index:")) {
      return { ...file, state: indexState(Buffer.concat([...chunksOf(path, context)])) };
    }
    const hashed = options.like === undefined
      ? info.size <= MAX_STATE_HASH_BYTES && !isCloudOnly(info, context.paths.rules.os)
      : stateKind(options.like) === "sha256";
    const state = hashed ? `sha256:${sha256Of(chunksOf(path, context))}` : statState(info);
    return { ...file, state };
  });
}

export function hasState(path: string, state: EntryState | undefined, context: JobContext): boolean {
  return state !== undefined && measureEntry(path, context, { like: state })?.state === state;
}

/** Throws unless the kept file has the content that the action is to restore. */
export function assertIntact(kept: string, { path, after }: FileAction, context: JobContext): void {
  if (!after?.startsWith("sha256:") || hasState(kept, after, context)) return;
  throw new Failure("system", `History's copy of ${path} is damaged, so it was not restored.`);
}

/** The entries that are moved or copied with a folder. `info` is missing for one that cannot be copied. */
export function* contentsOf(walk: Walk): Generator<{ entry: Entry; info: Deno.FileInfo | undefined }, void> {
  const copying = !walk.options.bulk;
  for (const entry of walk) {
    const info = entry.kind === "special" ? undefined : walk.stat(entry);
    if (!copying) yield { entry, info };
    else if (entry.kind === "special") walk.leaveOut(entry, "special");
    else if (info === undefined) walk.prune();
    else if (isCloudOnly(info, walk.context.paths.rules.os)) walk.leaveOut(entry, "cloud");
    else yield { entry, info };
  }
}

const isInHistory = (path: string, { historyFolder, paths }: JobContext): boolean =>
  isWithin(path, historyFolder, paths.rules.os);

export function walkContents(folder: string, context: JobContext, copying = false): Walk {
  const { rules } = context.paths;
  // A move must list everything, so paths_deny is left to `checkContainedEntry`. History is normally hidden.
  const state = isInHistory(folder, context) ? [] : rules.state;
  const paths = copying ? context.paths : new PathPolicy({ ...rules, state, deny: [] });
  return new Walk(folder, { ...context, paths }, {
    access: "delete",
    bulk: !copying,
    onUnreadable({ name, kind }, failure) {
      // A name that is not Unicode is fine, except on a folder being moved, whose contents must be checked.
      if (!name.includes("\ufffd") || (kind === "folder" && !copying)) throw failure;
    },
    onDenied(_entry, { rule }) {
      if (!copying) throw hiddenContentsFailure(folder, rule);
    },
  });
}

function measureFolder(folder: string, context: JobContext, { to, copying }: MeasureOptions): EntryMeasure {
  const { paths } = context;
  const walk = walkContents(folder, context, copying);
  const hash = createHash("sha256");
  let files = 0, bytes = 0, hidden = 0, runsLater: string | undefined, uncopyable: string | undefined;
  let unremovable: string | undefined;
  const rights = new Rights(folder, context);
  const locked = new Set(rights.isLocked(Deno.lstatSync(folder)) ? [folder] : []);
  for (const { entry, info } of contentsOf(walk)) {
    const isFolder = entry.kind === "folder";
    if (locked.size > 0 && locked.has(dirname(entry.path))) unremovable ??= lockedReason(dirname(entry.path));
    if (info?.isDirectory && rights.isLocked(info)) locked.add(entry.path);
    if (!copying && paths.runsLater(entry.path)) runsLater ??= entry.path;
    const target = to === undefined ? undefined : join(to, entry.relative);
    if (target !== undefined && paths.runsLater(target)) runsLater ??= target;
    const source = isInHistory(folder, context) ? undefined : entry.path;
    if (checkContainedEntry({ folder, source, target, isFolder, facts: info }, paths) === "hidden") hidden++;
    if (info === undefined || (info.isFile && rights.isUnreadable(info))) uncopyable ??= entry.path;
    if (!isFolder) files++;
    if (info?.isFile) bytes += info.size;
    const facts = info?.isFile ? statState(info) : info?.isSymlink ? Deno.readLinkSync(entry.path) : "";
    hash.update(`${entry.relative}\0${entry.kind}\0${facts}\0`);
  }
  const state = `tree:${hash.digest("hex")}`;
  const entries = counted(hidden, "entry", "entries");
  const included = hidden > 0 ? [`${entries} hidden by paths_deny, in dependency folders, included`] : [];
  const notes = copying ? walk.notes() : included;
  return { kind: "folder", files, bytes, state, runsLater, uncopyable, unremovable, notes };
}
