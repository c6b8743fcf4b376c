import type { Settings } from "../config/settings.ts";
import { Failure } from "../platform/failure.ts";
import {
  type JobInput,
  type JobName,
  type JobOutput,
  type JobReply,
  type JobRequest,
  Stop,
  type WorkerSetup,
} from "./job.ts";
import { globalIgnoreFile, workerAccess } from "./permissions.ts";

/** More than there are cores, so that a small read does not queue behind a few long jobs. */
const MAX_WORKERS = Math.min(navigator.hardwareConcurrency, 8) + 2;
const DEFAULT_TIMEOUT_MS = 48_000;
/** How long a job that was told to stop may take to notice, before its worker is ended. */
const STOP_GRACE_MS = 1500;
const WORKER_URL = new URL(import.meta.url.endsWith(".ts") ? "./worker.ts" : "./worker.js", import.meta.url);

export interface JobOptions {
  readonly signal?: AbortSignal;
  /** `Infinity` for a job that must not be cut short. */
  readonly timeoutMs?: number;
  readonly onProgress?: (message: string) => void;
  readonly within?: string;
}

/** One permission-scoped worker, running one job at a time. */
class ScopedWorker {
  readonly #worker: Worker;
  readonly #stop = new Int32Array(new SharedArrayBuffer(4));
  alive = true;

  constructor(settings: Settings, redactionKey: string | undefined) {
    const none = { run: false, net: false, env: false, sys: false, ffi: false, import: false };
    const permissions = { ...none, ...workerAccess(settings) };
    this.#worker = new Worker(WORKER_URL, { type: "module", deno: { permissions } });
    const { pathRules: rules, locations } = settings;
    this.#worker.postMessage(
      {
        rules,
        redactionKey,
        historyFolder: locations.history,
        globalIgnoreFile: globalIgnoreFile(settings),
        stop: this.#stop,
      } satisfies WorkerSetup,
    );
  }

  async run(
    request: JobRequest,
    { signal, timeoutMs = DEFAULT_TIMEOUT_MS, onProgress }: JobOptions,
  ): Promise<unknown> {
    const { promise, resolve, reject } = Promise.withResolvers<unknown>();
    const timers: ReturnType<typeof setTimeout>[] = [];
    const abandon = (failure: Failure) => {
      this.end();
      reject(failure);
    };
    const stop = (reason: Stop, failure: Failure) => {
      Atomics.store(this.#stop, 0, reason);
      timers.push(setTimeout(abandon, STOP_GRACE_MS, failure));
    };
    const cancel = () => stop(Stop.Cancelled, new Failure("cancelled", "The call was cancelled."));
    const expire = () =>
      stop(Stop.OutOfTime, new Failure("limit", "The call ran out of time. Ask for less at once."));

    this.#worker.onmessage = ({ data }: MessageEvent<JobReply>) => {
      if ("output" in data) resolve(data.output);
      else if ("progress" in data) onProgress?.(data.progress);
      else reject(new Failure(data.failure, data.message));
    };
    this.#worker.onerror = (event) => {
      event.preventDefault();
      abandon(new Failure("internal", `A file worker stopped: ${event.message}`));
    };
    Atomics.store(this.#stop, 0, Stop.No);
    this.#worker.postMessage(request);
    signal?.addEventListener("abort", cancel);
    if (timeoutMs !== Infinity) timers.push(setTimeout(expire, timeoutMs));
    try {
      return await promise;
    } finally {
      signal?.removeEventListener("abort", cancel);
      timers.forEach(clearTimeout);
    }
  }

  end(): void {
    this.alive = false;
    this.#worker.terminate();
  }
}

/** Starts workers as they are needed and hands each job to an idle one. */
export class WorkerPool {
  readonly #idle: ScopedWorker[] = [];
  readonly #waiting: (() => void)[] = [];
  #busy = 0;
  #closed = false;

  constructor(private readonly settings: Settings, private readonly redactionKey: string | undefined) {}

  async run<N extends JobName>(job: N, input: JobInput<N>, options: JobOptions = {}): Promise<JobOutput<N>> {
    if (this.#busy < MAX_WORKERS) this.#busy++;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    let worker: ScopedWorker | undefined;
    try {
      options.signal?.throwIfAborted();
      worker = this.#idle.pop() ?? new ScopedWorker(this.settings, this.redactionKey);
      return await worker.run({ job, input, within: options.within }, options) as JobOutput<N>;
    } finally {
      if (this.#closed) worker?.end();
      else if (worker?.alive) this.#idle.push(worker);
      const next = this.#waiting.shift();
      if (next) next();
      else this.#busy--;
    }
  }

  /** Ends idle workers now, and busy ones when their jobs are done. */
  close(): void {
    this.#closed = true;
    for (const worker of this.#idle.splice(0)) worker.end();
  }
}
