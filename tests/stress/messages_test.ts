import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { MAX_MESSAGE_BYTES } from "../../src/mcp/message_limits.ts";
import { Workspace } from "../support/workspace.ts";

Deno.test("a bad message is refused, and the server goes on", async (t) => {
  await using ws = new Workspace({ files: { a: "still here" } });
  const server = ws.spawn([], { stderr: "null" });
  const input = server.stdin.getWriter();
  const replies = createInterface({ input: Readable.fromWeb(server.stdout) })[Symbol.asyncIterator]();
  const exchange = async (message) => {
    await input.write(new Uint8Array(await new Blob([message, "\n"]).arrayBuffer()));
    return JSON.parse((await replies.next()).value);
  };
  const request = (method, params) => `{"jsonrpc":"2.0","id":7,"method":"${method}","params":${params}}`;
  const reading = (path) => request("tools/call", `{"name":"fs_read","arguments":{"path":${path}}}`);
  const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "t", version: "1" } };
  await exchange(request("initialize", JSON.stringify(hello)));

  const bad = {
    oversized: [reading(`"${"x".repeat(MAX_MESSAGE_BYTES)}"`), /larger than/],
    "deeply nested": [reading("[".repeat(200_000) + "]".repeat(200_000)), /nested/],
    "cut short": [reading('"a'), /not JSON/],
    "not UTF-8": [new Uint8Array([0x7b, 0xff, 0xfe, 0x7d]), /not JSON/],
    "not an object": ["42", /not a JSON-RPC/],
    "an unknown method": [request("no/such", "{}"), /not found/i],
    "parameters of the wrong type": [request("tools/call", '{"name":5}'), /name/],
  };
  for (const [name, [message, pattern]] of Object.entries(bad)) {
    await t.step(name, async () => {
      assert.match((await exchange(message)).error.message, pattern);
      const { result } = await exchange(reading(JSON.stringify(ws.path("a"))));
      assert.match(result.content[0].text, /still here/);
    });
  }
  await input.close();
  assert.equal((await server.status).code, 0);
});
