import { dirname } from "node:path";
import type { FileDiff } from "../approval/request.ts";
import { sha256 } from "../base/digest.ts";
import { asFailure, attempting, Failure } from "../base/failure.ts";
import { decodeLossy } from "../base/text.ts";
import { type Call, NotApplied } from "../gate/call.ts";
import type { Output, Plan } from "../gate/tool.ts";
import { isPublicPem, notCertificate } from "../policy/certificates.ts";
import type { StagingFolder } from "../workers/job.ts";
import { ActionPlan } from "./action_plan.ts";
import { AdvanceCheckpoints } from "./checkpoints/advance_checkpoints.ts";
import { ChangeExecutor } from "./executor.ts";
import type { FileAction } from "./file_action.ts";
import type { Digest, FileStep } from "./file_step.ts";
import type { Inspection } from "./jobs/inspect.ts";
import { changeJob } from "./open_change.ts";

const MAX_SPLICED_FILES = 1000;

/** The size of a step, or why it failed. */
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
  /** A step that cannot be applied is reported and skipped. By default it fails the call. */
  readonly independent?: boolean;
  /** A fingerprint of what `stage` will read. If it changes, the person is asked again. */
  readonly basis?: string;
  /** Runs after approval, to make the files of `place` steps in an empty private folder that workers can write. */
  stage?(folder: StagingFolder): Promise<void>;
  /** See `Plan.notice`. It gets the results as planned. */
  notice?(results: readonly StepResult[]): string;
  /** Builds the tool's output from one result for each step. The gate adds the change id. */
  report(results: readonly StepResult[]): Output;
}

/** Each file's hash before our consecutive edits, so that one edit does not void the next one's approval. */
class EditChains {
  readonly #chains = new Map<string, { readonly origin: string | null; readonly current: string }>();

  originOf(path: string, hash: string | null): string | null {
    const chain = this.#chains.get(path);
    return chain?.current === hash ? chain.origin : hash;
  }

  add(path: string, replaced: string | null, current: string): void {
    const origin = this.originOf(path, replaced);
    this.#chains.delete(path);
    this.#chains.set(path, { origin, current });
    const [oldest = ""] = this.#chains.keys();
    if (this.#chains.size > MAX_SPLICED_FILES) this.#chains.delete(oldest);
  }
}

function withDigest(step: FileStep): FileStep<Digest> {
  return "bytes" in step
    ? { ...step, bytes: { length: step.bytes.length, sha256: sha256(step.bytes) } }
    : step;
}

/** What must stay the same for an approval to hold. Implied folders do not count. */
function basisOf(
  step: FileStep<Digest>,
  action: FileAction | undefined,
  patch: string | undefined,
  chains: EditChains,
) {
  if (action === undefined || step.op === "append") return [step, action === undefined];
  if (step.op !== "write" || !step.spliced || patch === undefined) return [step, action.op, action.before];
  // Our other edits may shift the diff, so only its count of changed lines is compared.
  return [step.path, chains.originOf(step.path, step.replaces), patch.match(/^[-+]/gm)?.length];
}

const textOf = (output: Output): string => typeof output === "string" ? output : output.text;

/** A file changed after the tool read it. Applying this plan makes the gate plan again. */
function outdatedPlan({ title }: FileChange, { message }: Failure): Plan {
  return {
    preview: { title, warnings: [message] },
    approval: undefined,
    apply: () => Promise.reject(new NotApplied("conflict", message)),
  };
}

async function withStaged<T>(change: FileChange, folder: StagingFolder, apply: () => Promise<T>): Promise<T> {
  if (change.stage === undefined) return await apply();
  try {
    try {
      attempting(`write ${folder}`, () => Deno.mkdirSync(folder, { recursive: true, mode: 0o700 }));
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

function makesHiddenPem(step: FileStep, { paths }: Call): boolean {
  if (step.op === "mkdir" || step.op === "delete" || !paths.needsCertificate(step.path)) return false;
  if (step.op === "place") return !step.isCertificate;
  if ("bytes" in step) return !isPublicPem(decodeLossy(step.bytes));
  return !paths.holdsCertificates(step.from);
}

export async function planFileChange(call: Call, change: FileChange): Promise<Plan> {
  const hidden = change.steps.find((step) => makesHiddenPem(step, call));
  if (hidden) throw notCertificate(hidden.path);
  const { server } = call;
  const { independent = false } = change;
  const staging = server.service(ChangeExecutor).stagingFolder();
  const chains = server.service(EditChains);
  const steps = change.steps.map(withDigest);
  let inspection: Inspection;
  try {
    inspection = await changeJob(call, "change.inspectSteps", { steps, staging, independent });
  } catch (error) {
    if (error instanceof Failure && error.kind === "conflict") return outdatedPlan(change, error);
    throw error;
  }

  const patches = new Map(change.diffs?.map(({ path, patch }) => [path, patch]));
  const redacted = server.redactor.key !== undefined;
  const items = change.steps.map((step, i) => {
    const { actions = [], failure } = inspection.steps[i] ?? {};
    const text = patches.get(step.path);
    const content = {
      bytes: "bytes" in step ? step.bytes : undefined,
      patch: text ? { text, redacted } : undefined,
    };
    const { files = 0, bytes = 0 } = actions.at(-1) ?? {};
    return {
      result: { step, failure: failure?.message, files, bytes } satisfies StepResult,
      actions: actions.map((action) => action === actions.at(-1) ? { action, ...content } : { action }),
    };
  });
  const planned = items.map(({ result }) => result);
  const bases = steps.map((step, i) =>
    basisOf(step, inspection.steps[i]?.actions.at(-1), patches.get(step.path), chains)
  );
  const basis = JSON.stringify([change.basis, bases]);
  const plan = new ActionPlan(call, {
    ...change,
    basis,
    inspection,
    steps: items.map(({ actions }) => actions),
  });
  const refusal = inspection.steps.find(({ failure }) => failure)?.failure;
  steps.forEach(({ path }, i) => {
    const { failure } = inspection.steps[i] ?? {};
    if (failure) call.outcomes.set(path, new Failure(failure.kind, failure.message));
  });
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
      steps.forEach(({ path }, i) => planned[i]?.failure ?? call.outcomes.set(path, failures[i]));
      const failure = failures.find((failure) => failure);
      if (failure && changeId === undefined) {
        throw new NotApplied(failure.kind, textOf(change.report(results)));
      }
      steps.forEach((step, i) => {
        if (step.op !== "write" || !step.spliced || results[i]?.failure !== undefined) return;
        chains.add(step.path, step.replaces, step.bytes.sha256);
      });
      if (steps[0]) server.service(AdvanceCheckpoints).expect(dirname(steps[0].path));
      for (const note of inspection.notes) call.note(note);
      return change.report(results);
    },
  };
}
