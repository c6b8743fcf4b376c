/** A folder is listed in one job and measured in others, so that a large one keeps every core busy. */
import type { CheckedPath } from "../../policy/paths.ts";
import type { JobContext } from "../../workers/job.ts";
import type { CheckedName } from "./entry.ts";
import type { Skipped } from "./skipped.ts";
import { type Entry, Walk } from "./walker.ts";

/** Parallel arrays, since an object for each entry would take longer to send than to find. */
export function children(
  { root }: { root: CheckedPath },
  context: JobContext,
): { names: CheckedName[]; kinds: Entry["kind"][]; skipped: Skipped } {
  const walk = new Walk(root, context, { depth: 1 });
  const entries = [...walk];
  return {
    names: entries.map(({ relative }) => relative),
    kinds: entries.map(({ kind }) => kind),
    skipped: walk.skipped,
  };
}

/** For files that `children` named. NaN stands for one that has gone or cannot be read. */
export function sizes(
  { root, names }: { root: CheckedPath; names: readonly CheckedName[] },
  context: JobContext,
): { sizes: Float64Array; skipped: Skipped } {
  const walk = new Walk(root, context);
  const sizes = new Float64Array(names.length);
  names.forEach((name, i) => {
    context.checkpoint();
    sizes[i] = walk.stat(walk.entryAt(name))?.size ?? NaN;
  });
  return { sizes, skipped: walk.skipped };
}
