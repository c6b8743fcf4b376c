/** One folder's entries with their sizes. Several workers can each take a share of a large folder. */
import { byteSize, visibleLine } from "../../base/wording.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import type { JobContext } from "../../workers/job.ts";
import { Listing, packed, unpacked } from "./listing.ts";
import type { Skipped } from "./skipped.ts";
import { Walk } from "./walker.ts";

/** Fewer entries than this are measured sooner than they are handed to another worker. */
const MIN_SHARED = 500;
const SHARE = 64;
const TAGS = { file: "[FILE]", folder: "[DIR]", link: "[LINK]", special: "[SPECIAL]" };

export interface Sizes {
  /** A line for each entry, by name. An object for each would take longer to send than to find. */
  readonly text: string;
  /** For each line. -1 for what is not a file. */
  readonly sizes: number[];
  readonly folders: number;
  readonly skipped: Skipped;
}

function measured(root: CheckedPath, listing: Listing, context: JobContext): Sizes {
  const walk = new Walk(root, context, { depth: 1, list: () => listing });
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

/** Measures one after another of the shares from `sizesIfSmall`. `taken` counts those that any worker has begun. */
export function sizes(
  { root, shares, taken }: { root: CheckedPath; shares: readonly string[]; taken: Int32Array },
  context: JobContext,
): Map<number, Sizes> {
  const done = new Map<number, Sizes>();
  for (let i; (i = Atomics.add(taken, 0, 1)) < shares.length;) {
    done.set(i, measured(root, new Listing(unpacked(shares[i] ?? "")), context));
  }
  return done;
}

/** For a large folder, its listing in shares, in order. */
export function sizesIfSmall(
  { root }: { root: CheckedPath },
  context: JobContext,
): Sizes | { shares: string[] } {
  const listing = new Walk(root, context).listRoot(), { items } = listing;
  if (items.length < MIN_SHARED) return measured(root, listing, context);
  const length = Math.ceil(items.length / SHARE);
  return { shares: Array.from({ length }, (_, i) => packed(items.slice(i * SHARE, (i + 1) * SHARE))) };
}
