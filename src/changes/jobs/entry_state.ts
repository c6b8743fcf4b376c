/** What an entry is, what it holds, and whether the policy lets all of that go where it is headed. */
import { createHash } from "node:crypto";
import { join } from "node:path";
import { attempting, Failure } from "../../base/failure.ts";
import { counted } from "../../base/wording.ts";
import { chunksOf, sha256Of } from "../../files/read/regular_file.ts";
import { type Entry, Walk } from "../../files/walk/walker.ts";
import { isCloudOnly } from "../../platform/cloud_files.ts";
import { isWithin } from "../../platform/paths.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import { holdsHidden, judge } from "../../policy/folder_contents.ts";
import { PathPolicy } from "../../policy/paths.ts";
import type { JobContext } from "../../workers/job.ts";
import type { EntryState, Extent } from "../file_action.ts";
import { timeOf } from "./disk.ts";

/** Larger files are known by size and time, so that moving or deleting one does not read it. */
const MAX_HASHED_BYTES = 4 << 20;

export interface EntryMeasure extends Extent {
  readonly state: EntryState;
  /** A file in it that runs later by itself, where it is or where it is going. */
  readonly runsLater?: string;
  /** An entry that a rename takes along but a copy cannot: a FIFO, a socket, a name that is not Unicode. */
  readonly uncopyable?: string;
  /** What a copy leaves out. */
  readonly notes?: readonly string[];
}

export interface Route {
  /** Where the entry is going, if that is among the person's files. */
  readonly to?: string;
  /** A copy leaves hidden entries out. Anything else takes all along, so a secret inside may refuse it. */
  readonly copying?: boolean;
  /** The state that is expected, if any, so that the same kind is worked out. */
  readonly like?: EntryState;
}

export const stateKind = (state: EntryState): string => state.slice(0, state.indexOf(":"));

export const statState = (info: Deno.FileInfo): EntryState => `stat:${info.size}:${timeOf(info)}`;

export function notRegular(path: string): Failure {
  return new Failure("input", `${path} is a FIFO, socket or device, not a regular file or folder.`);
}

/** Undefined if nothing is at `path`. */
export function measureEntry(path: string, context: JobContext, route: Route = {}): EntryMeasure | undefined {
  const info = lstatIfExists(path);
  if (info === undefined) return undefined;
  return attempting(`read ${path}`, () => {
    if (info.isDirectory) return surveyFolder(path, context, route);
    if (info.isSymlink) return { kind: "link", files: 1, bytes: 0, state: `link:${Deno.readLinkSync(path)}` };
    if (!info.isFile) throw notRegular(path);
    const hashed = route.like === undefined
      ? info.size <= MAX_HASHED_BYTES && !isCloudOnly(info, context.paths.rules.os)
      : stateKind(route.like) === "sha256";
    const state = hashed ? `sha256:${sha256Of(chunksOf(path, context))}` : statState(info);
    return { kind: "file", files: 1, bytes: info.size, state };
  });
}

export function hasState(path: string, state: EntryState | undefined, context: JobContext): boolean {
  return state !== undefined && measureEntry(path, context, { like: state })?.state === state;
}

/** Every entry that goes along with a folder. `info` is missing for one that cannot be copied. */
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

const isKept = (path: string, { historyFolder, paths }: JobContext): boolean =>
  isWithin(path, historyFolder, paths.rules.os);

export function walkAlong(folder: string, context: JobContext, copying = false): Walk {
  const { rules } = context.paths;
  // What goes along is listed whole, and `judge` applies paths_deny to it. History itself is closed to the policy.
  const state = isKept(folder, context) ? [] : rules.state;
  const paths = copying ? context.paths : new PathPolicy({ ...rules, state, deny: [] });
  return new Walk(folder, { ...context, paths }, {
    access: "delete",
    bulk: !copying,
    onUnreadable({ name, kind }, failure) {
      // A rename needs no names, and a copy says what it left out. But a folder that goes along must be seen into.
      if (!name.includes("\ufffd") || (kind === "folder" && !copying)) throw failure;
    },
    onDenied(_entry, { rule }) {
      if (!copying) throw holdsHidden(folder, rule);
    },
  });
}

function surveyFolder(folder: string, context: JobContext, { to, copying }: Route): EntryMeasure {
  const { paths } = context;
  const walk = walkAlong(folder, context, copying);
  const hash = createHash("sha256");
  let files = 0, bytes = 0, hidden = 0, runsLater: string | undefined, uncopyable: string | undefined;
  for (const { entry, info } of contentsOf(walk)) {
    const isFolder = entry.kind === "folder";
    if (!copying && paths.runsLater(entry.path)) runsLater ??= entry.path;
    const target = to === undefined ? undefined : join(to, entry.relative);
    if (target !== undefined && paths.runsLater(target)) runsLater ??= target;
    const source = isKept(folder, context) ? undefined : entry.path;
    if (judge({ folder, source, target, isFolder }, paths) === "hidden") hidden++;
    if (info === undefined) uncopyable ??= entry.path;
    if (!isFolder) files++;
    if (info?.isFile) bytes += info.size;
    const facts = info?.isFile ? statState(info) : info?.isSymlink ? Deno.readLinkSync(entry.path) : "";
    hash.update(`${entry.relative}\0${entry.kind}\0${facts}\0`);
  }
  const state = `tree:${hash.digest("hex")}`;
  const along = `${
    counted(hidden, "entry", "entries")
  } hidden by paths_deny, in dependency folders, included`;
  const notes = copying ? walk.notes() : hidden > 0 ? [along] : [];
  return { kind: "folder", files, bytes, state, runsLater, uncopyable, notes };
}
