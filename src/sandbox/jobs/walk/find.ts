import type { JobContext } from "../../job.ts";
import type { FileFacts } from "../search/tree_index.ts";
import { below, namePattern } from "./name_pattern.ts";
import { type Found, Share, type ShareRequest, type ShareResult } from "./share.ts";
import { inRange, type SizeRange } from "./size_range.ts";
import type { Entry } from "./walker.ts";

export interface FindRequest extends ShareRequest, SizeRange {
  readonly pattern?: string;
  /** Epoch milliseconds. */
  readonly modifiedSince?: number;
}

export interface FoundEntry extends Found, FileFacts, Pick<Entry, "kind"> {}

export function find(request: FindRequest, context: JobContext): ShareResult<FoundEntry> {
  const { pattern, minSize, maxSize, modifiedSince = -Infinity, limit } = request;
  const isNamed = pattern
    ? namePattern([below(request.root, pattern)], context.paths.rules.caseBlind)
    : undefined;
  const filesOnly = Boolean(minSize) || maxSize !== undefined;
  const share = new Share<FoundEntry>(request, context);
  for (const entry of share.entries(isNamed && ((file) => !isNamed(file)))) {
    if ((filesOnly && entry.kind !== "file") || isNamed?.(entry) === false) continue;
    const facts = share.facts(entry);
    if (!facts || !inRange(facts.size, request) || facts.modified < modifiedSince) continue;
    const { size, modified } = facts;
    if (share.found.push({ relative: entry.relative, kind: entry.kind, size, modified }) > limit) break;
  }
  return share.result();
}
