import assert from "node:assert/strict";
import { Workspace } from "../support/workspace.ts";

Deno.test("a bad message is answered with an error, and the server goes on until its client leaves", async () => {
  await using ws = new Workspace({ files: { a: "fine" } });
  const server = ws.speak();
  const write = (content) =>
    server.request("tools/call", { name: "fs_write", arguments: { path: ws.path("b"), content } });

  assert.equal((await server.exchange("{not json")).error.code, -32700);
  assert.equal((await server.exchange("\r\n[]")).error.code, -32600);
  const oversized = await write("x".repeat(50 * 2 ** 20));
  assert.deepEqual([oversized.id, /larger than 48/.test(oversized.error.message)], [1, true]);
  const deep = await server.exchange(
    `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":${"[".repeat(1e5)}${"]".repeat(1e5)}}`,
  );
  assert.deepEqual([deep.id, /nested/.test(deep.error.message)], [7, true]);

  const { result } = await server.request("tools/call", {
    name: "fs_read",
    arguments: { path: ws.path("a") },
  });
  assert.equal(result.content[0].text, "fine");
  assert.equal((await server.close()).code, 0);
});

Deno.test("each older protocol revision is served as itself", async () => {
  await using ws = new Workspace();
  for (const protocolVersion of ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]) {
    const params = {
      protocolVersion,
      capabilities: { roots: {} },
      clientInfo: { name: "old", version: "1" },
    };
    const { result } = await ws.speak().exchange(
      JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params }),
    );
    assert.deepEqual([result.protocolVersion, result.serverInfo.name], [protocolVersion, "personal-mcp"]);
  }
});

Deno.test("requests that are piped in are answered before the server exits", async () => {
  await using ws = new Workspace();
  const params = {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "script", version: "1" },
  };
  const requests = [{ id: 1, method: "initialize", params }, { id: 2, method: "tools/list" }];
  const input = requests.map((request) => JSON.stringify({ jsonrpc: "2.0", ...request })).join("\n");
  const { code, stdout } = await ws.cli([], { input });
  assert.deepEqual([code, stdout.trim().split("\n").map((line) => JSON.parse(line).id)], [0, [1, 2]]);
});
