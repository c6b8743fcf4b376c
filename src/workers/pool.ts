import type { Settings } from "../config/settings.ts";
import { globalIgnoreFile } from "./global_ignore_file.ts";
import type { JobInput, JobName, JobOutput } from "./job.ts";
import { type JobOptions, ScopedWorker } from "./scoped_worker.ts";

export type { JobOptions };

/** How many workers one call may keep busy. */
export const PARALLEL_JOBS = Math.min(navigator.hardwareConcurrency, 8);
/** Two spare workers, so that a small read does not queue behind a few long jobs. */
const MAX_WORKERS = PARALLEL_JOBS + 2;
/** Starting a worker holds up the main thread, so with every core busy a job first waits this long for a free one. */
const GROW_DELAY_MS = 25;
/** After this long without a job, the idle workers are replaced by one new one, to free their memory. */
const IDLE_MS = 60_000;
/** These usually take less time than a message to a worker and back, so they go through its `Mailbox`. */
const BRIEF_JOBS: ReadonlySet<JobName> = new Set([
  "read.text",
  "walk.sizesIfSmall",
  "edit.edit",
  "edit.write",
  "change.inspectSteps",
  "change.prepare",
]);
/** Brief jobs in a row hold up the main thread. After this long, one is sent as a message, to let others in. */
const MAX_HELD_MS = 10;

/** Starts workers as they are needed. A job takes the first that is free, new or not. */
export class WorkerPool {
  readonly #idle: ScopedWorker[] = [];
  readonly #waiting: ((worker: ScopedWorker) => void)[] = [];
  #starting = 0;
  #busy = 0;
  #closed = false;
  /** The latest job, which a new worker is the most likely to get. */
  #expected: JobName = "read.text";
  readonly #yieldFlag = new Int32Array(new SharedArrayBuffer(4));
  #heldMs = 0;
  /** Git's global ignore file, as it was last looked up. */
  #ignoreFile: string | undefined;
  #trimming: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly redactionKey: string | undefined,
    private readonly linkedCredentials: ReadonlySet<string> = new Set(),
  ) {}

  async run<N extends JobName>(job: N, input: JobInput<N>, options?: JobOptions): Promise<JobOutput<N>> {
    this.#expected = job;
    let worker = this.#idle.pop();
    if (worker) this.#busy++;
    else worker = await this.#nextFree();
    this.#updateYieldFlag();
    try {
      const brief = BRIEF_JOBS.has(job) && this.#heldMs < MAX_HELD_MS;
      const start = performance.now();
      const output = worker.run(job, input, { ...options, linkedCredentials: this.linkedCredentials }, brief);
      this.#heldMs = brief ? this.#heldMs + performance.now() - start : 0;
      return await output;
    } finally {
      this.#busy--;
      if (worker.alive) this.#offer(worker);
      else this.#grow();
      // Deferred, so that the caller can first give the worker its next job.
      if (this.#busy > 0) setTimeout(() => this.#updateYieldFlag());
    }
  }

  /** Starts a worker if there is none, so that the first job need not wait for one. */
  warmUp(): void {
    if (this.#idle.length + this.#busy === 0) this.#grow(1);
  }

  /** Whether two jobs could run at once without a worker having to start. */
  get hasSeveral(): boolean {
    return this.#idle.length + this.#busy + this.#starting > 1;
  }

  /** Call it before a job walks a folder. Workers that may only read an earlier global ignore file are replaced. */
  followGitConfig(): void {
    const file = globalIgnoreFile(this.settings);
    if (file === this.#ignoreFile) return;
    this.#ignoreFile = file;
    this.#endIdle();
  }

  /** More jobs will follow. If the first is waiting for a worker to start, a second worker starts too. */
  expectParallelJobs(): void {
    if (this.#starting > 0 && this.#busy === 0) this.#grow(Math.min(PARALLEL_JOBS, 2));
  }

  /** A worker outside the pool, for jobs that keep state. The caller ends it. */
  dedicated(): ScopedWorker {
    return new ScopedWorker(this.settings, this.redactionKey);
  }

  /** Ends idle workers now, and busy ones when their jobs are done. */
  close(): void {
    this.#closed = true;
    this.#endIdle();
  }

  #updateYieldFlag(): void {
    Atomics.store(this.#yieldFlag, 0, Number(this.#waiting.length > 0 || this.#busy < PARALLEL_JOBS));
  }

  #nextFree(): Promise<ScopedWorker> {
    const { promise, resolve } = Promise.withResolvers<ScopedWorker>();
    this.#waiting.push(resolve);
    this.#updateYieldFlag();
    if (this.#busy + this.#starting < PARALLEL_JOBS) {
      this.#grow();
      return promise;
    }
    const growing = setTimeout(() => this.#grow(), GROW_DELAY_MS);
    return promise.finally(() => clearTimeout(growing));
  }

  #grow(wanted = this.#waiting.length): void {
    if (this.#starting >= wanted || this.#starting + this.#busy >= MAX_WORKERS) return;
    this.#ignoreFile ??= globalIgnoreFile(this.settings);
    const worker = new ScopedWorker(this.settings, this.redactionKey, {
      expected: this.#expected,
      isSpare: this.#waiting.length + this.#busy === 0,
      yieldFlag: this.#yieldFlag,
    }, this.#ignoreFile);
    this.#starting++;
    worker.started.then(() => {
      this.#starting--;
      this.#offer(worker);
    });
  }

  #offer(worker: ScopedWorker): void {
    if (worker.ignoreFile !== this.#ignoreFile) {
      worker.end();
      return this.#grow();
    }
    const next = this.#waiting.shift();
    if (next) {
      this.#busy++;
      return next(worker);
    }
    if (this.#closed || !worker.alive) return worker.end();
    if (this.#idle.push(worker) === 1) return;
    clearTimeout(this.#trimming);
    this.#trimming = setTimeout(() => {
      this.#endIdle();
      this.warmUp();
    }, IDLE_MS);
  }

  #endIdle(): void {
    clearTimeout(this.#trimming);
    for (const worker of this.#idle.splice(0)) worker.end();
  }
}
