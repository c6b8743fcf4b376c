import assert from "node:assert/strict";
import { existsSync, watch } from "node:fs";
import { dirname } from "node:path";
import * as fc from "fast-check";
import { applyPatch, createPatch } from "diff";
import { parseMoment } from "../../src/base/moments.ts";
import { reversedPatch } from "../../src/changes/undo.ts";
import { unifiedDiff } from "../../src/files/edit/unified_diff.ts";
import { eventually, posixTest } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { changeIn, keptBy, snapshotOf, sql } from "./support.ts";

const HOUR = 3_600_000;

Deno.test("undo", async (t) => {
  await using ws = new Workspace();
  const agent = await ws.connect({ approve: "once" });
  const write = async (name, content, more = {}) =>
    changeIn(await agent.ok("fs_write", { path: ws.path(name), content, ...more }));
  const undo = async (args = {}) => changeIn(await agent.ok("history_undo", args));

  await t.step("with no id it steps back, until nothing is left", async () => {
    await write("new/a", "1");
    await write("new/a", "2");
    await undo();
    assert.equal(ws.read("new/a"), "1");
    await undo();
    assert.deepEqual(snapshotOf(ws.root), {});
    await agent.fails("history_undo", {}, /nothing to undo/);
  });

  await t.step("it is shown and approved like any change", async () => {
    ws.write("b", "one\n");
    await write("b", "two\n");
    assert.match(await agent.ok("history_undo", { dry_run: true }), /-two\n\+one/);
    agent.approve = "deny";
    await agent.fails("history_undo", {}, /Denied/);
    agent.approve = "once";
    assert.equal(ws.read("b"), "two\n");
  });

  await t.step("it can be undone, after which the first id works again", async () => {
    ws.write("gone/c", "c");
    const id = changeIn(await agent.ok("fs_delete_directory", { path: ws.path("gone") }));
    const undone = await undo({ id });
    await agent.fails("history_undo", { id }, new RegExp(`already undone, by ${undone}`));
    await undo({ id: undone });
    assert.match(agent.prompts.at(-1).message, new RegExp(`Redo ${id}: Delete .*gone`));
    assert.ok(!ws.exists("gone"));
    await undo({ id });
    assert.equal(ws.read("gone/c"), "c");
  });

  await t.step("one call is one change, and a conflict in it undoes none of it", async () => {
    const writes = ["x", "y"].map((name) => ({ path: ws.write(name, "old"), content: "new" }));
    const id = changeIn(await agent.ok("fs_write_batch", { writes }));
    ws.write("x", "own");
    agent.prompts = [];
    await agent.fails("history_undo", { id }, /Conflict: .*x was changed since/);
    assert.deepEqual([ws.read("x"), ws.read("y"), agent.prompts], ["own", "new", []]);
    ws.write("x", "new");
    await undo({ id });
    assert.deepEqual([ws.read("x"), ws.read("y")], ["old", "old"]);
  });

  const later = {
    "a created file that was edited": [(p) => ["fs_write", { path: `${p}/n`, content: "1" }], "n"],
    "an appended file that grew": [
      (p) => ["fs_write", { path: `${p}/d/f`, content: "1", append: true }],
      "d/f",
    ],
    "a deleted file whose name is taken": [(p) => ["fs_delete", { path: `${p}/d/f` }], "d/f"],
    "a moved folder that was edited": [
      (p) => ["fs_move", { source: `${p}/d`, destination: `${p}/e` }],
      "e/f",
    ],
    "a move whose source is taken": [
      (p) => ["fs_move", { source: `${p}/d/f`, destination: `${p}/g` }],
      "d/f",
    ],
    "a made folder that was filled": [(p) => ["fs_create_directory", { path: `${p}/m` }], "m/f"],
  };
  for (const [name, [callIn, edited]] of Object.entries(later)) {
    await t.step(`conflict: ${name}`, async () => {
      ws.write(`${name}/d/f`, "f");
      const id = changeIn(await agent.ok(...callIn(ws.path(name))));
      ws.write(`${name}/${edited}`, "the person's work");
      const before = snapshotOf(ws.root);
      await agent.fails("history_undo", { id }, /Conflict/);
      assert.deepEqual(snapshotOf(ws.root), before);
    });
  }

  await t.step("a conflict that shows only half-way takes the first half back", async () => {
    ws.write("half/f", "0");
    sql(ws, "UPDATE change_actions SET at = at - ?", HOUR);
    await agent.ok("fs_move", { source: ws.path("half"), destination: ws.path("way") });
    await write("way/f", "1");
    ws.write("way/own", "the person's work");
    const before = snapshotOf(ws.root);
    await agent.fails("history_undo", { since: "10m" }, /Conflict: .*way/);
    assert.deepEqual(snapshotOf(ws.root), before);
    await undo();
    assert.equal(ws.read("way/f"), "0");
  });

  await t.step("a folder made on the way stays while it holds something else", async () => {
    const id = await write("shared/first", "1");
    ws.write("shared/second", "2");
    await undo({ id });
    assert.deepEqual(Object.keys(snapshotOf(ws.path("shared"))), ["second"]);
  });

  await t.step("since a time, whatever was undone and redone in between", async () => {
    ws.write("s/f", "0");
    await write("s/f", "1");
    sql(ws, "UPDATE change_actions SET at = at - ?", HOUR);
    const before = snapshotOf(ws.root);
    await undo();
    await write("s/f", "2");
    await agent.ok("fs_move", { source: ws.path("s"), destination: ws.path("t/u") });
    await write("t/u/f", "3", { append: true });
    await undo({ id: await undo() });
    await undo({ since: "10m" });
    assert.deepEqual(snapshotOf(ws.root), before);
  });

  await t.step("bad arguments", async () => {
    await agent.fails("history_undo", { id: "chg_none" }, /no change chg_none/);
    await agent.fails("history_undo", { since: "soon" }, /not a time/);
    await agent.fails("history_undo", { id: "a", since: "1m" }, /not both/);
  });
});

