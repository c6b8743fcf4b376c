import type { FileDiff } from "../approval/request.ts";
import { Failure } from "../platform/failure.ts";
import type { FileStep } from "../sandbox/file_step.ts";
import type { Call } from "./call.ts";
import type { Output, Plan } from "./tool.ts";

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

export function planFileChange(_call: Call, _change: FileChange): Promise<Plan> {
  throw new Failure("internal", "File changes are not available yet.");
}
