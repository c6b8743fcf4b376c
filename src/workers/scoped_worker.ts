import { fileURLToPath } from "node:url";
import { Failure } from "../base/failure.ts";
import type { Settings } from "../config/settings.ts";
import { isNetworkPath } from "../platform/paths.ts";
import {
  type JobInput,
  type JobName,
  type JobOutput,
  type JobReply,
  type JobRequest,
  type PoolSetup,
  Stop,
  stopFailure,
  type WorkerSetup,
} from "./job.ts";
import { globalIgnoreFile } from "./global_ignore_file.ts";
import { Mailbox } from "./mailbox.ts";
import { workerAccess } from "./permissions.ts";

const DEFAULT_TIMEOUT_MS = 48_000;
/** How long a job that was told to stop may take to notice, before its worker is ended. */
const STOP_GRACE_MS = 1500;
const WORKER_URL = new URL(import.meta.url.endsWith(".ts") ? "../worker.ts" : "./worker.js", import.meta.url);
/** A bundle's chunks are loaded only when they are needed, which Deno counts as reading them. */
const BUNDLE = import.meta.url.endsWith(".ts") || Deno.build.standalone ? [] : [import.meta.dirname ?? ""];

/** From source, the picture library's WebAssembly and a table of the PDF library are files in Deno's cache. */
const libraryFiles = (): string[] =>
  import.meta.url.endsWith(".ts")
    ? ["@imagemagick/magick-wasm/magick.wasm", "unicode-properties/data.trie"].map((name) =>
      fileURLToPath(import.meta.resolve(name))
    )
    : [];

/** A personal binary lacks the roots that were added after it was built, so it cannot grant them to a worker. */
function held(name: "read" | "write", paths: readonly string[]): string[] {
  return paths.filter((path) => Deno.permissions.querySync({ name, path }).state === "granted");
}

function permissionsFor(settings: Settings, ignoreFile: string): Deno.PermissionOptions {
  // Deno lists or stats a Windows share only with every permission. There, only our path policy applies.
  if (settings.pathRules.roots.some(isNetworkPath)) return "inherit";
  const { read, write } = workerAccess(settings, ignoreFile);
  const none = { run: false, net: false, env: false, sys: false, ffi: false, import: false };
  return {
    ...none,
    read: held("read", [...read, ...BUNDLE, ...libraryFiles()]),
    write: held("write", write),
  };
}

export interface JobOptions {
  readonly signal?: AbortSignal;
  /** `Infinity` for a job that must not be cut short. */
  readonly timeoutMs?: number;
  readonly onProgress?: (message: string) => void;
  readonly within?: string;
  readonly linkedCredentials?: Iterable<string>;
}

/** One permission-scoped worker. Give it one job at a time. */
export class ScopedWorker {
  /** Settles once the worker can take a job, or has failed to start. */
  readonly started: Promise<void>;
  readonly #worker: Worker;
  readonly #stop = new Int32Array(new SharedArrayBuffer(4));
  #job: PromiseWithResolvers<unknown> & Pick<JobOptions, "onProgress"> | undefined;
  #ended: Failure | undefined;
  readonly #mailbox = new Mailbox();
  /** The worker may be waiting on its mailbox, and then reads no messages. */
  #listening = false;

  constructor(
    settings: Settings,
    redactionKey: string | undefined,
    pooled?: PoolSetup,
    readonly ignoreFile = globalIgnoreFile(settings),
  ) {
    const permissions = permissionsFor(settings, ignoreFile);
    const { promise, resolve: start } = Promise.withResolvers<void>();
    this.started = promise;
    this.#worker = new Worker(WORKER_URL, { type: "module", deno: { permissions } });
    this.#worker.onmessage = ({ data }: MessageEvent<JobReply>) => {
      if ("output" in data) this.#job?.resolve(data.output);
      else if ("progress" in data) this.#job?.onProgress?.(data.progress);
      else if ("ready" in data) start();
      else this.#job?.reject(new Failure(data.failure, data.message));
    };
    this.#worker.onerror = (event) => {
      event.preventDefault();
      this.end(new Failure("internal", `A file worker stopped: ${event.message}`));
      start();
    };
    this.#worker.postMessage(
      {
        rules: settings.pathRules,
        redactionKey,
        historyFolder: settings.locations.history,
        globalIgnoreFile: ignoreFile,
        stop: this.#stop,
        pooled,
        mailbox: this.#mailbox.memory,
      } satisfies WorkerSetup,
    );
  }

  get alive(): boolean {
    return this.#ended === undefined;
  }

  /** A `brief` job is waited for on the spot, for a moment. */
  async run<N extends JobName>(
    job: N,
    input: JobInput<N>,
    { signal, timeoutMs = DEFAULT_TIMEOUT_MS, onProgress, within, linkedCredentials = [] }: JobOptions = {},
    brief = false,
  ): Promise<JobOutput<N>> {
    if (this.#ended) throw this.#ended;
    if (signal?.aborted) throw stopFailure(Stop.Cancelled);
    Atomics.store(this.#stop, 0, Stop.No);
    const reply = this.#send({ job, input, within, linkedCredentials: [...linkedCredentials] }, brief);
    if (reply && "output" in reply) return reply.output as JobOutput<N>;
    if (reply && "failure" in reply) throw new Failure(reply.failure, reply.message);
    const timers: ReturnType<typeof setTimeout>[] = [];
    const stop = (reason: Stop) => {
      Atomics.store(this.#stop, 0, reason);
      timers.push(setTimeout(() => this.end(stopFailure(reason)), STOP_GRACE_MS));
    };
    const cancel = () => stop(Stop.Cancelled);
    this.#job = { ...Promise.withResolvers(), onProgress };
    signal?.addEventListener("abort", cancel);
    if (timeoutMs !== Infinity) timers.push(setTimeout(stop, timeoutMs, Stop.OutOfTime));
    try {
      return await this.#job.promise as JobOutput<N>;
    } finally {
      this.#job = undefined;
      signal?.removeEventListener("abort", cancel);
      timers.forEach(clearTimeout);
    }
  }

  #send(request: JobRequest, brief: boolean): JobReply | undefined {
    if (brief) this.#mailbox.expectReply();
    const isTaken = this.#listening && this.#mailbox.putRequest(brief ? request : undefined);
    this.#listening = false;
    if (!isTaken) this.#worker.postMessage(request);
    const reply = brief ? this.#mailbox.takeReply() : undefined;
    this.#listening = reply !== undefined;
    return reply;
  }

  /** A job that is still running fails with `reason`. */
  end(reason = stopFailure(Stop.Cancelled)): void {
    this.#ended ??= reason;
    if (this.#listening) this.#mailbox.putRequest();
    this.#listening = false;
    this.#worker.terminate();
    this.#job?.reject(reason);
  }
}
