import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { DatabaseSync } from "node:sqlite";
import { eventually } from "../support/programs.ts";
import { TOKEN } from "../support/secrets.ts";
import { Workspace } from "../support/workspace.ts";

function auditOf(ws) {
  using database = new DatabaseSync(ws.path("../.personal-mcp/data/store.db"), { readOnly: true });
  return database.prepare("SELECT * FROM audit ORDER BY id").all();
}

Deno.test("the pipeline", async (t) => {
  await using ws = new Workspace({ files: { "a.txt": "1\n2\n", "docs/b.txt": "b", "../shared/c.txt": "c" } });
  ws.configure({
    security: { max_output_bytes: 4000, paths_readonly: [ws.path("docs"), ws.path("../shared")] },
  });
  const agent = await ws.connect({ approve: "once" });
  const path = ws.path("a.txt");

  await t.step("arguments sent as JSON strings are read by the schema", async () => {
    assert.equal(await agent.ok("fs_read", { path, head: "1", tail: null }), "1\n");
    const edits = JSON.stringify([{ old_str: "1", new_str: "[3]" }]);
    assert.match(await agent.ok("fs_edit_advanced", { path, edits, dry_run: "True" }), /^Dry run[^]*\+\[3\]/);
  });

  await t.step("bad arguments say what is valid", async () => {
    await agent.fails(
      "fs_edit",
      { path, old_string: "1" },
      /old_string is not an argument \(valid: path, old_str,.*old_str is required/,
    );
    await agent.fails("fs_read", { path, head: -1 }, /head must be at least 0/);
    await agent.fails("fs_nothing", {}, /no tool fs_nothing/);
  });

  await t.step("output is capped, and output_more returns all the rest", async () => {
    const content = "ñandú\n".repeat(3000);
    const long = ws.write("long.txt", content);
    let [page, text] = [await agent.ok("fs_read_multi", { paths: [long] }), ""];
    for (let cut; (cut = /\n\[Output cut here.*id="(\w+)"\)\.\]$/.exec(page));) {
      assert.ok(Buffer.byteLength(page) <= 4000);
      text += page.slice(0, cut.index);
      page = await agent.ok("output_more", { id: cut[1] });
    }
    assert.equal(text + page, `--- ${long} ---\n${content}`);
  });

  await t.step("a read-only folder can be read, and not changed, moved or removed", async () => {
    assert.equal(await agent.ok("fs_read", { path: ws.path("../shared/c.txt") }), "c");
    await agent.fails("fs_write", { path: ws.path("docs/b.txt"), content: "x" }, /paths_readonly/);
    await agent.fails(
      "fs_move",
      { source: ws.path("../shared/c.txt"), destination: ws.path("c") },
      /paths_readonly/,
    );
    await agent.fails("fs_delete_directory", { path: ws.path("docs") }, /paths_readonly/);
  });

  await t.step("every exit is audited truly, without secrets or contents", async () => {
    await agent.fails("fs_read", { path: ws.path("missing") }, /does not exist/);
    const earlier = auditOf(ws).length;
    await agent.ok("fs_write", { path, content: "confidential" });
    await agent.fails("fs_read", { path: ws.path(TOKEN) }, /does not exist/);
    await agent.fails("fs_read", { path: ws.path(".env") }, /Access denied/);
    await agent.fails("fs_write", { path, contents: "confidential" }, /not an argument/);
    await agent.fails("fs_edit", { path, old_str: "confidentiel", new_str: "x" }, /nearest match/);
    const rows = auditOf(ws).slice(earlier);
    assert.deepEqual(rows.map(({ outcome }) => outcome), [
      "pending",
      "ok",
      "input",
      "refused",
      "input",
      "input",
    ]);
    assert.equal(rows[1].approval, "once by client");
    assert.doesNotMatch(
      JSON.stringify(rows) + ws.read("../.personal-mcp/data/server.log"),
      /confidenti|ghp_/,
    );
  });

  await t.step("a read's row follows its answer unasked, and keeps its place in the order", async () => {
    const earlier = auditOf(ws).length;
    const tools = () => auditOf(ws).slice(earlier).map(({ tool }) => tool);
    await agent.ok("fs_read", { path });
    await eventually(() => tools().length === 1);
    await agent.ok("fs_info", { path });
    await agent.ok("journal_add", { content: "a note" });
    assert.deepEqual(tools().slice(0, 3), ["fs_read", "fs_info", "journal_add"]);
    await agent.ok("fs_list", { path: ws.root });
    assert.match(await agent.ok("mcp_audit_log", { n: 1 }), /fs_list/);
  });

  await t.step("a long call reports progress, and stops when cancelled", async () => {
    const huge = ws.write("huge/zeros", "");
    Deno.truncateSync(huge, 2 ** 31);
    const stop = new AbortController();
    const args = { paths: [huge], output_path: ws.path("huge.zip") };
    await assert.rejects(
      agent.call("fs_compress", args, {
        signal: stop.signal,
        onprogress: ({ message }) => /Compressing/.test(message) && stop.abort(),
      }),
    );
    await eventually(() => auditOf(ws).at(-1).outcome === "cancelled");
    assert.ok(!ws.exists("huge.zip"));
    assert.equal(await agent.ok("fs_read", { path }), "confidential");
  });
});

Deno.test("each kind of effect has its own rate limit, and asking does not count twice", async () => {
  await using ws = new Workspace({
    files: { a: "a" },
    config: { security: { rate_limit_commands_per_minute: 2 } },
  });
  const agent = await ws.connect({ approve: "once" });
  const path = ws.path("a");
  for (const [tool, args] of [["fs_read", { path }], ["fs_write", { path, content: "b", append: true }]]) {
    await agent.ok(tool, args);
    await agent.ok(tool, args);
    await agent.fails(tool, args, /^Rate limit exceeded.*Try again in \d+ s/);
  }
  assert.equal(ws.read("a"), "abb");
});