Deno.test("the next start removes what a dead server had staged", async () => {
  await using ws = new Workspace();
  const staged = ws.write("../.personal-mcp/data/history/staging/srv_dead.1/0", "half");
  await ws.cli(["history"]);
  assert.ok(!existsSync(dirname(staged)));
});

posixTest("a deleted folder is moved into history, not copied", async () => {
  await using ws = new Workspace({ files: { "d/f": "f" } });
  const { ino } = Deno.statSync(ws.path("d/f"));
  const agent = await ws.connect({ approve: "once" });
  await agent.ok("fs_delete_directory", { path: ws.path("d") });
  assert.equal(Deno.statSync(`${ws.state}/data/history/kept/${keptBy(ws)[0]}/f`).ino, ino);
});

Deno.test("listing and showing", async (t) => {
  const token = `ghp_${"a1B2".repeat(9)}`;
  await using ws = new Workspace({ files: { "a.txt": `token=${token}\nold\n`, "private/b": "b" } });
  const agent = await ws.connect({ approve: "once" });
  const first = changeIn(
    await agent.ok("fs_edit", { path: ws.path("a.txt"), old_str: "old", new_str: "new" }),
  );
  const second = changeIn(
    await agent.ok("fs_write", { path: ws.path("private/b"), content: "confidential" }),
  );
  const ids = (text) => text.match(/^chg_\w+/gm);

  await t.step("newest first, by path and in pages", async () => {
    assert.deepEqual(ids(await agent.ok("history_list")), [second, first]);
    assert.deepEqual(ids(await agent.ok("history_list", { path: ws.path("private") })), [second]);
    assert.match(await agent.ok("history_list", { limit: 1 }), new RegExp(`before="${second}"`));
    assert.deepEqual(ids(await agent.ok("history_list", { before: second })), [first]);
  });

  await t.step("a diff outlasts later edits, and shows no secret", async () => {
    ws.write("a.txt", "edited by hand");
    const text = await agent.ok("history_diff", { id: first });
    assert.match(text, /-old\n\+new/);
    assert.ok(!text.includes(token));
  });

  await t.step("at the terminal", async () => {
    assert.deepEqual(ids((await ws.cli(["history"])).stdout), [second, first]);
    assert.match((await ws.cli(["history", second])).stdout, /\+confidential/);
    assert.match((await ws.cli(["undo", "--dry-run"])).stdout, /-confidential/);
    assert.equal((await ws.cli(["undo"], { input: "once\n" })).code, 1, "a pipe cannot approve");
    assert.equal((await ws.cli(["history", "clear"], { input: "once\n" })).code, 1);
    assert.equal(ws.read("private/b"), "confidential");
  });

  await t.step("what the policy hides now is not shown, and what it freezes is not undone", async () => {
    ws.configure({ security: { paths_deny: ["**/private"], paths_readonly: [ws.root] } });
    const narrower = await ws.connect({ approve: "once" });
    assert.deepEqual(ids(await narrower.ok("history_list")), [first]);
    assert.doesNotMatch(await narrower.ok("history_diff"), /confidential|private/);
    await narrower.fails("history_diff", { id: second }, /no change/);
    await narrower.fails("history_undo", { id: second }, /no change/);
    await narrower.fails("history_undo", { id: first }, /read-only/);
    assert.match((await ws.cli(["undo"])).stderr, /paths_deny/);
  });
});

