/** Running a program on pipes. */
import { asFailure } from "../base/failure.ts";
import { OS } from "../platform/host.ts";
import { JobObject } from "../platform/job_object.ts";
import { endGroup, endTree } from "../platform/processes.ts";
import { isProgram, type SpawnOptions } from "../platform/programs.ts";
import { CappedOutput } from "./capped_output.ts";

/** How long to keep reading after the exit. A grandchild that left the group can hold a pipe open for ever. */
const DRAIN_MS = 200;
/** Most programs print little, so a larger buffer is made only once this one has been filled. */
const FIRST_READ_BYTES = 4096;
const READ_BYTES = 64 * 1024;

export interface Launch extends SpawnOptions {
  readonly stdin?: Uint8Array;
  /** Starts it in our own process group. That saves a fork, but what it leaves running is not ended. */
  readonly sharesGroup?: boolean;
  /** It may be left running when this server exits. */
  readonly outlives?: boolean;
}

const SETSID = "/usr/bin/setsid";

/**
 * Deno gives a child its own session by forking, which takes 2 to 10 ms and more as our memory grows. This
 * program takes 1 ms, and keeps the child's id. A missing program is left to Deno, which says so.
 */
function usesSetsid({ program, sharesGroup, outlives }: Launch): boolean {
  return OS === "linux" && !sharesGroup && !outlives && program.startsWith("/") &&
    Deno.permissions.querySync({ name: "run" }).state === "granted" && isProgram(SETSID) &&
    isProgram(program);
}

/** The chunk is valid only until the call returns. */
type Sink = (chunk: Uint8Array) => void;

/** A child process, by default in its own process group and with no stdin. */
export class Child {
  readonly pid: number;
  /** The exit code, once all output is read and the rest of its process group is ended. */
  readonly exited: Promise<number>;
  readonly #process: Deno.ChildProcess;
  readonly #readers: ReadableStreamBYOBReader[];
  readonly #job: JobObject | undefined;
  #running = true;
  #ending: Promise<void> | undefined;

  constructor(launch: Launch, stdout: Sink, stderr: Sink) {
    const { program, args, env, cwd, verbatim, stdin, sharesGroup } = launch;
    const viaSetsid = usesSetsid(launch);
    this.#job = sharesGroup ? undefined : JobObject.create();
    try {
      this.#process = new Deno.Command(viaSetsid ? SETSID : program, {
        args: viaSetsid ? [program, ...args] : [...args],
        env,
        cwd,
        clearEnv: true,
        detached: OS !== "windows" && !sharesGroup && !viaSetsid,
        windowsRawArguments: verbatim,
        stdin: stdin ? "piped" : "null",
        stdout: "piped",
        stderr: "piped",
      }).spawn();
    } catch (error) {
      this.#job?.close();
      throw asFailure(error, `start ${program}`);
    }
    this.pid = this.#process.pid;
    this.#job?.add(this.pid);
    // A program may exit without reading all its input. Its exit code says whether that is an error.
    if (stdin) ReadableStream.from([stdin]).pipeTo(this.#process.stdin).catch(() => {});
    const out = this.#process.stdout.getReader({ mode: "byob" });
    const err = this.#process.stderr.getReader({ mode: "byob" });
    this.#readers = [out, err];
    this.exited = this.#finish(Promise.allSettled([pump(out, stdout), pump(err, stderr)]), !sharesGroup);
  }

  async end(): Promise<void> {
    if (this.#running) await (this.#ending ??= endTree(this.pid));
    await this.exited;
  }

  /** Lets this server exit while the process goes on. On Windows it ends with the server. */
  abandon(): void {
    this.#process.unref();
    this.#stopReading();
  }

  async #finish(drained: Promise<unknown>, leadsGroup: boolean): Promise<number> {
    const { code } = await this.#process.status;
    this.#running = false;
    await this.#ending;
    if (leadsGroup) endGroup(this.pid);
    this.#job?.close();
    const timer = setTimeout(() => this.#stopReading(), DRAIN_MS);
    await drained;
    clearTimeout(timer);
    return code;
  }

  #stopReading(): void {
    for (const reader of this.#readers) reader.cancel().catch(() => {});
  }
}

/** Reuses one buffer, because a new one for each read would pile up between garbage collections. */
async function pump(reader: ReadableStreamBYOBReader, sink: Sink): Promise<void> {
  for (let read = await reader.read(new Uint8Array(FIRST_READ_BYTES)); !read.done;) {
    sink(read.value);
    const { length, buffer } = read.value;
    const isTooSmall = length === buffer.byteLength && length < READ_BYTES;
    read = await reader.read(isTooSmall ? new Uint8Array(READ_BYTES) : new Uint8Array(buffer));
  }
}

export interface Limits {
  readonly timeoutMs: number;
  /** For each of stdout and stderr. */
  readonly maxBytes: number;
  readonly signal?: AbortSignal;
}

export interface Finished {
  readonly code: number;
  /** Why we ended it, if we did. */
  readonly stopped: "timeout" | "cancelled" | undefined;
  readonly stdout: CappedOutput;
  readonly stderr: CappedOutput;
}

/** A timeout or cancellation ends the whole tree, and keeps what was printed until then. */
export async function runToEnd(launch: Launch, { timeoutMs, maxBytes, signal }: Limits): Promise<Finished> {
  signal?.throwIfAborted();
  const [stdout, stderr] = [new CappedOutput(maxBytes), new CappedOutput(maxBytes)];
  const child = new Child(launch, (chunk) => stdout.push(chunk), (chunk) => stderr.push(chunk));
  let stopped: Finished["stopped"];
  const stop = (reason: Finished["stopped"]) => {
    stopped ??= reason;
    void child.end();
  };
  const cancel = () => stop("cancelled");
  const timer = setTimeout(stop, timeoutMs, "timeout");
  signal?.addEventListener("abort", cancel);
  const code = await child.exited;
  clearTimeout(timer);
  signal?.removeEventListener("abort", cancel);
  return { code, stopped, stdout, stderr };
}

/** Merges stdout and stderr, and discards them once the reader is gone. Descriptor 4 carries the exit code. */
const RELAY =
  'exec 3>&1; exit $({ { "$@" 2>&1 3>&- 4>&-; echo $? >&4; } | { command -p cat >&3 || command -p cat >/dev/null; }; } 4>&1)';

/** Wraps a program so that it does not die of a broken pipe when this server exits. */
export function outliving(launch: Launch): Launch {
  if (OS === "windows") return launch;
  return {
    ...launch,
    program: "/bin/sh",
    args: ["-c", RELAY, "sh", launch.program, ...launch.args],
    sharesGroup: false,
    outlives: true,
  };
}
