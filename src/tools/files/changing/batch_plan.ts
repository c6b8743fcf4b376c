/** What the batch tools share: merging repeats, and going on past entries that fail. */
import type { FileDiff } from "../../../approval/request.ts";
import { asFailure, Failure } from "../../../base/failure.ts";
import { counted } from "../../../base/wording.ts";
import { planFileChange } from "../../../changes/file_change.ts";
import type { FileStep } from "../../../changes/file_step.ts";
import type { Call } from "../../../gate/call.ts";
import type { Plan } from "../../../gate/tool.ts";
import { firstProblems, listedOrByFolder, MAX_PROBLEMS } from "./batch_report.ts";

export { batchOf } from "../batch_limit.ts";

export interface Batch<Entry> {
  readonly verb: readonly [imperative: string, done: string];
  readonly entries: readonly Entry[];
  prepare(entry: Entry): Prepared | Promise<Prepared>;
}

interface Prepared {
  readonly step: FileStep;
  readonly patch?: string;
}

/** Two different instructions for one file are ambiguous, so neither is followed. */
function withoutRepeats<Entry extends { path: string }>(entries: readonly Entry[]): Entry[] {
  const byPath = new Map<string, Entry>();
  for (const entry of entries) {
    const earlier = byPath.get(entry.path);
    if (earlier && JSON.stringify(earlier) !== JSON.stringify(entry)) {
      throw new Failure(
        "input",
        `${entry.path} is listed twice with conflicting changes, so nothing was done. For several edits of one file, use fs_edit_advanced.`,
      );
    }
    byPath.set(entry.path, entry);
  }
  return [...byPath.values()];
}

export async function planBatch<Entry extends { path: string }>(
  call: Call,
  { verb: [imperative, done], entries: given, prepare }: Batch<Entry>,
): Promise<Plan> {
  const entries = withoutRepeats(given);
  const steps: FileStep[] = [];
  const diffs: FileDiff[] = [];
  const failures: string[] = [];
  for (const entry of entries) {
    try {
      const { step, patch } = await prepare(entry);
      steps.push(step);
      if (patch) diffs.push({ path: entry.path, patch });
    } catch (error) {
      call.signal.throwIfAborted();
      call.outcomes.set(entry.path, asFailure(error));
      failures.push(`FAILED ${entry.path}: ${asFailure(error).message}`);
    }
  }
  const summary = (count: number) => `${count}/${entries.length} files ${done}`;
  if (steps.length === 0) throw new Failure("input", [summary(0), ...firstProblems(failures)].join("\n"));
  return planFileChange(call, {
    title: `${imperative} ${counted(steps.length, "file")}`,
    steps,
    diffs,
    details: [...call.notes, ...failures.map((failure) => failure.split("\n", 1)[0] ?? "")],
    independent: true,
    report(results) {
      const paths = results.flatMap(({ step, failure }) => failure === undefined ? [step.path] : []);
      const late = results.flatMap(({ step, failure }) => failure ? [`FAILED ${step.path}: ${failure}`] : []);
      const problems = [...late, ...failures];
      // While every failure is named, the caller knows which files were done.
      const lines = problems.length > MAX_PROBLEMS
        ? listedOrByFolder(paths.map((path) => ({ path, line: `OK ${path}` })))
        : [];
      return {
        text: [summary(paths.length), ...lines, ...firstProblems(problems)].join("\n"),
        failed: paths.length === 0,
      };
    },
  });
}
