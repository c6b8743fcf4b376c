import { join } from "node:path";
import type { JobContext } from "../../workers/job.ts";
import { type Found, type SliceRequest, type SliceResult, WalkSlice } from "../walk_slice.ts";
import { inRange, type SizeRange } from "./size_range.ts";

export interface UsageRequest extends SliceRequest, SizeRange {
  readonly depth: number;
}

/** What one slice counted towards the folder `relative`. */
export interface Usage extends Found {
  bytes: number;
  files: number;
}

export function usage(request: UsageRequest, context: JobContext): SliceResult<Usage> {
  const slice = new WalkSlice<Usage>(request, context);
  const byFolder = new Map<string, Usage>();
  const usageOf = (names: string[]): Usage => {
    const relative = names.join("/");
    let counted = byFolder.get(relative);
    if (counted) return counted;
    // Denied folders such as `.git` count in sizes, but the names inside them stay hidden.
    if (names.length > 0 && context.paths.denial(join(request.root, ...names.slice(0, -1)), true)) {
      counted = usageOf(names.slice(0, -1));
    } else slice.found.push(counted = { relative, bytes: 0, files: 0 });
    byFolder.set(relative, counted);
    return counted;
  };
  let current: Usage | undefined;
  let currentFolder = "";
  for (const entry of slice.entries()) {
    if (entry.kind !== "file") continue;
    const size = slice.facts(entry)?.size;
    if (!size || !inRange(size, request)) continue;
    if (!current || entry.place.folder !== currentFolder) {
      current = usageOf(entry.relative.split("/").slice(0, -1).slice(0, request.depth));
      currentFolder = entry.place.folder;
    }
    current.bytes += size;
    current.files++;
  }
  return slice.result();
}
