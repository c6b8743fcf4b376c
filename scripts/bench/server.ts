/** The thinnest MCP client that works, so that every server is timed through the same few lines. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { Launch } from "../../src/platform/self.ts";
import { run } from "../ship/project.ts";

interface Message {
  readonly id?: number;
  readonly method?: string;
  readonly params?: { message: string; requestedSchema: { properties: { decision: { enum: string[] } } } };
  readonly result?: unknown;
  readonly error?: { message: string };
}

export class Server {
  readonly #child;
  readonly #pending = new Map<number, PromiseWithResolvers<unknown>>();
  readonly #exited: Promise<unknown>;
  #lastId = 0;
  /** The message of each prompt. */
  readonly asked: string[] = [];
  /** What it said about itself as it started. */
  introduction: { instructions: string; tools: Record<string, unknown>[] } = { instructions: "", tools: [] };

  private constructor({ command, args }: Launch, env: Record<string, string>) {
    this.#child = spawn(command, args, { env, stdio: ["pipe", "pipe", "ignore"] });
    createInterface(this.#child.stdout).on("line", (line) => this.#receive(JSON.parse(line)));
    this.#exited = once(this.#child, "exit").then(() => {
      for (const { reject } of this.#pending.values()) reject(new Error(`${command} ended.`));
    });
  }

  /** Resolves once the server has listed its tools. */
  static async start(launch: Launch, env: Record<string, string>): Promise<Server> {
    const server = new Server(launch, env);
    const { instructions = "" } = await server.#request("initialize", {
      protocolVersion: "2025-06-18",
      capabilities: { elicitation: {} },
      clientInfo: { name: "bench", version: "1" },
    }) as { instructions?: string };
    server.#send({ method: "notifications/initialized" });
    const { tools = [] } = await server.#request("tools/list", {}) as { tools?: Record<string, unknown>[] };
    server.introduction = { instructions, tools };
    return server;
  }

  get prompts(): number {
    return this.asked.length;
  }

  async attempt(name: string, args: Record<string, unknown>): Promise<{ text: string; isError: boolean }> {
    const { content, isError = false } = await this.#request("tools/call", { name, arguments: args }) as {
      content: { text?: string }[];
      isError?: boolean;
    };
    return { text: content.map((part) => part.text ?? "").join("\n"), isError };
  }

  async call(name: string, args: Record<string, unknown>): Promise<string> {
    const { text, isError } = await this.attempt(name, args);
    if (isError) throw new Error(`${name} failed: ${text}`);
    return text;
  }

  /** Resident memory, in MB. */
  async memory(): Promise<number> {
    return Number(await run("ps", ["-o", "rss=", "-p", String(this.#child.pid)])) / 1024;
  }

  /** Waits until the server has stopped working in the background. */
  async idle(): Promise<void> {
    const ticks = () =>
      Deno.readTextFileSync(`/proc/${this.#child.pid}/stat`).split(" ").slice(13, 15).join();
    let before;
    do {
      before = ticks();
      await sleep(200);
    } while (before !== ticks());
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#child.kill();
    await this.#exited;
  }

  #request(method: string, params: unknown): Promise<unknown> {
    const pending = Promise.withResolvers<unknown>();
    this.#pending.set(++this.#lastId, pending);
    this.#send({ id: this.#lastId, method, params });
    return pending.promise;
  }

  #send(message: object): void {
    this.#child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  #receive({ id, method, params, result, error }: Message): void {
    if (id === undefined) return;
    if (method === "elicitation/create") {
      this.asked.push(params?.message ?? "");
      const decision = params?.requestedSchema.properties.decision.enum.includes("session")
        ? "session"
        : "once";
      return this.#send({ id, result: { action: "accept", content: { decision } } });
    }
    if (method !== undefined) return this.#send({ id, error: { code: -32601, message: "Not supported" } });
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    if (error) pending?.reject(new Error(error.message));
    else pending?.resolve(result);
  }
}
