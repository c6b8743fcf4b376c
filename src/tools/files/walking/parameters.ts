/** Parameters that several walking tools share. */
import * as z from "zod";
import { Failure } from "../../../base/failure.ts";
import type { SizeRange } from "../../../search/find/size_range.ts";

export const MAX_RESULTS = 100_000;
const MAX_PATTERNS = 200;
const MAX_PATTERN_LENGTH = 1000;
const MAX_SEARCH_LENGTH = 4000;

/** Bounds are refinements, so that they cost nothing in the tool list. */
export function whole(min: number, max = Number.MAX_SAFE_INTEGER): z.ZodInt {
  const message = max === Number.MAX_SAFE_INTEGER
    ? `must be ${min} or more`
    : `must be from ${min} to ${max}`;
  return z.int().refine((value) => value >= min && value <= max, message);
}

export const wildcard = z.string().refine(
  (pattern) => pattern.length <= MAX_PATTERN_LENGTH,
  `must have at most ${MAX_PATTERN_LENGTH} characters`,
);

export const patterns = z.array(wildcard.refine((pattern) => pattern.trim() !== "", "must not be empty"))
  .refine((list) => list.length <= MAX_PATTERNS, `must have at most ${MAX_PATTERNS} entries`).optional();

export const searchPattern = z.string().refine(
  ({ length }) => length > 0 && length <= MAX_SEARCH_LENGTH,
  `must have 1 to ${MAX_SEARCH_LENGTH} characters`,
);

export const sizeBounds = { min_size: whole(0).optional(), max_size: whole(0).optional() };

export function sizeRange({ min_size, max_size }: { min_size?: number; max_size?: number }): SizeRange {
  if ((min_size ?? 0) > (max_size ?? Infinity)) {
    throw new Failure("input", "min_size is above max_size, so no file can match.");
  }
  return { minSize: min_size, maxSize: max_size };
}

export const EXCLUDE_MANUAL =
  "Exclusions are patterns as in `paths_deny`, and may have `{a,b}`. They are for paths below `path`. " +
  "A bare name such as `node_modules` applies at any depth, and an excluded folder is not entered.";
