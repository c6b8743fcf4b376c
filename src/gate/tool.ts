/** A tool is one value. Its listing, hints, gating, docs and dispatch all derive from it. */
import * as z from "zod";
import type { ApprovalNeed, Preview } from "../approval/request.ts";
import type { Settings } from "../config/settings.ts";
import type { Redacted } from "../policy/redactor.ts";
import type { Call } from "./call.ts";
import type { Checked } from "./effect.ts";
import type { SetupForm } from "./setup_form.ts";

export interface Media {
  readonly type: "image" | "audio";
  readonly mimeType: string;
  /** Base64. */
  readonly data: string;
}

/** The gate redacts and caps the text. To fail without output, throw a Failure. */
export type Output = string | {
  readonly text: string;
  readonly media?: readonly Media[];
  /** The work ran but went wrong, as with a non-zero exit code or a batch that only partly applied. */
  readonly failed?: boolean;
  /** What a job has redacted. If that is all of the text, the gate need not scan it again. */
  readonly scanned?: Redacted;
};

/** A change that is known to be possible and has not been made. Making a plan must change nothing. */
export interface Plan {
  readonly preview: Preview;
  /** `undefined` only for what the person's policy already allows, such as a read-only command. */
  readonly approval: ApprovalNeed | undefined;
  /** Lines for the caller ahead of a `permission_required` ticket. */
  readonly notice?: string;
  /** What a dry run returns. Left out: the preview, as text. */
  dryRun?(): Output;
  /** Throw `NotApplied` when nothing happened, and the approval is given back. */
  apply(): Output | Promise<Output>;
}

type Arguments<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;

interface Description<Shape extends z.ZodRawShape, Effects> {
  readonly name: string;
  /** For the model, and paid for in every conversation: keep it to a sentence or two. */
  readonly description: string;
  /** A sentence for the model that holds only for this machine or config. */
  readonly localNote?: (settings: Settings) => Promise<string | undefined>;
  /** For the reference only: limits, formats, examples. Markdown. */
  readonly manual?: string;
  /** Flat JSON types only: no unions, tuples or nullables. Changing tools get `dry_run` added. */
  readonly input: Shape;
  /** Listed by `--tools core`. */
  readonly core?: boolean;
  /** Left out, the tool is offered whenever its group is. */
  offered?(settings: Settings): boolean;
  /** No rate limit applies: it is how a runaway agent's work is taken back. */
  readonly unlimited?: boolean;
  /** Reaches beyond this machine. */
  readonly openWorld?: boolean;
  /** Names of arguments, at any depth, that hold contents or secrets. The audit keeps only their length. */
  readonly unaudited?: readonly string[];
  /** The Effects that the arguments imply, in any structure of objects and arrays. */
  effects?(args: Arguments<Shape>): Effects;
}

type Work<Shape extends z.ZodRawShape, Effects, Result> = (
  checked: Checked<Effects>,
  args: Arguments<Shape>,
  call: Call,
) => Result | Promise<Result>;

export interface RunningTool<Shape extends z.ZodRawShape, Effects> extends Description<Shape, Effects> {
  /** `control` steers only this server: it answers a ticket, or stops what an earlier call started. */
  readonly impact: "read" | "control";
  readonly run: Work<Shape, Effects, Output>;
}

export interface ChangingTool<Shape extends z.ZodRawShape, Effects> extends Description<Shape, Effects> {
  /** `add` only ever adds; `change` may replace or remove. */
  readonly impact: "add" | "change";
  readonly plan: Work<Shape, Effects, Plan>;
  /** For work that runs until a time limit, in seconds. It is not started late in a call, to be cut off. */
  timeLimit?(args: Arguments<Shape>, call: Call): number;
}

export type Tool = RunningTool<z.ZodRawShape, unknown> | ChangingTool<z.ZodRawShape, unknown>;

export function defineTool<Shape extends z.ZodRawShape, Effects = undefined>(
  tool: RunningTool<Shape, Effects> | ChangingTool<Shape, Effects>,
): Tool {
  const input = "plan" in tool ? { ...tool.input, dry_run: DRY_RUN } : tool.input;
  return { ...tool, input } as unknown as Tool;
}

const DRY_RUN = z.boolean().optional();

export interface Prompt {
  readonly name: string;
  readonly description: string;
  readonly arguments: readonly {
    readonly name: string;
    readonly description: string;
    readonly required: boolean;
  }[];
  render(args: Readonly<Record<string, string | undefined>>): string;
}

export interface Resource {
  readonly uri: string;
  readonly name: string;
  readonly description: string;
  readonly mimeType: string;
  readonly text: string;
}

/** What each `tools/<group>/mod.ts` exports as `group`. */
export interface Group {
  /** A sentence or two that opens the group's page in the reference. */
  readonly summary: string;
  readonly tools: readonly Tool[];
  readonly prompts?: readonly Prompt[];
  readonly resources?: readonly Resource[];
  /** Shown in the console's settings. */
  readonly forms?: readonly SetupForm[];
}

export function jsonOutput(value: unknown): string {
  return JSON.stringify(value, null, 2);
}
