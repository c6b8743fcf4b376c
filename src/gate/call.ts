import type { Caller } from "../approval/caller.ts";
import { Failure } from "../base/failure.ts";
import type { Config } from "../config/schema.ts";
import type { PathPolicy } from "../policy/paths.ts";
import type { JobInput, JobName, JobOutput } from "../workers/job.ts";
import type { JobOptions } from "../workers/pool.ts";
import { BatchOutcomes } from "./batch_outcomes.ts";
import type { Runtime } from "./runtime.ts";
import type { Server } from "./server.ts";

/** Thrown by `Plan.apply` when it changed nothing. With kind `conflict`, the gate plans again. */
export class NotApplied extends Failure {}

/** The jobs that only look. Those that change files run only when the gate applies an approved plan. */
export type ToolJob = Exclude<
  JobName,
  `change.${string}` | `checkpoint.${string}` | `masks.${string}` | `index.${string}`
>;

/** One call, as a tool sees it. */
export class Call {
  readonly config: Config;
  readonly paths: PathPolicy;
  readonly signal: AbortSignal;
  readonly notes = new Set<string>();
  /** A tool that goes on past a path that fails says here how each went, for the audit. */
  readonly outcomes = new BatchOutcomes();
  /** The paths that this call may change. Calls that share one run one after the other. */
  readonly claimed = new Set<string>();
  /** Those of them that may run later by themselves, though their real names do not say so. */
  readonly runsLater = new Set<string>();

  readonly server: Server;
  readonly #runtime: Runtime;
  #jobs = 0;

  constructor(runtime: Runtime, readonly tool: string, readonly caller: Caller) {
    this.server = this.#runtime = runtime;
    this.config = runtime.settings.config;
    this.paths = caller.delegation ? runtime.paths.within(caller.delegation.folder) : runtime.paths;
    this.signal = caller.signal ?? new AbortController().signal;
  }

  /** The most text that this caller gets in one result. */
  get maxOutputBytes(): number {
    return Math.min(this.config.security.max_output_bytes, this.caller.maxBytes ?? Infinity);
  }

  /** Whether one of its jobs is under way. */
  get isWorking(): boolean {
    return this.#jobs > 0;
  }

  /** Runs a job in a permission-scoped worker. It stops when the call is cancelled. */
  job<N extends ToolJob>(name: N, input: JobInput<N>, options?: JobOptions): Promise<JobOutput<N>> {
    this.#jobs++;
    return this.#runtime.workers.run(name, input, this.jobOptions(options)).finally(() => this.#jobs--);
  }

  /** What ties a job to this call: its cancellation, its progress and the folder that it may see. */
  jobOptions(options?: JobOptions): JobOptions {
    return {
      signal: this.signal,
      within: this.caller.delegation?.folder,
      onProgress: (message) => this.progress(message),
      ...options,
    };
  }

  /** Checks an effect that only the work itself could discover, such as a member of an archive. */
  check<T>(effect: { check(call: Call): T | Promise<T> }): T | Promise<T> {
    return effect.check(this);
  }

  progress(message: string): void {
    this.caller.progress?.(this.server.redactor.redact(message));
  }

  /** Adds a bracketed line to the end of the result, which survives the output cap. */
  note(text: string): void {
    this.notes.add(text);
  }
}
