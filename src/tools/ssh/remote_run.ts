import { constants } from "node:os";
import { Failure } from "../../base/failure.ts";
import { CappedOutput } from "../../processes/capped_output.ts";
import type { Finished, Limits } from "../../processes/child.ts";
import type { Channel, Client } from "./ssh2.d.ts";

/** How long output may go on after the exit. A background process can keep the channel open. */
const DRAIN_MS = 500;
/** How long a host gets for each step of ending a command. */
const KILL_WAIT_MS = 1000;
/** What `ssh` itself reports when a host sends no exit status. */
const NO_STATUS = 255;
/** Prints its own pid and its parent's, then those of every process. Any login shell can start it. */
const LIST_PROCESSES = "exec sh -c 'echo $$ $PPID; ps -A -o pid= -o ppid='";

/** A command on a channel of its own, with no input. */
class RemoteRun {
  readonly stdout: CappedOutput;
  readonly stderr: CappedOutput;
  /** Set when it exits. */
  code: number | undefined;
  readonly #over = Promise.withResolvers<void>();
  #channel: Channel | undefined;
  #released = false;
  #drain: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly client: Client, command: string, maxBytes: number) {
    this.stdout = new CappedOutput(maxBytes);
    this.stderr = new CappedOutput(maxBytes);
    this.#over.promise.catch(() => {});
    client.exec(command, (error, channel) => {
      if (!error) return this.#attach(channel);
      this.#over.reject(new Failure("system", `The host would not start the command: ${error.message}`));
    });
  }

  /** Whether it ended, and its output was read, before the timeout or the abort. */
  async endsWithin(milliseconds: number, signal?: AbortSignal): Promise<boolean> {
    const { promise: givenUp, resolve } = Promise.withResolvers<false>();
    const giveUp = () => resolve(false);
    const timer = setTimeout(giveUp, milliseconds);
    signal?.addEventListener("abort", giveUp);
    try {
      return await Promise.race([this.#over.promise.then(() => true), givenUp]);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", giveUp);
    }
  }

  /** Asks the host to kill its process group. `Channel.signal` would not, once the input is closed. */
  signal(): void {
    const { id, state } = this.#channel?.outgoing ?? {};
    if (id !== undefined && (state === "open" || state === "eof")) this.client._protocol.signal(id, "KILL");
  }

  release(): void {
    this.#released = true;
    clearTimeout(this.#drain);
    if (this.code === undefined) this.signal();
    this.#channel?.close();
  }

  #attach(channel: Channel): void {
    this.#channel = channel;
    const awaitQuiet = () => {
      clearTimeout(this.#drain);
      if (this.code !== undefined && !this.#released) this.#drain = setTimeout(this.#over.resolve, DRAIN_MS);
    };
    channel.on("data", (chunk) => this.stdout.push(chunk)).on("data", awaitQuiet);
    channel.stderr.on("data", (chunk) => this.stderr.push(chunk)).on("data", awaitQuiet);
    channel.on("exit", (status: number | null, name: keyof typeof constants.signals) => {
      this.code = status ?? 128 + (constants.signals[name] ?? 0);
      awaitQuiet();
    });
    // Waits a tick for the rest of stderr.
    channel.on("close", () => setTimeout(this.#over.resolve)).on("error", this.#over.reject).end();
    if (this.#released) this.release();
  }
}

async function outputOf(client: Client, command: string): Promise<string> {
  const run = new RemoteRun(client, command, 4 * 1024 * 1024);
  const ended = await run.endsWithin(3 * KILL_WAIT_MS).catch(() => false);
  run.release();
  return ended ? run.stdout.raw().toString() : "";
}

/**
 * OpenSSH can ignore a signal, as 9.2 does for root. It gives each connection a process of its own, whose
 * children are the running commands. So if `run` is still going and there is one such child, it is `run`.
 */
async function killByPid(client: Client, run: RemoteRun): Promise<void> {
  if (!/^OpenSSH_\d/.test(client._remoteVer)) return;
  const listing = await outputOf(client, LIST_PROCESSES);
  const [own, ...all] = Array.from(
    listing.matchAll(/^ *(\d+) +(\d+)$/gm),
    ([, pid, parent]) => ({ pid, parent }),
  );
  const [only, ...others] = all.filter(({ pid, parent }) => parent === own?.parent && pid !== own?.pid);
  if (only === undefined || others.length > 0 || run.code !== undefined) return;
  await outputOf(client, `exec sh -c 'kill -s KILL -- -${only.pid}'`);
  await run.endsWithin(KILL_WAIT_MS);
}

/** A timeout or cancellation ends the command, unless `survives` says otherwise, and keeps what it printed. */
export async function runRemotely(
  client: Client,
  command: string,
  { timeoutMs, maxBytes, signal }: Limits,
): Promise<Finished & { survives: boolean }> {
  signal?.throwIfAborted();
  const run = new RemoteRun(client, command, maxBytes);
  try {
    const ended = await run.endsWithin(timeoutMs, signal) || run.code !== undefined;
    if (!ended) {
      run.signal();
      if (!await run.endsWithin(KILL_WAIT_MS)) await killByPid(client, run);
    }
    const { code, stdout, stderr } = run;
    const stopped = ended ? undefined : signal?.aborted ? "cancelled" : "timeout";
    return { code: code ?? NO_STATUS, stopped, stdout, stderr, survives: !ended && code === undefined };
  } finally {
    run.release();
  }
}
