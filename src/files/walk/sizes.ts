/** A folder is listed in one job and measured in others, so that a large one keeps every core busy. */
import type { JobContext } from "../../workers/job.ts";
import type { Skipped } from "./skipped.ts";
import { type Entry, Walk } from "./walker.ts";

/** Lists side by side, since an object for each entry would take longer to send than to find. */
export function children(
  { root }: { root: string },
  context: JobContext,
): { names: string[]; kinds: Entry["kind"][]; skipped: Skipped } {
  const walk = new Walk(root, context, { depth: 1 });
  const entries = [...walk];
  return {
    names: entries.map(({ name }) => name),
    kinds: entries.map(({ kind }) => kind),
    skipped: walk.skipped,
  };
}

/** For files that `children` named. NaN stands for one that has gone or cannot be read. */
export function sizes(
  { root, names }: { root: string; names: readonly string[] },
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
