/** Removes what no checkpoint needs. What history keeps has names of its own, and is not affected. */
import { join } from "node:path";
import { entryAt } from "../../../base/presence.ts";
import type { JobContext } from "../../../workers/job.ts";
import { keptPath, removeEntry } from "../../jobs/disk.ts";
import { namesIn, placeOf, serverOf } from "../places.ts";
import { runningCommands } from "../running.ts";
import { objectName } from "./checkpoint.ts";
import { Journal } from "./journal.ts";

export interface TrimRequest {
  /** The servers that were running at `listedAt`. */
  readonly servers: readonly string[];
  readonly listedAt: number;
  /** A project that no server has open is kept within these limits, so that the next need not copy it again. */
  readonly maxBytes: number;
  readonly oldest: number;
}

/** Reading a large journal is not worth it for less. */
const MIN_SWEPT_BYTES = 32 << 20;

const timeOf = (path: string): number => entryAt(path)?.mtime?.getTime() ?? 0;

/** A file with another name takes no space here: it is the repository's, or counts as history. */
function ownBytes(place: string): number {
  return ["contents", "git", "trees"].flatMap((part) =>
    namesIn(join(place, part)).map((name) => entryAt(join(place, part, name)))
  )
    .reduce((sum, info) => sum + (info && (info.nlink ?? 1) <= 1 ? info.size : 0), 0);
}

function removeUnneeded(place: string, journals: readonly string[]): void {
  const needed = new Set<string | undefined>();
  for (const journal of journals.map((path) => new Journal(path))) {
    journal.load("").tree.top?.forEach((item) => {
      needed.add(item.version.kind === "object" ? objectName(item) : item.version.id);
    });
    needed.add(journal.indexId);
  }
  for (const part of ["contents", "git"]) {
    for (const name of namesIn(join(place, part))) {
      if (!needed.has(name)) removeEntry(join(place, part, name));
    }
  }
}

/**
 * For each of history's folders of git objects, newest first, the bytes of those that no repository has any
 * longer, as after a `git gc`. Each counts for the newest folder that holds it, which is the last to expire.
 */
export function objectBytes(tokens: readonly string[], context: JobContext): number[] {
  const projects = placeOf(context.historyFolder, "projects");
  const folders = tokens.map((token) => keptPath(token, context));
  const files = new Map<string, { readonly holder: number; links: number }>();
  folders.forEach((folder, holder) => {
    for (const name of namesIn(folder)) files.getOrInsertComputed(name, () => ({ holder, links: 0 })).links++;
  });
  for (const name of namesIn(projects).flatMap((key) => namesIn(join(projects, key, "git")))) {
    const file = files.get(name);
    if (file) file.links++;
  }
  const sizes = tokens.map(() => 0);
  for (const [name, { holder, links }] of files) {
    const info = entryAt(join(folders[holder] ?? "", name));
    if (info && (info.nlink ?? 1) <= links) sizes[holder] = (sizes[holder] ?? 0) + info.size;
  }
  return sizes;
}

/** False if a scan is under way, and nothing was done. */
export function trim(
  { servers, listedAt, maxBytes, oldest }: TrimRequest,
  { historyFolder }: JobContext,
): boolean {
  const projects = placeOf(historyFolder, "projects");
  if (!entryAt(projects)) return true;
  using lock = Deno.openSync(placeOf(historyFolder, "lock"), { create: true, write: true, mode: 0o600 });
  if (!lock.tryLockSync(true)) return false;
  const owed = new Set(
    [...runningCommands(historyFolder).values()].flatMap(({ trees }) => trees.map(({ name }) => name)),
  );
  const found = namesIn(projects).map((key) => {
    const place = join(projects, key), trees = join(place, "trees");
    const usedAt = timeOf(trees);
    const journals = namesIn(trees).flatMap((name) => {
      const path = join(trees, name);
      const isOpen = servers.includes(serverOf(name)) || timeOf(path) > listedAt - 1000;
      return !name.endsWith(".new") && (isOpen || owed.has(name)) ? [path] : (removeEntry(path), []);
    });
    if (journals.length > 0 && ownBytes(place) > Math.min(MIN_SWEPT_BYTES, maxBytes / 8)) {
      removeUnneeded(place, journals);
    }
    return {
      place,
      usedAt: journals.length > 0 ? Number.MAX_SAFE_INTEGER : usedAt,
      isOpen: journals.length > 0,
    };
  });
  let total = 0;
  for (const { place, usedAt, isOpen } of found.sort((a, b) => b.usedAt - a.usedAt)) {
    const bytes = ownBytes(place);
    if (isOpen || (usedAt > oldest && total + bytes <= maxBytes)) total += bytes;
    else removeEntry(place);
  }
  Deno.writeTextFileSync(placeOf(historyFolder, "size"), String(total), { mode: 0o600 });
  return true;
}
