import assert from "node:assert/strict";
import { join } from "node:path";
import { eventually, posixTest, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { locationsOf, snapshotOf, sql, startServer } from "./support.ts";

testWith(["bwrap"], "an entry that fails in the middle of a batch, after the last plan", async (t) => {
  await using ws = new Workspace({ files: { "a": "a", "b": "b", "c": "c", "shut/keep": "" } });
  await using agent = await startServer(ws, { mounts: [] });
  await agent.ok("fs_write", { path: ws.path("first"), content: "" });
  const before = snapshotOf(ws.root);
  const spent = () => sql(ws, "SELECT 1 FROM tickets WHERE spent").length;

  /** Holding the lock keeps the server waiting between its last plan and its first write. */
  async function withFolderShut(call) {
    using lock = Deno.createSync(join(locationsOf(ws).history, "lock"));
    lock.lockSync(true);
    const [earlier, result] = [spent(), call()];
    await eventually(() => spent() > earlier);
    const { mode } = Deno.statSync(ws.path("shut"));
    Deno.chmodSync(ws.path("shut"), 0o500);
    lock.unlockSync();
    return await result.finally(() => Deno.chmodSync(ws.path("shut"), mode));
  }

  await t.step("is the only one that fs_write_batch leaves out", async () => {
    const names = ["a", "new/x", "b", "shut/x", "c", "shut/deep/y", "z"];
    const writes = names.map((name) => ({ path: ws.path(name), content: "written" }));
    const text = await withFolderShut(() => agent.ok("fs_write_batch", { writes }));
    assert.match(text, /^5\/7 files/);
    assert.deepEqual(text.match(/(?<=^FAILED )\S+(?=:)/gm), [ws.path("shut/x"), ws.path("shut/deep/y")]);
    const written = names.filter((name) => ws.exists(name) && ws.read(name) === "written");
    assert.deepEqual(written, ["a", "new/x", "b", "c", "z"]);
    await agent.ok("history_undo");
    assert.deepEqual(snapshotOf(ws.root), before);
  });

  await t.step("makes fs_batch take back the others", async () => {
    const operations = [["copy", "a", "a2"], ["move", "b", "b2"], ["move", "c", "shut/c"], [
      "copy",
      "a",
      "a3",
    ]]
      .map(([action, from, to]) => ({ action, source: ws.path(from), destination: ws.path(to) }));
    await withFolderShut(() => agent.fails("fs_batch", { operations }, /shut\/c/));
    assert.deepEqual(snapshotOf(ws.root), before);
  });
});

posixTest("a batch that names one file by two hard links", async (t) => {
  await using ws = new Workspace({ files: { "a": "aaaa", "c": "aaaa" } });
  Deno.linkSync(ws.path("a"), ws.path("b"));
  Deno.linkSync(ws.path("c"), ws.path("d"));
  const agent = await ws.connect({ approve: "once" });
  const write = async (files) => {
    const writes = Object.entries(files).map(([name, content]) => ({ path: ws.path(name), content }));
    return (await agent.call("fs_write_batch", { writes })).text;
  };
  const contents = () => ["a", "c"].map((name) => ws.read(name));

  await t.step("keeps the first of two contents, and does not take it for a torn write", async () => {
    const text = await write({ a: "baaa", c: "baaa", b: "bbaa", d: "bbaa" });
    assert.deepEqual(text.match(/(?<=^FAILED )\S+(?=:)/gm), [ws.path("b"), ws.path("d")]);
    assert.deepEqual(contents(), ["baaa", "baaa"]);
    await agent.ok("history_undo");
    assert.deepEqual(contents(), ["aaaa", "aaaa"]);
  });

  await t.step("can be undone if both get the same content, together or apart", async () => {
    for (const between of ["x", "new/x"]) {
      assert.match(await write({ a: "same", [between]: "", b: "same" }), /^3\/3/);
      await agent.ok("history_undo");
      assert.deepEqual(contents(), ["aaaa", "aaaa"]);
    }
  });
});
