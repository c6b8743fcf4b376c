/** Finds what confinement must hide or protect in the roots. It reads names only. */
import { basename, dirname } from "node:path";
import { orUndefined } from "../../base/failure.ts";
import { entryAt } from "../../base/presence.ts";
import { type Entry, Walk } from "../../files/walk/walker.ts";
import { GIT_RUNS, isInGitFolder, RUNS_LATER_PATHS } from "../../policy/known_paths.ts";
import type { JobContext } from "../../workers/job.ts";

export interface Mark {
  readonly path: string;
  readonly isFolder: boolean;
  /** `closed` is hidden from every command: credentials, our state, sockets, what cannot be listed. */
  readonly kind:
    | "secret"
    | "closed"
    | "runs-later"
    | "repository"
    /** A folder that git would take for a repository's data, whatever its name. */
    | "git-folder"
    | "objects"
    | "dependencies"
    /** A folder with entries whose names are not UTF-8, which Deno cannot look at. */
    | "odd-names";
}

export const isHiding = (kind: Mark["kind"]): boolean => kind === "secret" || kind === "closed";

export interface Listing {
  readonly path: string;
  /** Changes whenever an entry is added, removed or renamed. Empty if that cannot be relied on yet. */
  readonly stamp: string;
  /** The subfolders to look into. */
  readonly folders: readonly string[];
  readonly marks: readonly Mark[];
}

export interface ScanInput {
  readonly tops: readonly string[];
  /** The stamp of each folder that was listed before. */
  readonly known: ReadonlyMap<string, string>;
  readonly intoDependencies: boolean;
}

/** A folder can change again within one tick of a coarse clock and keep its time. */
const CLOCK_TICK_MS = 2100;
const DEPENDENCIES = new Set(["node_modules", "site-packages"]);
/** As links, these would put any folder's files where editors and agents look for their settings. */
const SETTINGS_FOLDERS = new Set(RUNS_LATER_PATHS.flatMap((pattern) => pattern.match(/\.\w+(?=\/)/g) ?? []));
const GIT_BULK = new Set(["objects", "refs", "logs", "lfs", "rr-cache"]);
/** Confinement mounts its own versions of these, so there is nothing to find in them when the root is `/`. */
const REPLACED = new Set(["/proc", "/sys", "/dev", "/run"]);

/** The listings of the folders that are new or have changed. */
export function scan({ tops, known, intoDependencies }: ScanInput, context: JobContext): Listing[] {
  const due = new Set(tops.filter((top) => !known.has(top)));
  for (const [path, stamp] of known) if (stamp === "" || stamp !== stampOf(path)) due.add(path);
  const listings: Listing[] = [];
  for (const path of due) {
    const listing = list(path, intoDependencies, context);
    listings.push(listing);
    for (const folder of listing.folders) if (!known.has(folder)) due.add(folder);
  }
  return listings;
}

/** The other names that these hidden files have. */
export function hardLinks({ hidden }: { hidden: readonly string[] }, { paths }: JobContext): Mark[] {
  return paths.hardLinksTo(hidden).map((path) => ({ path, isFolder: false, kind: "secret" }));
}

/** The hidden entries under `tops` that lie in one of the folders with these inodes. */
export function hiddenIn(
  { tops, inodes }: { tops: readonly string[]; inodes: ReadonlySet<number> },
  context: JobContext,
): Mark[] {
  const marks: Mark[] = [];
  const onDenied = ({ path, kind }: Entry) => {
    if (kind !== "link" && inodes.has(entryAt(dirname(path))?.ino ?? -1)) {
      marks.push({ path, isFolder: kind === "folder", kind: "secret" });
    }
  };
  for (const top of tops) orUndefined(() => [...new Walk(top, context, { bulk: true, onDenied })]);
  return marks;
}

function stampOf(path: string): string {
  const info = entryAt(path);
  const changed = info?.ctime?.getTime();
  return changed && Math.abs(Date.now() - changed) > CLOCK_TICK_MS ? `${info?.ino} ${changed}` : "";
}

function list(path: string, intoDependencies: boolean, context: JobContext): Listing {
  const stamp = stampOf(path);
  const closed: Listing = { path, stamp, folders: [], marks: [{ path, isFolder: true, kind: "closed" }] };
  const folders: string[] = [];
  const marks: Mark[] = [];
  const mark = (entry: Entry, kind: Mark["kind"]) =>
    marks.push({ path: entry.path, isFolder: entry.kind === "folder", kind });
  const walk = new Walk(path, context, {
    depth: 1,
    bulk: true,
    // A link has no contents of its own, and its target is judged where it lies.
    onDenied(entry, { kind }) {
      if (entry.kind !== "link") mark(entry, kind === "secret" ? kind : "closed");
      if (protectable && context.paths.runsLater(entry.path)) mark(entry, "runs-later");
    },
  });
  const scratch = dirname(context.paths.rules.scratch ?? "/");
  const inGit = isInGitFolder(path);
  const protectable = !intoDependencies && !context.paths.runsLater(path);
  try {
    const entries = [...walk];
    const holds = (wanted: string) => entries.some(({ name }) => name.toLowerCase() === wanted);
    const isGitFolder = holds("head") && (holds("commondir") || (holds("objects") && holds("refs")));
    if (isGitFolder) marks.push({ path, isFolder: true, kind: "git-folder" });
    for (const entry of entries) {
      const { kind } = entry;
      const name = context.paths.rules.caseBlind ? entry.name.toLowerCase() : entry.name;
      if (kind === "special") mark(entry, "closed");
      else if (name === ".git") mark(entry, "repository");
      else if (name === "objects" && kind === "folder" && inGit) mark(entry, "objects");
      else if (
        ((inGit || isGitFolder) && GIT_RUNS.includes(name)) ||
        (protectable && context.paths.runsLater(entry.path)) ||
        (kind === "link" && SETTINGS_FOLDERS.has(name))
      ) mark(entry, "runs-later");
      if (kind !== "folder" || REPLACED.has(entry.path) || entry.path === scratch) continue;
      if (inGit && isGitFolder && GIT_BULK.has(name)) continue;
      if (DEPENDENCIES.has(name) && !intoDependencies) mark(entry, "dependencies");
      else folders.push(entry.path);
    }
  } catch {
    context.checkpoint();
    return entryAt(path)?.isDirectory ? closed : { ...closed, marks: [] };
  }
  const isOdd = (each: string) => basename(each).includes("\ufffd") && !entryAt(each);
  if (!folders.some(isOdd) && !marks.some((each) => isOdd(each.path))) return { path, stamp, folders, marks };
  return {
    path,
    stamp,
    folders: folders.filter((each) => !isOdd(each)),
    marks: [...marks.filter((each) => !isOdd(each.path)), { path, isFolder: true, kind: "odd-names" }],
  };
}
