/** The three ways in which a call reaches the gate. The person allows all that is asked. */
import assert from "node:assert/strict";
import { Tickets } from "../../src/approval/tickets.ts";
import { openStore } from "../console/visitor.ts";
import { HttpServer } from "../mcp/http/server.ts";
import type { Agent } from "../support/agent.ts";
import type { Workspace } from "../support/workspace.ts";

export interface Route extends AsyncDisposable {
  /** The server's, if one stays running. */
  readonly pid?: number;
  /** The text of a call that must succeed. */
  call(tool: string, args: object): Promise<string>;
}

const PATIENT = { timeout: 300_000 };

function through(agent: Agent, pid: number, close: () => Promise<void>): Route {
  agent.approve = () => agent.field.enum.includes("session") ? "session" : "once";
  return { pid, call: (tool, args) => agent.ok(tool, args, PATIENT), [Symbol.asyncDispose]: close };
}

/** Runs a subcommand. One that needs approval is run a second time, as after `personal-mcp approve`. */
export async function subcommand(ws: Workspace, args: string[], options = {}) {
  let { code, stdout, stderr } = await ws.cli(args, options);
  if (code !== 0 && stdout.includes('"permission_required"')) {
    using store = openStore(ws);
    const tickets = new Tickets(store);
    for (const { id } of tickets.pending()) tickets.decide(id, "once", "terminal");
    ({ code, stdout, stderr } = await ws.cli(args, options));
  }
  assert.equal(code, 0, `${args.slice(0, 2).join(" ")} failed: ${stdout}${stderr}`);
  return stdout + stderr;
}

export const ROUTES: Record<string, (ws: Workspace, env: object) => Route | Promise<Route>> = {
  async stdio(ws, env) {
    const agent = await ws.connect({ approve: "once", env });
    return through(agent, agent.client.transport.pid, () => agent.close());
  },
  async http(ws, env) {
    const server = await HttpServer.start(ws, [], { env });
    const agent = await server.connect({ approve: "once" });
    return through(agent, server.child.pid, () => server[Symbol.asyncDispose]());
  },
  cli: (ws, env) => ({
    call: (tool, args) => subcommand(ws, ["call", tool, "-"], { input: JSON.stringify(args), env }),
    async [Symbol.asyncDispose]() {},
  }),
};