Deno.test("collection keeps to the budget, and spares the last hour", async () => {
  await using ws = new Workspace({ config: { history: { max_bytes: 60_000, max_days: 2 } } });
  const remove = async (agent, size) =>
    changeIn(await agent.ok("fs_delete", { path: ws.write("f", "x".repeat(size)) }));
  const age = (id, hours) =>
    sql(ws, "UPDATE change_actions SET at = at - ? WHERE change_id = ?", hours * HOUR, id);
  const survivors = async () => {
    const agent = await ws.connect({ approve: "once" });
    const last = await remove(agent, 1);
    const ids = (await agent.ok("history_list")).match(/^chg_\w+/gm);
    assert.equal(keptBy(ws).length, ids.length);
    return ids.filter((id) => id !== last);
  };
  const agent = await ws.connect({ approve: "once" });
  const [old, a, b] = [await remove(agent, 1), await remove(agent, 40_000), await remove(agent, 10)];
  age(old, 49);
  age(b, 2);
  assert.deepEqual(await survivors(), [b, a]);
  const c = await remove(agent, 40_000);
  assert.ok((await survivors()).includes(a));
  age(a, 3);
  assert.deepEqual((await survivors()).filter((id) => [a, b, c].includes(id)), [c, b]);
});

Deno.test("a reversed patch leads back", async () => {
  const text = fc.array(fc.constantFrom("a\n", "b\n", "-c\n", "+\n", "\\\n", "d"), { maxLength: 30 }).map((
    l,
  ) => l.join(""));
  await fc.assert(
    fc.asyncProperty(text, text, async (from, to) => {
      fc.pre(from !== to);
      const patch = createPatch("f", from, to);
      assert.equal(applyPatch(to, await reversedPatch(patch.slice(patch.indexOf("@@")))), from);
    }),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("a reversed patch shows removed lines first, and keeps its note", async () => {
  for (
    const [from, to] of [["a\r\nb", "c\r\nd"], ["a\n".repeat(100_000), "b\n".repeat(100_000)], ["a\n", ""]]
  ) {
    assert.ok(await reversedPatch(unifiedDiff(from, to)) === unifiedDiff(to, from));
  }
  const note = "\\ The old content is not text\n";
  assert.equal(await reversedPatch(note), note);
  assert.equal(await reversedPatch(note + unifiedDiff("", "a\n")), note + unifiedDiff("a\n", ""));
});

Deno.test("a write whose diff was cut can be undone", async () => {
  const old = "old line\n".repeat(250_000);
  await using ws = new Workspace({ files: { big: old } });
  const agent = await ws.connect({ approve: "once" });
  await agent.ok("fs_write", { path: ws.path("big"), content: "new\n" });
  await agent.ok("history_undo");
  assert.ok(ws.read("big") === old);
});

Deno.test("times as people type them", () => {
  const now = 100 * HOUR;
  assert.deepEqual(["10m", " 90 seconds", "1.5h", "2d"].map((typed) => now - parseMoment(typed, now)), [
    600_000,
    90_000,
    1.5 * HOUR,
    48 * HOUR,
  ]);
  assert.equal(parseMoment("2027-01-02"), new Date(2027, 0, 2).getTime());
  assert.equal(parseMoment("2027-01-02T03:04:00Z"), Date.UTC(2027, 0, 2, 3, 4));
  for (const bad of ["", "10", "-5m", "3 months", "2027-13-40"]) {
    assert.throws(() => parseMoment(bad), /not a time/);
  }
});

posixTest("an edit is undone even if a program that had the file open goes on writing to it", async () => {
  await using ws = new Workspace({ files: { log: "one\n2\n3\n4\n5\n" } });
  const agent = await ws.connect({ approve: "once" });
  const path = ws.path("log");
  for (const byHand of ["", "6\n"]) {
    using writer = Deno.openSync(path, { write: true });
    const change = changeIn(await agent.ok("fs_edit", { path, old_str: "one", new_str: "1" }));
    writer.writeSync(new TextEncoder().encode("late\n"));
    assert.equal(Deno.statSync(path).nlink, 1);
    Deno.writeTextFileSync(path, byHand, { append: true });
    await agent.ok("history_undo", { id: change });
    assert.equal(ws.read("log"), `one\n2\n3\n4\n5\n${byHand}`);
  }
});

posixTest("a program that watches an edited file hears that it was replaced", async () => {
  await using ws = new Workspace({ files: { a: "one\n", b: "one\n", c: "one\n" } });
  const agent = await ws.connect({ approve: "once" });
  // Such a program watches the name anew after "rename". Otherwise it would go on watching history's file.
  const heard = new Map();
  const watchers = ["a", "b", "c"].map((name) =>
    watch(ws.path(name), (event) => event === "rename" && heard.set(name, ws.read(name)))
  );
  try {
    const [first, ...edits] = ["a", "b", "c"].map((name) => ({
      path: ws.path(name),
      old_str: "one",
      new_str: "1",
    }));
    await agent.ok("fs_edit", first);
    await agent.ok("fs_edit_batch", { edits });
    await eventually(() => heard.size === 3);
    assert.deepEqual([...heard.values()], ["1\n", "1\n", "1\n"]);
  } finally {
    for (const watcher of watchers) watcher.close();
  }
});
