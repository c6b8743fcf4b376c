/** The contract between the main thread and the workers that do all I/O on the person's files. */
import { Failure, type FailureKind } from "../base/failure.ts";
import type { PathPolicy, PathRules } from "../policy/paths.ts";
import type { Redactor } from "../policy/redactor.ts";

export interface JobContext {
  /** For paths that a job finds by itself: the entries of a walk, the members of an archive. */
  readonly paths: PathPolicy;
  /** Part of a file must be redacted in the job, because a secret may start or end outside that part. */
  readonly redactor: Redactor;
  readonly historyFolder: string;
  readonly globalIgnoreFile: string;
  /** Throws if the call was cancelled or is out of time. Cheap: call it in every loop. */
  checkpoint(): void;
  /** Another job is waiting for a worker, or a core is idle. A job that can should return its unfinished work. */
  shouldYield(): boolean;
  progress(message: string): void;
  /** This worker's one instance of a class, made on first use and kept from job to job. */
  singleton<T extends object>(kind: new () => T): T;
}

declare const staging: unique symbol;

/** The empty private folder in which an approved change prepares its files. */
export type StagingFolder = string & { readonly [staging]: true };

/** Filled in by `src/jobs.ts`. */
// deno-lint-ignore no-empty-interface
export interface JobModules {}

/** "module.function", for every function that a job module exports. */
export type JobName = { [M in keyof JobModules]: `${M}.${keyof JobModules[M] & string}` }[keyof JobModules];

type JobNamed<N> = N extends `${infer M extends keyof JobModules}.${infer F}`
  ? JobModules[M][F & keyof JobModules[M]]
  : never;
export type JobInput<N> = JobNamed<N> extends (input: infer I, context: JobContext) => unknown ? I : never;
export type JobOutput<N> = JobNamed<N> extends (...args: never[]) => infer O ? Awaited<O> : never;

export const enum Stop {
  No,
  Cancelled,
  OutOfTime,
}

export function stopFailure(reason: Stop): Failure {
  return reason === Stop.Cancelled
    ? new Failure("cancelled", "The call was cancelled.")
    : new Failure("limit", "The call ran out of time. Ask for less at once.");
}

/** Extra setup for a worker that belongs to the pool. */
export interface PoolSetup {
  /** A job whose code to load before reporting ready. */
  readonly expected: string;
  /** No job is waiting for it, so it has time to release what loading took. */
  readonly isSpare: boolean;
  /** Shared memory holding the answer to `JobContext.shouldYield`. */
  readonly yieldFlag: Int32Array;
}

export interface WorkerSetup {
  readonly rules: PathRules;
  readonly redactionKey: string | undefined;
  readonly historyFolder: string;
  readonly globalIgnoreFile: string;
  /** Shared memory holding a `Stop`, because a busy worker reads no messages. */
  readonly stop: Int32Array;
  readonly pooled: PoolSetup | undefined;
  /** See `Mailbox`. */
  readonly mailbox: SharedArrayBuffer;
}

export interface JobRequest {
  readonly job: string;
  readonly input: unknown;
  /** Narrows the policy to one folder. */
  readonly within: string | undefined;
  /** See `PathPolicy`. */
  readonly linkedCredentials: readonly string[];
}

export type JobReply =
  /** Sent once, when the worker can take its first job. */
  | { readonly ready: true }
  | { readonly output: unknown }
  | { readonly progress: string }
  | { readonly failure: FailureKind; readonly message: string };
