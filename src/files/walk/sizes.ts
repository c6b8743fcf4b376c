/** One folder's entries with their sizes. Several workers can each take a share of a large folder. */
import { byteSize, visibleLine } from "../../base/wording.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import type { JobContext } from "../../workers/job.ts";
import { Listing, packed, unpacked } from "./listing.ts";
import type { Skipped } from "./skipped.ts";
import { Walk } from "./walker.ts";

/** Fewer entries than this are measured sooner than they are handed to another worker. */
const MIN_SHARE = 250;
const TAGS = { file: "[FILE]", folder: "[DIR]", link: "[LINK]", special: "[SPECIAL]" };

export interface Sizes {
  /** A line for each entry, by name. An object for each would take longer to send than to find. */
  readonly text: string;
  /** For each line. -1 for what is not a file. */
  readonly sizes: number[];
  readonly folders: number;
  readonly skipped: Skipped;
}

function measured(walk: Walk): Sizes {
  const lines: string[] = [], sizes: number[] = [];
  let folders = 0;
  for (const entry of walk) {
    const size = entry.kind === "file" ? walk.stat(entry)?.size : -1;
    if (size === undefined) continue;
    lines.push(`${TAGS[entry.kind]} ${visibleLine(entry.name)}${size < 0 ? "" : `  ${byteSize(size)}`}`);
    sizes.push(size);
    if (entry.kind === "folder") folders++;
  }
  return { text: lines.join("\n"), sizes, folders, skipped: walk.skipped };
}

/** `share` is from `sizesIfSmall`. */
export function sizes({ root, share }: { root: CheckedPath; share: string }, context: JobContext): Sizes {
  return measured(new Walk(root, context, { depth: 1, list: () => new Listing(unpacked(share)) }));
}

/** For a large folder, its listing cut into at most `workers` shares, in order. */
export function sizesIfSmall(
  { root, workers = 1 }: { root: CheckedPath; workers?: number },
  context: JobContext,
): Sizes | { shares: string[] } {
  const listing = new Walk(root, context).listRoot(), { items } = listing;
  const length = Math.min(workers, Math.floor(items.length / MIN_SHARE));
  if (length < 2) return measured(new Walk(root, context, { depth: 1, list: () => listing }));
  const cut = (share: number) => Math.floor(items.length * share / length);
  return { shares: Array.from({ length }, (_, i) => packed(items.slice(cut(i), cut(i + 1)))) };
}
