/** One folder's entries with their sizes. Several workers can each take a share of a large folder. */
import { entryAt } from "../../base/presence.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import type { JobContext } from "../../workers/job.ts";
import { Listing } from "./listing.ts";
import type { Skipped } from "./skipped.ts";
import { type Entry, Walk } from "./walker.ts";

/** The size of a folder itself, on the usual file systems, once it has about 500 entries. */
const LARGE_FOLDER_BYTES = 16 * 1024;

/** Parallel arrays, since an object for each entry would take longer to send than to find. */
export interface Sizes {
  readonly names: string[];
  readonly kinds: Entry["kind"][];
  /** -1 for what is not a file. */
  readonly sizes: number[];
  readonly skipped: Skipped;
}

/** By name, so that workers agree on it even if the folder changes while they list it. */
function shareOf(name: string, shares: number): number {
  let sum = 0;
  for (let i = 0; i < name.length; i++) sum += name.charCodeAt(i);
  return sum % shares;
}

export function sizes(
  { root, share, shares }: { root: CheckedPath; share: number; shares: number },
  context: JobContext,
): Sizes {
  const list = () => Listing.read(root, (name) => shareOf(name, shares) === share);
  const walk = new Walk(root, context, { depth: 1, list });
  const found: Sizes = { names: [], kinds: [], sizes: [], skipped: walk.skipped };
  for (const entry of walk) {
    const size = entry.kind === "file" ? walk.stat(entry)?.size : -1;
    if (size === undefined) continue;
    found.names.push(entry.name);
    found.kinds.push(entry.kind);
    found.sizes.push(size);
  }
  return found;
}

export function sizesIfSmall({ root }: { root: CheckedPath }, context: JobContext): Sizes | undefined {
  const isLarge = (entryAt(root)?.size ?? 0) > LARGE_FOLDER_BYTES;
  return isLarge ? undefined : sizes({ root, share: 0, shares: 1 }, context);
}
