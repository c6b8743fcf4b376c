/** Running a program on a pseudo-terminal. */
import { setTimeout as delay } from "node:timers/promises";
import { asFailure } from "../../base/failure.ts";
import { endGroup, endTree, processTree } from "../../platform/processes.ts";
import { openPty, type Pty } from "../../platform/pty.ts";
import type { Launch } from "../../processes/child.ts";
import { COLUMNS, ROWS, Screen } from "./screen.ts";

/** How long it must be silent before we ask the system what it is doing. */
const QUIET_MS = 300;
const READS_TERMINAL = /^(wait_woken|n_tty_read|ttyin)/;
const SLEEPS_ON_TIMER = /nanosleep|nanslp/;

export class TerminalProcess {
  readonly screen = new Screen((answer) => this.type(answer));
  /** Set once it has exited and all of its output is on the screen. */
  code: number | undefined;
  readonly #ended = Promise.withResolvers<number>();
  readonly exited = this.#ended.promise;
  /** Only while it runs. */
  #pty: Pty | undefined;
  #ending: Promise<void> | undefined;
  #activeAt = Date.now();

  static async start(launch: Launch): Promise<TerminalProcess> {
    const process = new TerminalProcess();
    const onData = (data: string) => process.#draw(data);
    const pty = await openPty({ ...launch, columns: COLUMNS, rows: ROWS, onData })
      .catch((error) => Promise.reject(asFailure(error, "open a terminal (sh_exec needs none)")));
    process.#pty = pty;
    void pty.exited.then(async (code) => {
      process.#pty = undefined;
      await process.#ending;
      endGroup(pty.pid);
      await process.screen.write("");
      process.#ended.resolve(process.code = code);
    });
    return process;
  }

  type(keys: string): void {
    this.#activeAt = Date.now();
    this.#pty?.write(keys);
  }

  /** Waits until it has exited or waits for input, or the time is up. */
  async settle(timeoutMs: number, signal: AbortSignal): Promise<"exited" | "waiting" | "running"> {
    const deadline = Date.now() + timeoutMs;
    for (let pause = QUIET_MS / 3;; pause = Math.min(pause * 1.5, 1000)) {
      await Promise.race([this.exited, delay(Math.max(0, Math.min(pause, deadline - Date.now())))]);
      const waiting = await this.#waitsForInput();
      if (!this.#pty) return await this.exited.then(() => "exited" as const);
      if (waiting) return "waiting";
      if (signal.aborted || Date.now() >= deadline) return "running";
    }
  }

  async end(): Promise<void> {
    if (this.#pty) await (this.#ending ??= endTree(this.#pty.pid));
    await this.exited;
  }

  async #draw(data: string): Promise<void> {
    this.#activeAt = Date.now();
    await this.screen.write(data);
    this.#activeAt = Date.now();
  }

  /** A program that polls, as Node's REPL does, shows no read to the kernel, so we look for its prompt. */
  async #waitsForInput(): Promise<boolean> {
    const activeAt = this.#activeAt;
    if (Date.now() - activeAt < QUIET_MS || !this.#pty) return false;
    const tree = await processTree(this.#pty.pid);
    if (this.#activeAt !== activeAt || tree.some(({ state }) => state === "R" || state === "D")) return false;
    return tree.some(({ waitsOn }) => READS_TERMINAL.test(waitsOn)) ||
      (this.screen.atPrompt && !tree.some(({ waitsOn }) => SLEEPS_ON_TIMER.test(waitsOn)));
  }
}
