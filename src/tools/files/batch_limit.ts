import * as z from "zod";
import { Failure } from "../../base/failure.ts";
import type { Call } from "../../gate/call.ts";

const MAX_BATCH_ENTRIES = 10_000;

/** The bound is not advertised, since the person's config may set a lower one. */
export const batchOf = <T extends z.ZodType>(entry: T): z.ZodArray<T> =>
  z.array(entry).min(1).refine(
    ({ length }) => length <= MAX_BATCH_ENTRIES,
    "must have at most 10,000 entries",
  );

export function requireBatchSize({ config }: Call, size: number): void {
  const limit = config.security.rate_limit_files_per_operation;
  if (limit === 0 || size <= limit) return;
  throw new Failure(
    "limit",
    `${size} entries are more than the ${limit} of security.rate_limit_files_per_operation. Split the call.`,
  );
}
