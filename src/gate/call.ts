import type { Decision } from "../approval/request.ts";
import type { Config } from "../config/schema.ts";
import { Failure } from "../platform/failure.ts";
import type { PathPolicy } from "../policy/paths.ts";
import type { JobInput, JobName, JobOutput } from "../sandbox/job.ts";
import type { JobOptions } from "../sandbox/pool.ts";
import type { Runtime } from "./runtime.ts";

/** The principal of stdio and the command line: whoever started the process. */
export const LOCAL = "local";

/** What the person approved in advance for a delegated task. Such calls never prompt. */
export interface Mandate {
  /** The only folder that the calls can see. A real path. */
  readonly folder: string;
  /** `write` covers what a session grant would; `delete` also covers deletes that history can undo. */
  readonly allows: "read" | "write" | "delete";
  /** History files every change under this id, so that one undo reverts them all. */
  readonly changeId: string;
}

/** Who is calling, and how they can be reached. */
export interface Caller {
  /** Tickets, grants and cut-off output belong to a principal. */
  readonly principal: string;
  readonly signal?: AbortSignal;
  progress?(message: string): void;
  /** The caller can put a question to the person, and its answer counts as theirs. */
  readonly canAsk?: boolean;
  /** The caller is itself one of the person's channels, so it is asked whatever `approval.channels` says. */
  readonly channel?: "terminal" | "console";
  /** The reply to an earlier `ask` result. `decision` is missing when the form was dismissed. */
  readonly answer?: { readonly token: string; readonly decision: Decision | undefined };
  readonly mandate?: Mandate;
  /** For a caller that has no use for `output_more`, such as a terminal. */
  readonly uncapped?: boolean;
}

/** Thrown by `Plan.apply` when it changed nothing. With kind `conflict`, the gate plans again. */
export class NotApplied extends Failure {}

/** One call, as a tool sees it. */
export class Call {
  readonly config: Config;
  readonly paths: PathPolicy;
  readonly signal: AbortSignal;
  readonly notes = new Set<string>();
  /** The paths that this call may change. Calls that share one take turns. */
  readonly claimed = new Set<string>();
  /** Those of them that may run later by themselves, though their real names do not say so. */
  readonly runsLater = new Set<string>();

  constructor(readonly runtime: Runtime, readonly tool: string, readonly caller: Caller) {
    this.config = runtime.settings.config;
    this.paths = caller.mandate ? runtime.paths.within(caller.mandate.folder) : runtime.paths;
    this.signal = caller.signal ?? new AbortController().signal;
  }

  /** Runs a job in a permission-scoped worker. It stops when the call is cancelled. */
  job<N extends JobName>(name: N, input: JobInput<N>, options?: JobOptions): Promise<JobOutput<N>> {
    return this.runtime.workers.run(name, input, {
      signal: this.signal,
      within: this.caller.mandate?.folder,
      onProgress: (message) => this.progress(message),
      ...options,
    });
  }

  /** Checks an effect that only the work itself could discover, such as a member of an archive. */
  check<T>(effect: { check(call: Call): T | Promise<T> }): T | Promise<T> {
    return effect.check(this);
  }

  progress(message: string): void {
    this.caller.progress?.(this.runtime.redactor.redact(message));
  }

  /** Adds a bracketed line to the end of the result, which survives the output cap. */
  note(text: string): void {
    this.notes.add(text);
  }
}
