import assert from "node:assert/strict";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Agent } from "../support/agent.ts";

/** Connects to any command line as the person of `ws`, who approves everything. */
export async function connectTo(ws, [command, ...args], env = {}) {
  const transport = new StdioClientTransport({ command, args, env: ws.env(env), cwd: ws.base });
  const agent = await Agent.connect(transport, { approve: "once" });
  return Object.assign(agent, { [Symbol.asyncDispose]: () => agent.close() });
}

export async function readAndWrite(ws, agent) {
  assert.match(
    await agent.ok("fs_read", { path: ws.write("given.txt", "from the person") }),
    /from the person/,
  );
  const [path, asked] = [ws.path(`${crypto.randomUUID()}.txt`), agent.prompts.length];
  await agent.ok("fs_write", { path, content: "from the agent" });
  assert.deepEqual([Deno.readTextFileSync(path), agent.prompts.length], ["from the agent", asked + 1]);
}
