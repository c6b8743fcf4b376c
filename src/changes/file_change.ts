import type { FileDiff } from "../approval/request.ts";
import { sha256 } from "../base/digest.ts";
import { asFailure, attempting, Failure } from "../base/failure.ts";
import { type Call, NotApplied } from "../gate/call.ts";
import type { Output, Plan } from "../gate/tool.ts";
import { ActionPlan } from "./action_plan.ts";
import { ChangeExecutor, changeJob, type Work } from "./executor.ts";
import type { FileStep } from "./file_step.ts";
import type { InspectedStep, Inspection, StepOutline } from "./jobs/inspect.ts";

const MAX_SPLICED_FILES = 1000;

/** What a step turned out to concern, or why it cannot be taken. */
export interface StepResult {
  readonly step: FileStep;
  readonly failure?: string;
  /** Files and bytes that the step copies, moves or deletes. */
  readonly files: number;
  readonly bytes: number;
}

/** What a file tool wants. The gate previews it, has it approved, saves what it replaces and applies it. */
export interface FileChange {
  readonly title: string;
  readonly steps: readonly FileStep[];
  readonly details?: readonly string[];
  /** Already redacted, since only the job that made them saw the whole file. */
  readonly diffs?: readonly FileDiff[];
  /** Steps that cannot be taken are reported and left out. Otherwise one such step fails the call. */
  readonly independent?: boolean;
  /** What `stage` will read, in any stable form, so that a change to it means asking again. */
  readonly basis?: string;
  /** Runs after approval, to make the files of `place` steps in an empty private folder that workers can write. */
  stage?(folder: string): Promise<void>;
  /** See `Plan.notice`. It gets the results as planned. */
  notice?(results: readonly StepResult[]): string;
  /** Words the outcome, given one result for each step. The gate adds the change id. */
  report(results: readonly StepResult[]): Output;
}

/** What files held before our own run of edits, so that one edit landing does not void the next one's approval. */
class Splices {
  readonly #runs = new Map<string, { readonly origin: string | null; readonly current: string }>();

  originOf(path: string, hash: string | null): string | null {
    const run = this.#runs.get(path);
    return run?.current === hash ? run.origin : hash;
  }

  add(path: string, replaced: string | null, current: string): void {
    const origin = this.originOf(path, replaced);
    this.#runs.delete(path);
    this.#runs.set(path, { origin, current });
    const [oldest = ""] = this.#runs.keys();
    if (this.#runs.size > MAX_SPLICED_FILES) this.#runs.delete(oldest);
  }
}

function outlineOf(step: FileStep): StepOutline {
  if (!("bytes" in step)) return step;
  const { bytes, ...rest } = step;
  return { ...rest, size: bytes.length, sha256: sha256(bytes) };
}

/** What must stay the same for an approval to hold. Folders that are only implied may come and go. */
function basisOf(step: StepOutline, { actions }: InspectedStep, patch: string | undefined, splices: Splices) {
  const action = actions.at(-1);
  if (action === undefined || step.op === "append") return [step, action === undefined];
  if (step.op !== "write" || !step.spliced || patch === undefined) return [step, action.op, action.before];
  // The arguments say what is replaced. Our other edits may have moved those lines, or changed more of them.
  return [step.path, splices.originOf(step.path, step.replaces), patch.match(/^[-+]/gm)?.length];
}

const textOf = (output: Output): string => typeof output === "string" ? output : output.text;

/** The files moved on between the tool's look at them and ours. The gate plans again. */
function outdatedPlan({ title }: FileChange, { message }: Failure): Plan {
  return {
    preview: { title, warnings: [message] },
    approval: undefined,
    apply: () => Promise.reject(new NotApplied("conflict", message)),
  };
}

async function withStaged<T>(change: FileChange, folder: string, apply: () => Promise<T>): Promise<T> {
  if (change.stage === undefined) return await apply();
  try {
    try {
      attempting(`write ${folder}`, () => Deno.mkdirSync(folder, { mode: 0o700 }));
      await change.stage(folder);
    } catch (error) {
      const { kind, message } = asFailure(error);
      throw new NotApplied(kind, message);
    }
    return await apply();
  } finally {
    // What cannot be removed now is removed by the next server to start.
    await Deno.remove(folder, { recursive: true }).catch(() => {});
  }
}

export async function planFileChange(call: Call, change: FileChange): Promise<Plan> {
  const { server } = call;
  const { independent = false } = change;
  const staging = server.service(ChangeExecutor).stagingFolder();
  const splices = server.service(Splices);
  const outlines = change.steps.map(outlineOf);
  let inspection: Inspection;
  try {
    inspection = await changeJob(call, "change.inspectSteps", { steps: outlines, staging, independent });
  } catch (error) {
    if (error instanceof Failure && error.kind === "conflict") return outdatedPlan(change, error);
    throw error;
  }

  const patches = new Map(change.diffs?.map(({ path, patch }) => [path, patch]));
  const redacted = server.redactor.key !== undefined;
  const items = change.steps.map((step, i) => {
    const outline = outlines[i] as StepOutline;
    const inspected = inspection.steps[i] as InspectedStep;
    const { actions, failure } = inspected;
    const text = patches.get(step.path);
    const own = {
      bytes: "bytes" in step ? step.bytes : undefined,
      patch: text ? { text, redacted } : undefined,
    };
    const { files = 0, bytes = 0 } = actions.at(-1) ?? {};
    return {
      outline,
      result: { step, failure: failure?.message, files, bytes } satisfies StepResult,
      work: actions.map((action): Work => action === actions.at(-1) ? { action, ...own } : { action }),
      basis: basisOf(outline, inspected, text, splices),
    };
  });
  const planned = items.map(({ result }) => result);
  const basis = JSON.stringify([change.basis, items.map((item) => item.basis)]);
  const plan = new ActionPlan(call, { ...change, basis, inspection, steps: items.map(({ work }) => work) });
  const refusal = inspection.steps.find(({ failure }) => failure)?.failure;
  if (refusal && plan.approval === undefined) throw new Failure(refusal.kind, textOf(change.report(planned)));

  return {
    preview: plan.preview,
    approval: plan.approval,
    notice: change.notice?.(planned),
    async apply() {
      const { failures, changeId } = await withStaged(change, staging, () => plan.apply());
      const results = planned.map((result, i) => ({
        ...result,
        failure: result.failure ?? failures[i]?.message,
      }));
      const failure = failures.find((failure) => failure);
      if (failure && changeId === undefined) {
        throw new NotApplied(failure.kind, textOf(change.report(results)));
      }
      items.forEach(({ outline: step }, i) => {
        if (step.op !== "write" || !step.spliced || results[i]?.failure !== undefined) return;
        splices.add(step.path, step.replaces, step.sha256);
      });
      for (const note of inspection.notes) call.note(note);
      return change.report(results);
    },
  };
}
