import assert from "node:assert/strict";
import { sql } from "../changes/support.ts";
import { eventually } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";

Deno.test("an older client's calls ask, report progress and can be cancelled", async () => {
  await using ws = new Workspace({ files: { "a.txt": "old" } });
  const agent = await ws.connect({ sdk: "v1", approve: "once" });
  await agent.ok("fs_edit", { path: ws.path("a.txt"), old_str: "old", new_str: "new" });
  assert.equal(agent.prompts.length, 1);

  const huge = ws.write("zeros", "");
  Deno.truncateSync(huge, 2 ** 31);
  const stop = new AbortController();
  await assert.rejects(agent.call("fs_compress", { paths: [huge], output_path: ws.path("huge.zip") }, {
    signal: stop.signal,
    onprogress: ({ message }) => /Compressing/.test(message) && stop.abort(),
  }));
  await eventually(() => sql(ws, "SELECT * FROM audit WHERE outcome = 'cancelled'").length === 1);
  assert.ok(!ws.exists("huge.zip"));

  assert.equal(await agent.ok("fs_read", { path: ws.path("a.txt") }), "new");
  await agent.close();
  await eventually(() => sql(ws, "SELECT * FROM audit WHERE tool = 'fs_read'").length === 1);
});

Deno.test("an older client's odd calls get the protocol's errors", async () => {
  await using ws = new Workspace({ files: { "a.txt": "text" } });
  const wire = ws.speak();
  const send = (message) => wire.exchange(JSON.stringify({ jsonrpc: "2.0", id: 1, ...message }));
  const clientInfo = { name: "old", version: "1" };
  await send({
    method: "initialize",
    params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo },
  });
  const method = "tools/call";
  const params = { name: "fs_read", arguments: { path: ws.path("a.txt") } };
  const result = { content: [{ type: "text", text: "text" }] };
  for (const more of [{}, { _meta: { progressToken: "p", "host/id": 1 } }, { unknown: 1 }]) {
    assert.deepEqual(await send({ method, id: "x", params: { ...params, ...more } }), {
      jsonrpc: "2.0",
      id: "x",
      result,
    });
  }
  for (
    const [odd, code] of [
      [{ params: { ...params, name: 5 } }, -32602],
      [{ params: { ...params, arguments: [] } }, -32602],
      [{ params: { ...params, _meta: { progressToken: {} } } }, -32600],
      [{ params: { ...params, _meta: { progressToken: null } } }, -32600],
      [{ params, id: 1.5 }, -32600],
      [{ params, jsonrpc: "1.0" }, -32600],
      [{ params, result: {} }, -32600],
    ]
  ) assert.equal((await send({ method, ...odd })).error?.code, code, JSON.stringify(odd));
});
