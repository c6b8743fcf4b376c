import { below, namePattern } from "../../files/walk/name_pattern.ts";
import type { Entry } from "../../files/walk/walker.ts";
import type { JobContext } from "../../workers/job.ts";
import type { FileFacts } from "../index/reader.ts";
import { type Found, type SliceRequest, type SliceResult, WalkSlice } from "../walk_slice.ts";
import { inRange, type SizeRange } from "./size_range.ts";

export interface FindRequest extends SliceRequest, SizeRange {
  readonly pattern?: string;
  /** Epoch milliseconds. */
  readonly modifiedSince?: number;
}

export interface FoundEntry extends Found, FileFacts, Pick<Entry, "kind"> {}

export function entries(request: FindRequest, context: JobContext): SliceResult<FoundEntry> {
  const { pattern, minSize, maxSize, modifiedSince = -Infinity, limit } = request;
  const isNamed = pattern
    ? namePattern([below(request.root, pattern)], context.paths.rules.caseBlind)
    : undefined;
  const filesOnly = Boolean(minSize) || maxSize !== undefined;
  const slice = new WalkSlice<FoundEntry>(request, context);
  for (const entry of slice.entries(isNamed && ((file) => !isNamed(file)))) {
    if ((filesOnly && entry.kind !== "file") || isNamed?.(entry) === false) continue;
    const facts = slice.facts(entry);
    if (!facts || !inRange(facts.size, request) || facts.modified < modifiedSince) continue;
    const { size, modified } = facts;
    if (slice.found.push({ relative: entry.relative, kind: entry.kind, size, modified }) > limit) break;
  }
  return slice.result();
}
