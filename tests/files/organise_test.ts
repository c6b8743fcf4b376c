import assert from "node:assert/strict";
import { treeOf } from "../support/tree.ts";
import { Workspace } from "../support/workspace.ts";

Deno.test("batches, moves, deletes and snapshots", async (t) => {
  await using ws = new Workspace();
  const agent = await ws.connect({ approve: "once" });

  await t.step("a batch takes one approval, merges repeats and reports each file", async () => {
    const [a, b] = [ws.path("batch/a"), ws.path("batch/b")];
    const writes = [{ path: a, content: "1" }, { path: a, content: "1" }, { path: b, content: "2" }];
    assert.match(await agent.ok("fs_write_batch", { writes }), /^2\/2 files written\n\[change \w+\]$/);
    assert.equal(agent.prompts.length, 1);
    const edits = [a, b, ws.path("batch/c")].map((path) => ({ path, old_str: "1", new_str: "3" }));
    assert.match(
      await agent.ok("fs_edit_batch", { edits }),
      /^1\/3 files edited[^]*not found[^]*does not exist/,
    );
    assert.deepEqual(treeOf(ws.path("batch")), { a: "3", b: "2" });
    assert.match(
      await agent.ok("fs_delete_batch", { paths: [a, a, ws.path("batch"), ws.path("batch/c")] }),
      /^1\/3 files deleted/,
    );
    assert.deepEqual(treeOf(ws.path("batch")), { b: "2" });
  });

  await t.step("a large batch is taken whole, and its result counts by folder", async () => {
    const operations = Array.from({ length: 120 }, (_, i) => ({
      action: "move",
      source: ws.write(`pile/${i}`, ""),
      destination: ws.path("tidy", i % 3 ? "docs" : "photos", `${i}`),
    }));
    const moved = await agent.ok("fs_batch", { operations });
    assert.match(moved, /^120\/120 operations done\n80 in .*docs\n40 in .*photos$/m);
    const deleted = await agent.ok("fs_delete_batch", {
      paths: operations.flatMap((one) => [one.destination, one.source]),
    });
    assert.match(deleted, /^120\/240 files deleted\n80 in .*docs\n[^]*and 90 more/);
  });

  await t.step("two different changes to one file, however spelled, refuse the batch", async () => {
    const writes = [{ path: ws.path("x"), content: "1" }, { path: "~/project/./x", content: "2" }];
    await agent.fails("fs_write_batch", { writes }, /conflicting/);
    assert.ok(!ws.exists("x"));
  });

  await t.step("nothing is overwritten by a move or a copy, and a batch is all or nothing", async () => {
    const [a, b] = [ws.write("move/a", "a"), ws.write("move/b", "b")];
    await agent.fails("fs_move", { source: a, destination: b }, /exists/);
    const operations = [{ action: "rename", source: a, destination: "c" }, {
      action: "copy",
      source: b,
      destination: ws.path("move/c"),
    }];
    await agent.fails("fs_batch", { operations }, /exists/);
    assert.deepEqual(treeOf(ws.path("move")), { a: "a", b: "b" });
    await agent.ok("fs_batch", { operations: operations.slice(0, 1) });
    assert.deepEqual(treeOf(ws.path("move")), { c: "a", b: "b" });
    await agent.fails(
      "fs_batch",
      { operations: [{ action: "rename", source: b, destination: "" }] },
      /exists|empty/,
    );
  });

  await t.step("a hidden file is not deleted, moved or copied along with its folder", async () => {
    ws.write("app/.env", "SECRET=1");
    ws.write("app/main.ts", "code");
    const [source, destination] = [ws.path("app"), ws.path("app2")];
    await agent.fails("fs_delete_directory", { path: source }, /Access denied|hidden|denied/);
    await agent.fails("fs_move", { source, destination }, /Access denied|hidden|denied/);
    assert.match(
      await agent.ok("fs_batch", { operations: [{ action: "copy", source, destination }] }),
      /skipped 1 denied/,
    );
    assert.deepEqual(treeOf(destination), { "main.ts": "code" });
    await agent.fails("fs_delete", { path: destination }, /fs_delete_directory/);
    await agent.fails("fs_delete_directory", { path: ws.root }, /Access denied/);
  });

  await t.step("fs_diff compares two files, a backup, or a snapshot", async () => {
    const path_a = ws.write("snap/same-size.txt", "one\n");
    ws.write("snap/gone.txt", "x");
    ws.write("snap/kept.txt", "x");
    await agent.fails("fs_diff", { path_a }, /no snapshot or .bak/);
    const snapshot =
      /Snapshot saved: (\S+)/.exec(await agent.ok("fs_snapshot", { path: ws.path("snap") }))[1];
    assert.match(await agent.ok("fs_diff", { path_a: ws.path("snap") }), /^\(identical\)/);

    const { mtime } = Deno.statSync(path_a);
    ws.write("snap/same-size.txt", "two\n");
    Deno.utimeSync(path_a, mtime, mtime);
    Deno.removeSync(ws.path("snap/gone.txt"));
    const path_b = ws.write("snap/new.txt", "one\n");
    const changes = await agent.ok("fs_diff", { path_a: ws.path("snap"), path_b: snapshot });
    assert.deepEqual(changes.split("\n").slice(1), [
      "added: new.txt",
      "removed: gone.txt",
      "modified: same-size.txt",
    ]);
    assert.match(await agent.ok("fs_diff", { path_a }), /modified: same-size.txt$/);
    assert.match(await agent.ok("fs_diff", { path_a, path_b }), /@@ -1,1 \+1,1 @@\n-one\n\+two\n$/);
    await agent.fails("fs_diff", { path_a: ws.path("snap/sub/typo") }, /does not exist, and is not in/);
    ws.write("snap/same-size.txt.bak", "two\n");
    assert.equal(await agent.ok("fs_diff", { path_a }), "(identical)");
    await agent.fails("fs_diff", { path_a, path_b: ws.path("nothing") }, /does not exist/);
  });
});
