/** Many clients at once, half of them old and half new. Run it for the full figures: `deno task load`. */
import assert from "node:assert/strict";
import { Workspace } from "../../support/workspace.ts";
import { HttpServer } from "./server.ts";

const CONTENT = "A line of an ordinary file, of some fifty letters.\n".repeat(100);
const SDKS = ["v1", "v2"] as const;

function percentile(times: number[], share: number) {
  return times.toSorted((a, b) => a - b)[Math.floor(times.length * share)].toFixed(2);
}

/** Nine calls in ten read a 5 KB file. The tenth is a write that the client approves, and then reads back. */
async function work(ws, agent, name: string, turn: number) {
  if (turn % 10 !== 1) {
    assert.ok((await agent.ok("fs_read", { path: ws.path("shared.txt") })).includes(CONTENT.trim()));
    return;
  }
  const content = `${name} wrote ${turn}.`;
  await agent.ok("fs_write", { path: ws.path(name), content });
  assert.equal(ws.read(name), content);
}

/** Each client keeps calling while `goOn(turn)` holds. Any error at all rejects. */
export async function load(clients: number, goOn: (turn: number) => boolean) {
  await using ws = new Workspace({ files: { "shared.txt": CONTENT } });
  await using server = await HttpServer.start(ws);
  const times: number[] = [];
  await Promise.all(Array.from({ length: clients }, async (_, i) => {
    const agent = await server.connect({ sdk: SDKS[i % 2], approve: "once" });
    for (let turn = 0; goOn(turn); turn++) {
      const start = performance.now();
      await work(ws, agent, `client${i}`, turn);
      times.push(performance.now() - start);
    }
  }));
  assert.match(server.stderr, /^Serving MCP at [^\n]*\n$/);
  return times;
}

async function printLatency() {
  await using ws = new Workspace({ files: { "shared.txt": CONTENT } });
  await using server = await HttpServer.start(ws);
  for (const sdk of SDKS) {
    for (
      const [transport, agent] of [["HTTP", await server.connect({ sdk })], [
        "stdio",
        await ws.connect({ sdk }),
      ]]
    ) {
      const times = [];
      for (let call = 0; call < 3000; call++) {
        const start = performance.now();
        await work(ws, agent, "", 0);
        times.push(performance.now() - start);
      }
      console.log(
        `One ${sdk} client on ${transport}, fs_read of 5 KB: median ${percentile(times.slice(1000), 0.5)} ms`,
      );
    }
  }
}

if (import.meta.main) {
  const seconds = Number(Deno.args[0] ?? 60);
  await printLatency();
  const end = Date.now() + seconds * 1000;
  const times = await load(50, (turn) => turn === 0 || Date.now() < end);
  console.log(
    `50 clients for ${seconds} s: ${times.length} calls, no error; ` +
      `median ${percentile(times, 0.5)} ms, 99th percentile ${percentile(times, 0.99)} ms`,
  );
}
