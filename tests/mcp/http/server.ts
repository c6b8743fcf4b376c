import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Agent, type AgentOptions } from "../../support/agent.ts";
import { eventually } from "../../support/programs.ts";
import type { Workspace } from "../../support/workspace.ts";

/** A long-running `personal-mcp ARGS`, with what it has printed so far. */
export class Running {
  stdout = "";
  stderr = "";
  code: number | undefined;
  child;
  ended;

  constructor(ws: Workspace, args: string[], options: Deno.CommandOptions = {}) {
    this.child = ws.spawn(args, { stdin: "null", ...options });
    const collect = async (name: "stdout" | "stderr") => {
      for await (const text of this.child[name].pipeThrough(new TextDecoderStream())) this[name] += text;
    };
    this.ended = Promise.all([this.child.status, collect("stdout"), collect("stderr")])
      .then(([{ code }]) => this.code = code);
  }

  async printed(pattern: RegExp) {
    const find = () => pattern.exec(this.stdout + this.stderr)?.[0];
    await eventually(() => find() || this.code !== undefined);
    const found = find();
    if (found === undefined) throw new Error(`It ended without printing ${pattern}: ${this.stderr}`);
    return found;
  }

  async [Symbol.asyncDispose]() {
    if (this.code === undefined) this.child.kill("SIGTERM");
    await this.ended;
  }
}

export interface ClientOptions extends AgentOptions {
  headers?: Record<string, string>;
  fetch?: typeof fetch;
}

export async function connectTo(url: string, { headers, fetch, ...options }: ClientOptions = {}) {
  const Transport = options.sdk === "v1"
    ? (await import("@modelcontextprotocol/sdk/client/streamableHttp.js")).StreamableHTTPClientTransport
    : StreamableHTTPClientTransport;
  return await Agent.connect(new Transport(new URL(url), { requestInit: { headers }, fetch }), options);
}

/** `personal-mcp serve --http` on a free port. Use it with `await using`. */
export class HttpServer extends Running {
  origin = "";
  key = "";
  #agents: Agent[] = [];

  static async start(ws: Workspace, args: string[] = [], options: Deno.CommandOptions = {}) {
    const server = new HttpServer(ws, ["serve", "--http", "--port", "0", ...args], options);
    server.origin = await server.printed(/http:\/\/127\.0\.0\.1:\d+(?=\/mcp)/);
    server.key = JSON.parse(ws.read("../.personal-mcp/secrets.json"))["http:key"];
    return server;
  }

  get url() {
    return `${this.origin}/mcp/${this.key}`;
  }

  async connect({ url = this.url, ...options }: ClientOptions & { url?: string } = {}) {
    const agent = await connectTo(url, options);
    this.#agents.push(agent);
    return agent;
  }

  override async [Symbol.asyncDispose]() {
    await Promise.all(this.#agents.map((agent) => agent.close()));
    await super[Symbol.asyncDispose]();
  }
}

export const JSON_RPC_HEADERS = {
  "content-type": "application/json",
  accept: "application/json, text/event-stream",
};

export const INITIALIZE = {
  jsonrpc: "2.0",
  id: 1,
  method: "initialize",
  params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "tests", version: "1" } },
};

/** One request with exactly these headers. `fetch` would not let a test set Host. */
export async function send(
  url: string,
  { method = "POST", headers = {}, body = INITIALIZE as unknown } = {},
) {
  const { request } = await import("node:http");
  return await new Promise((resolve, reject) => {
    const options = { method, agent: false, headers: { ...JSON_RPC_HEADERS, ...headers } };
    request(url, options, async (response) => {
      const text = (await Array.fromAsync(response.setEncoding("utf8"))).join("");
      resolve({ status: response.statusCode, headers: response.headers, text });
    }).on("error", reject).end(
      method !== "POST" ? undefined : typeof body === "string" ? body : JSON.stringify(body),
    );
  });
}
