/** A `ProxyCommand`, whose input and output carry the connection. */
import { spawn } from "node:child_process";
import { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { OS } from "../../platform/host.ts";
import { proxyShellLine } from "../../platform/openssh.ts";
import type { Environment } from "../../platform/programs.ts";

const ERROR_CHARS = 1000;
/** The end of its output can arrive before the text that explains it. */
const LAST_WORDS_MS = 500;

export class ProxyCommand {
  readonly stream: Duplex;
  readonly #ended: Promise<unknown>;
  #errors = "";

  constructor(command: string, env: Environment, onEnd: (reason: string) => void) {
    const child = spawn(proxyShellLine(command, OS), { shell: OS === "windows" || env.SHELL || true, env });
    const fail = ({ message }: Error) => onEnd(`its ProxyCommand failed: ${message}`);
    child.on("error", fail).on("exit", (code) => onEnd(`its ProxyCommand ended with ${code}`));
    child.stderr.setEncoding("utf8").on("data", (text) => {
      this.#errors = (this.#errors + text).slice(-ERROR_CHARS);
    });
    this.#ended = new Promise((resolve) => child.stderr.on("close", resolve));
    // The types allow only a pair of web streams here, but Node takes its own too.
    this.stream = Duplex.from({ readable: child.stdout, writable: child.stdin } as never)
      .on("close", () => child.kill()).on("error", fail);
  }

  /** The end of what it wrote to standard error. */
  async errorText(): Promise<string> {
    await Promise.race([this.#ended, sleep(LAST_WORDS_MS)]);
    return this.#errors.trim();
  }
}
