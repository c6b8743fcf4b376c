/** Runs a walking job over a whole tree: through the index when it knows the tree, and on every core. */
import type { Call } from "../../../gate/call.ts";
import type { JobInput, JobOutput } from "../../../sandbox/job.ts";
import type { Subject } from "../../../sandbox/jobs/search/tree_index.ts";
import type { Found, ShareRequest, ShareResult } from "../../../sandbox/jobs/walk/share.ts";
import { mergeSkipped, skipNotes, type Skipped } from "../../../sandbox/jobs/walk/skipped.ts";
import { type Chores, Crew } from "./crew.ts";
import { Gathering } from "./gathering.ts";
import { IndexKeeper } from "./index_keeper.ts";

/** A whole walk that takes less work than this is not worth an index. */
const MS_WORTH_INDEXING = 40;

type SharedJob = "walk.find" | "walk.usage" | "duplicates.sizedFiles" | "search.scan";

type FoundBy<N> = JobOutput<N> extends ShareResult<infer T extends Found> ? T : never;

export interface Survey<T> {
  /** In walk order if there was a limit. */
  readonly found: T[];
  /** There is more beyond the limit. */
  readonly more: boolean;
  readonly skipped: Skipped;
}

export function noteSkipped(call: Call, ...skipped: Skipped[]): void {
  for (const note of skipNotes(mergeSkipped(skipped))) call.note(note);
}

/** `subject` is what an index would have to know to help. Without one, none is used. */
export async function survey<N extends SharedJob>(
  crew: Crew,
  [job, input]: readonly [N, JobInput<N>],
  subject?: Subject,
): Promise<Survey<FoundBy<N>>> {
  type Result = ShareResult<FoundBy<N>>;
  const { call } = crew;
  const { root, options, limit } = input as ShareRequest;
  const asked = (changes: Partial<ShareRequest>) => ({ ...input as ShareRequest, ...changes }) as JobInput<N>;
  const gathering = new Gathering<FoundBy<N>>(limit);
  const isWholeTree = !options.only && options.depth === undefined;
  let workedMs = 0;
  const chores: Chores<string[]> = {
    next: () => gathering.next(),
    async work(only, signal) {
      const working = call.job(job, asked({ options: { ...options, only } }), { signal });
      if (only[0] === "" && isWholeTree) call.runtime.workers.expectSharing();
      const result = await working as Result;
      workedMs += result.ms;
      gathering.add(result);
    },
    status: () => `Still looking through ${root}`,
  };
  const begin = () =>
    gathering.add({ found: [], skipped: mergeSkipped([]), rest: [...options.only ?? [""]] });

  if (subject === undefined || !isWholeTree) {
    begin();
    await crew.finish(chores);
  } else {
    const keeper = call.runtime.service(IndexKeeper);
    const lesson = { root, options, subject };
    const worthLearning = await keeper.serve(lesson, async (index) => {
      const within = call.caller.mandate?.folder;
      const first = await index?.run(job, asked({ indexed: subject }), { signal: call.signal, within }).catch(
        (error) => {
          // An index that was dropped meanwhile is done without.
          if (index.worker.alive || call.signal.aborted) throw error;
        },
      ) as Result | undefined;
      if (first) gathering.add(first);
      else begin();
      await crew.finish(chores);
      if (first) return first.outdated;
      return workedMs > MS_WORTH_INDEXING || gathering.found.length > limit;
    });
    if (worthLearning) keeper.request(lesson);
  }
  const found = limit === Infinity ? gathering.found : gathering.sorted();
  return {
    found: found.slice(0, limit),
    more: found.length > limit,
    skipped: mergeSkipped(gathering.skipped),
  };
}
