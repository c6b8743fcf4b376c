/** Runs a walking job over a whole tree: on every core, and with the index where there is one. */
import { type CheckedName, WALK_ROOT } from "../files/walk/entry.ts";
import { mergeSkipped, skipNotes, type Skipped } from "../files/walk/skipped.ts";
import type { Call } from "../gate/call.ts";
import { runtimeOf } from "../gate/runtime.ts";
import type { JobInput, JobOutput } from "../workers/job.ts";
import type { Hit } from "./contents/hits.ts";
import type { ScanRequest } from "./contents/scan.ts";
import { IndexManager, type IndexSource } from "./index/manager.ts";
import type { IndexLevel } from "./index/reader.ts";
import { ParallelRunner, someOf, type WorkQueue } from "./parallel_runner.ts";
import { inWalkOrder, WalkResults } from "./walk_results.ts";
import type { Found, SliceRequest, SliceResult } from "./walk_slice.ts";

/** A walk is large once its slices have taken this long, or this many folders are waiting. */
const LARGE = { ms: 60, folders: 64 };

type SlicedJob = "find.entries" | "find.usage" | "duplicates.sizedFiles" | "search.scan";

type FoundBy<N> = JobOutput<N> extends SliceResult<infer T extends Found> ? T : never;

export function noteSkipped(call: Call, ...skipped: Skipped[]): void {
  for (const note of skipNotes(mergeSkipped(skipped))) call.note(note);
}

/**
 * `level` is what the job needs from the index. Without it, the index is not used.
 * With a limit, `found` is in walk order, and `more` says that there is more beyond it.
 */
export async function walkInParallel<N extends SlicedJob>(
  runner: ParallelRunner,
  [job, input]: readonly [N, JobInput<N>],
  level?: IndexLevel,
): Promise<{ found: FoundBy<N>[]; more: boolean; skipped: Skipped }> {
  type Result = SliceResult<FoundBy<N>>;
  const { call } = runner;
  const { root, options, limit } = input as SliceRequest;
  const asked = (changes: Partial<SliceRequest>) => ({ ...input as SliceRequest, ...changes }) as JobInput<N>;
  const results = new WalkResults<FoundBy<N>>(limit);
  const isWholeTree = !options.only && options.depth === undefined;
  let ms = 0, missed = 0, isFile = false;
  const walking = new Set<CheckedName[]>();
  const { workers } = runtimeOf(call);
  // A new worker has to start and load the code, and a small tree is done sooner without it.
  const mayShare = () => workers.hasSeveral || ms >= LARGE.ms || results.waitingFolders >= LARGE.folders;
  const queueFor = (source?: IndexSource): WorkQueue<CheckedName[]> => ({
    next: () => walking.size === 0 || mayShare() ? results.next() : undefined,
    async work(only, signal) {
      walking.add(only);
      const indexed = await source?.(ms);
      const working = call.job(job, asked({ options: { ...options, only }, ...indexed }), { signal });
      if (only[0] === WALK_ROOT && isWholeTree) workers.expectParallelJobs();
      const result = await working as Result;
      walking.delete(only);
      ms += result.ms;
      missed += result.missed;
      isFile ||= result.isFile === true;
      results.add(result);
    },
    status: () => `Still looking through ${root}`,
    unfinished() {
      const rest = [...walking, results.rest()].flat().sort(inWalkOrder).map((start) => start || ".");
      return `not reached: ${someOf(rest)}. Ask for a smaller folder`;
    },
  });
  results.add({ found: [], skipped: mergeSkipped([]), rest: [...options.only ?? [WALK_ROOT]] });

  if (level === undefined || !isWholeTree) await runner.finish(queueFor());
  else {
    await call.server.service(IndexManager).serve({ root, options, level }, async (source) => {
      await runner.finish(queueFor(source));
      return isFile ? undefined : { ms, missed, endedEarly: results.found.length > limit };
    });
  }
  if (results.documents.length > 0) {
    const { searchDocuments } = await import("./documents/queue.ts");
    await searchDocuments(runner, input as ScanRequest, results as WalkResults<Found> as WalkResults<Hit>);
  }
  const found = limit === Infinity ? results.found : results.sorted();
  return {
    found: found.slice(0, limit),
    more: found.length > limit,
    skipped: mergeSkipped(results.skipped),
  };
}
