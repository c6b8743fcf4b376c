/**
 * Opens the console in the person's browser. The console is a process of its own, so that it outlives a
 * short command, and only it makes links: nothing on this side could put one in a result.
 */
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { Failure } from "../base/failure.ts";
import { KeyedMutex } from "../base/keyed_mutex.ts";
import type { Overrides, Settings } from "../config/settings.ts";
import { browserProgram } from "../platform/browser.ts";
import { selfLaunch } from "../platform/self.ts";
import { RateLimiter } from "../policy/rate_limit.ts";

const FORMS_A_MINUTE = 5;

export type ConsoleTarget =
  | { readonly ticket: string }
  /** The id of a `SetupForm`, and what it is opened for. */
  | { readonly form: string; readonly parameter?: string }
  /** Held in the console's memory until the person reveals it, once. */
  | { readonly secret: { readonly label: string; readonly value: string } };

/** One line on the console's standard input, which no other process can read. */
export interface OpenRequest {
  readonly overrides: Overrides;
  readonly target: ConsoleTarget;
}

/** The line that answers it. */
export interface OpenReply {
  readonly problem?: string;
}

/** One per server: `host.service(ConsoleLink)`. */
export class ConsoleLink {
  #console: ConsoleProcess | undefined;
  readonly #mutex = new KeyedMutex();
  readonly #rate = new RateLimiter();

  constructor(private readonly server: { readonly settings: Settings }) {}

  /** Whether there is a desktop to open a browser on. Ask before making a secret that only it can show. */
  get available(): boolean {
    return browserProgram(this.server.settings.host) !== undefined;
  }

  /** Resolves once the browser has been started. Throws a Failure if it cannot be. */
  open(target: ConsoleTarget): Promise<void> {
    return this.#mutex.runAlone(() => this.#open(target));
  }

  close(): void {
    this.#console?.release();
  }

  async #open(target: ConsoleTarget): Promise<void> {
    if (!this.available) {
      throw new Failure(
        "system",
        "There is no desktop to open a browser on. The person can run `personal-mcp console` in a terminal.",
      );
    }
    // An agent can ask for a form with no one's approval, and must not bury the person in tabs.
    const wait = "form" in target ? this.#rate.take("forms", FORMS_A_MINUTE) : 0;
    if (wait > 0) {
      throw new Failure(
        "limit",
        `The console was just opened ${FORMS_A_MINUTE} times. Let the person use it, or wait ${wait} s.`,
      );
    }
    const request = { overrides: this.server.settings.overrides, target };
    // An earlier console may have exited since, after being idle.
    const reply = await this.#console?.ask(request) ??
      await (this.#console = new ConsoleProcess()).ask(request);
    if (reply === undefined) {
      throw new Failure("system", "The console did not start. `personal-mcp console` shows why.");
    }
    if (reply.problem !== undefined) throw new Failure("system", reply.problem);
  }
}

class ConsoleProcess {
  readonly #child;
  readonly #replies: AsyncIterator<string>;

  constructor() {
    const { command, args } = selfLaunch();
    this.#child = spawn(command, [...args, "console", "--attached"], {
      stdio: ["pipe", "pipe", "ignore"],
      detached: true,
      windowsHide: true,
    });
    // Either failure closes the reply stream, which `ask` notices.
    this.#child.on("error", () => this.#child.stdout.destroy());
    this.#child.stdin.on("error", () => {});
    this.#replies = createInterface({ input: this.#child.stdout })[Symbol.asyncIterator]();
  }

  /** Undefined if the process has ended. */
  async ask(request: OpenRequest): Promise<OpenReply | undefined> {
    this.#child.stdin.write(`${JSON.stringify(request)}\n`);
    const { done, value } = await this.#replies.next();
    return done ? undefined : JSON.parse(value);
  }

  /** Lets this process exit. The console stays for as long as its page is open. */
  release(): void {
    this.#child.stdin.end();
    this.#child.stdout.destroy();
    this.#child.unref();
  }
}
