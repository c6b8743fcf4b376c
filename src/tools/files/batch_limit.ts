import { Failure } from "../../base/failure.ts";
import type { Call } from "../../gate/call.ts";

export function requireBatchSize({ config }: Call, size: number): void {
  const limit = config.security.rate_limit_files_per_operation;
  if (limit === 0 || size <= limit) return;
  throw new Failure(
    "limit",
    `${size} entries are more than the ${limit} of security.rate_limit_files_per_operation. Split the call.`,
  );
}
