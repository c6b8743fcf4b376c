/** Finds what confinement must hide or protect in the roots. It reads names only. */
import { basename } from "node:path";
import { entryAt } from "../../base/presence.ts";
import { type Entry, Walk } from "../../files/walk/walker.ts";
import { isInGitFolder } from "../../policy/known_paths.ts";
import type { JobContext } from "../../workers/job.ts";

export interface Mark {
  readonly path: string;
  readonly isFolder: boolean;
  /** `closed` is hidden from every command: credentials, our state, sockets, what cannot be listed. */
  readonly kind: "secret" | "closed" | "runs-later" | "repository" | "objects" | "dependencies";
}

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
const GIT_RUNS = new Set(["config", "config.worktree", "hooks", "commondir"]);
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
    onDenied: (entry, { kind }) => entry.kind !== "link" && mark(entry, kind === "secret" ? kind : "closed"),
  });
  const inGit = isInGitFolder(path);
  const protectable = !intoDependencies && !context.paths.runsLater(path);
  try {
    for (const entry of walk) {
      const { name, kind } = entry;
      if (kind === "special") mark(entry, "closed");
      else if (name === ".git") mark(entry, "repository");
      else if (name === "objects" && kind === "folder" && inGit) mark(entry, "objects");
      else if (inGit ? GIT_RUNS.has(name) : protectable && context.paths.runsLater(entry.path)) {
        mark(entry, "runs-later");
      }
      if (kind !== "folder" || REPLACED.has(entry.path) || (inGit && GIT_BULK.has(name))) continue;
      if (DEPENDENCIES.has(name) && !intoDependencies) mark(entry, "dependencies");
      else folders.push(entry.path);
    }
  } catch {
    context.checkpoint();
    return entryAt(path)?.isDirectory ? closed : { ...closed, marks: [] };
  }
  // A name that is not UTF-8 cannot be spelled here, so it can be neither entered nor masked by itself.
  const unspellable = [...folders, ...marks.map((each) => each.path)]
    .some((each) => basename(each).includes("\ufffd") && !entryAt(each));
  return unspellable ? closed : { path, stamp, folders, marks };
}
