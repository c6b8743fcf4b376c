/** A server of this same build, as a child process with a scratch folder and state of its own. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { Failure } from "../../base/failure.ts";
import { selfLaunch, VERSION } from "../../platform/self.ts";

const REPLY_MS = 60_000;
const KEPT_ERROR_CHARACTERS = 1000;

interface Message {
  readonly id?: number | string;
  readonly method?: string;
  readonly result?: { readonly content?: { readonly text?: string }[]; readonly isError?: boolean };
  readonly error?: { readonly message: string };
}

/** It speaks the few messages itself, because the SDK's client would grow the code that every start loads. */
export class ScratchServer {
  /** How many forms it has approved. */
  approvals = 0;
  readonly #child;
  readonly #closed: Promise<unknown>;
  readonly #lines: AsyncIterator<string>;
  #errors = "";
  #id = 0;

  /** `state` holds its config.json. */
  constructor(state: string, cwd: string) {
    const { command, args } = selfLaunch();
    const inherited = Object.entries(Deno.env.toObject())
      .filter(([name]) => !/^(PERSONAL_MCP_(?!GIT_BASH)|PORTAL_|ZUAR_)/.test(name));
    const env = { ...Object.fromEntries(inherited), PERSONAL_MCP_HOME: state };
    this.#child = spawn(command, args, { env, cwd, windowsHide: true });
    this.#closed = once(this.#child, "close").catch((error) => this.#errors += error);
    this.#child.stdin.on("error", () => {});
    this.#child.stderr.on(
      "data",
      (chunk) => this.#errors = (this.#errors + chunk).slice(-KEPT_ERROR_CHARACTERS),
    );
    this.#lines = createInterface({ input: this.#child.stdout })[Symbol.asyncIterator]();
  }

  async initialize(): Promise<void> {
    await this.#request("initialize", {
      protocolVersion: "2025-11-25",
      capabilities: { elicitation: { form: {} } },
      clientInfo: { name: "self-test", version: VERSION },
    });
    this.#send({ method: "notifications/initialized" });
  }

  /** The text of a tool's result, and whether that is an error. */
  async call(name: string, args: object): Promise<{ text: string; failed: boolean }> {
    const result = await this.#request("tools/call", { name, arguments: args });
    return { text: result?.content?.[0]?.text ?? "", failed: result?.isError === true };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#child.stdin.end();
    await this.#killedIfLate(this.#closed);
  }

  async #request(method: string, params: object): Promise<Message["result"]> {
    this.#send({ id: ++this.#id, method, params });
    for (;;) {
      const { done, value } = await this.#killedIfLate(this.#lines.next());
      if (done) throw new Failure("system", `The server ended or did not answer. ${this.#errors}`);
      const message: Message = JSON.parse(value);
      if (message.method === "elicitation/create") {
        this.approvals++;
        this.#send({ id: message.id, result: { action: "accept", content: { decision: "once" } } });
      } else if (message.method === undefined) {
        if (message.error) throw new Failure("system", message.error.message);
        return message.result;
      }
    }
  }

  #send(message: object): void {
    this.#child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  #killedIfLate<T>(awaited: Promise<T>): Promise<T> {
    const timer = setTimeout(() => this.#child.kill("SIGKILL"), REPLY_MS);
    return awaited.finally(() => clearTimeout(timer));
  }
}
