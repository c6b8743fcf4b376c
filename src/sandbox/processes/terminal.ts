/** Running a program on a pseudo-terminal. */
import { setTimeout as delay } from "node:timers/promises";
import type { IPty } from "@lydell/node-pty";
import { asFailure } from "../../platform/failure.ts";
import { endGroup, endTree, processTree } from "../../platform/processes.ts";
import type { Launch } from "./child.ts";
import { COLUMNS, ROWS, Screen } from "./screen.ts";

/** How long it must be silent before we ask the system what it is doing. */
const QUIET_MS = 300;
const READS_TERMINAL = /^(wait_woken|n_tty_read|ttyin)/;
const SLEEPS_ON_TIMER = /nanosleep|nanslp/;
/** Output that waits to be drawn. Beyond this the program is made to wait. */
const MAX_BACKLOG = 256 * 1024;

export class TerminalProcess {
  readonly screen: Screen;
  readonly exited: Promise<number>;
  /** Set once it has exited and all of its output is on the screen. */
  code: number | undefined;
  #running = true;
  #activeAt = Date.now();
  #backlog = 0;

  static async start({ program, args, env, cwd, verbatim }: Launch): Promise<TerminalProcess> {
    try {
      const { spawn } = await import("@lydell/node-pty");
      const options = { name: "xterm-256color", cols: COLUMNS, rows: ROWS, env, cwd };
      return new TerminalProcess(spawn(program, verbatim ? args.join(" ") : [...args], options));
    } catch (error) {
      throw asFailure(error, "open a terminal (sh_exec needs none)");
    }
  }

  private constructor(private readonly pty: IPty) {
    this.screen = new Screen((answer) => this.type(answer));
    pty.onData((data) => void this.#draw(data));
    this.exited = new Promise((resolve) =>
      pty.onExit(async ({ exitCode, signal }) => {
        this.#running = false;
        endGroup(pty.pid);
        await this.screen.write("");
        resolve(this.code = signal ? 128 + signal : exitCode);
      })
    );
  }

  type(keys: string): void {
    this.#activeAt = Date.now();
    if (this.#running) this.pty.write(keys);
  }

  /** Waits until it has exited or waits for input, or the time is up. */
  async settle(timeoutMs: number, signal: AbortSignal): Promise<"exited" | "waiting" | "running"> {
    const deadline = Date.now() + timeoutMs;
    for (let pause = QUIET_MS / 3;; pause = Math.min(pause * 1.5, 1000)) {
      await Promise.race([this.exited, delay(Math.max(0, Math.min(pause, deadline - Date.now())))]);
      const waiting = this.#running && await this.#waitsForInput();
      if (!this.#running) return await this.exited.then(() => "exited" as const);
      if (waiting) return "waiting";
      if (signal.aborted || Date.now() >= deadline) return "running";
    }
  }

  async end(): Promise<void> {
    if (this.#running) await endTree(this.pty.pid);
    await this.exited;
  }

  async #draw(data: string): Promise<void> {
    this.#activeAt = Date.now();
    if ((this.#backlog += data.length) > MAX_BACKLOG && this.#running) this.pty.pause();
    await this.screen.write(data);
    if ((this.#backlog -= data.length) === 0) this.pty.resume();
  }

  /** A program that polls, as Node's REPL does, shows no read to the kernel, so its prompt must tell. */
  async #waitsForInput(): Promise<boolean> {
    const activeAt = this.#activeAt;
    if (Date.now() - activeAt < QUIET_MS || this.#backlog > 0) return false;
    const tree = await processTree(this.pty.pid);
    if (this.#activeAt !== activeAt || tree.some(({ state }) => state === "R" || state === "D")) return false;
    return tree.some(({ waitsOn }) => READS_TERMINAL.test(waitsOn)) ||
      (this.screen.atPrompt && !tree.some(({ waitsOn }) => SLEEPS_ON_TIMER.test(waitsOn)));
  }
}
