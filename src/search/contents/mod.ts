/** A worker takes a while to get ready for its first search. It does so in steps, to let other jobs in between. */
import { nothingSkipped } from "../../files/walk/skipped.ts";
import type { JobContext } from "../../workers/job.ts";
import type { SliceResult } from "../walk_slice.ts";
import type { Hit } from "./hits.ts";
import type { ScanRequest } from "./scan.ts";

class Preparation {
  readonly steps: ((request: ScanRequest, context: JobContext) => unknown)[] = [
    () => import("../../platform/open_file.ts"),
    () => import("./scan.ts"),
    async (request, context) => context.singleton((await import("./hits.ts")).LastPattern).of(request),
    async (_, context) => context.singleton((await import("./time_limit.ts")).TimeLimit),
  ];
}

export async function scan(request: ScanRequest, context: JobContext): Promise<SliceResult<Hit>> {
  const { steps } = context.singleton(Preparation), { only } = request.options;
  for (let step; (step = steps.shift());) {
    await step(request, context);
    if (only && context.shouldYield()) {
      return { found: [], skipped: nothingSkipped(), rest: [...only], missed: 0, ms: 0 };
    }
  }
  return (await import("./scan.ts")).scan(request, context);
}
