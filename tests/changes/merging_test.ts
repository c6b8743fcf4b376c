import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import iconv from "iconv-lite";
import { mergeText } from "../../src/changes/jobs/merge.ts";
import { Timeline } from "../../src/changes/timeline.ts";
import { reviewChanges } from "../../src/changes/undo.ts";
import { loadSettings } from "../../src/config/load.ts";
import { Runtime } from "../../src/gate/runtime.ts";
import { currentHost } from "../../src/platform/host.ts";
import { posixTest } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { changeIn, snapshotOf, sql } from "./support.ts";

const HOUR = 3_600_000;

Deno.test("a merge keeps the edits of both sides, unless they share a line", () => {
  const fate = fc.constantFrom("kept", "kept", "a", "b", "a removes", "b removes", "both");
  fc.assert(
    fc.property(fc.array(fate, { maxLength: 20 }), fc.constantFrom("\n", "\r\n", "\r"), (fates, ending) => {
      const text = (...sides) =>
        Buffer.from(
          fates.map((fate, i) =>
            sides.some((side) => fate === `${side} removes`)
              ? ""
              : `é${i}${fate === "both" ? sides : sides.includes(fate) ? fate : ""}${ending}`
          ).join(""),
          "latin1",
        );
      const merged = mergeText(text(), text("a"), text("b"));
      assert.deepEqual(merged, fates.includes("both") ? undefined : text("a", "b"));
    }),
    { seed: 1, numRuns: 500 },
  );
});

Deno.test("a long file with many equal lines is merged", () => {
  const lines = Array.from({ length: 100_000 }, (_, i) => i % 3 ? `${i}\n` : "\n");
  const text = (lines) => Buffer.from(lines.join(""));
  const early = (lines) => lines.toSpliced(7, 1, "a\n", "a\n");
  const late = lines.with(50_000, "b\n").with(99_000, "b\n");
  assert.ok(text(early(late)).equals(mergeText(text(lines), text(early(lines)), text(late))));
});

Deno.test("one change among others", async (t) => {
  await using ws = new Workspace({ config: { history: { max_bytes: 100_000 } } });
  const agent = await ws.connect({ approve: "once" });
  const change = async (tool, name, args) => changeIn(await agent.ok(tool, { path: ws.path(name), ...args }));
  const edit = (name, old_str, new_str, more = {}) => change("fs_edit", name, { old_str, new_str, ...more });
  const write = (name, content, more = {}) => change("fs_write", name, { content, ...more });
  const undo = (args) => agent.ok("history_undo", args);
  const writeAll = async (files) => {
    const writes = Object.entries(files).map(([name, content]) => ({ path: ws.path(name), content }));
    return changeIn(await agent.ok("fs_write_batch", { writes }));
  };
  const longAgo = () => sql(ws, "UPDATE change_actions SET at = at - ?", HOUR);

  await t.step("later changes to other lines stay, and the merge is shown first", async () => {
    ws.write("m", "one\ntwo\nthree\n");
    const [first, second] = [await edit("m", "one", "ONE"), await edit("m", "two", "TWO")];
    const undone = changeIn(await undo({ id: first }));
    assert.match(agent.prompts.at(-1).message, /Merged.*-ONE\n\+one\n TWO/s);
    assert.equal(ws.read("m"), "one\nTWO\nthree\n");
    await undo({ id: second });
    await undo({ id: undone });
    assert.equal(ws.read("m"), "ONE\ntwo\nthree\n");
  });

  const token = `ghp_${"a1B2".repeat(9)}`;
  const saved = [
    ["utf-8", "\ufeff", "\r\n", "é"],
    ["utf-8", "", "\r", "é"],
    ["utf-8", "", "\n", ` ${token}`],
    ["utf-16le", "\ufeff", "\r\n", "Ċ😀"],
    ["utf-16be", "\ufeff", "\n", "Ċ😀"],
    ["windows-1252", "", "\r\n", "é"],
    ["shift_jis", "", "\n", "表"],
  ];
  for (const [encoding, mark, ending, word] of saved) {
    await t.step(`an edit by hand stays, byte for byte: ${JSON.stringify([encoding, ending])}`, async () => {
      const bytes = (first, last) => iconv.encode(mark + [first, `b${word}`, last].join(ending), encoding);
      Deno.writeFileSync(ws.path("e"), bytes("old", "c"));
      const id = await edit("e", "old", `new${word}`, { encoding });
      Deno.writeFileSync(ws.path("e"), bytes(`new${word}`, "mine\n"));
      await undo({ id });
      assert.ok(!agent.prompts.at(-1).message.includes(token));
      assert.deepEqual(Buffer.from(Deno.readFileSync(ws.path("e"))), bytes("old", "mine\n"));
    });
  }

  await t.step("a change of many lines is merged with an edit by hand", async () => {
    ws.write("long", `${"old\n".repeat(70)}end\n`);
    const id = await write("long", `${"new\n".repeat(50)}end\n`);
    ws.write("long", `${ws.read("long")}mine\n`);
    await undo({ id });
    assert.equal(ws.read("long"), `${"old\n".repeat(70)}end\nmine\n`);
  });

  await t.step("an append is taken from among later ones", async () => {
    ws.write("log", "0\r\n");
    const [first, second] = [
      await write("log", "1\n", { append: true }),
      await write("log", "2\n", { append: true }),
    ];
    await undo({ id: first });
    assert.equal(ws.read("log"), "0\r\n2\r\n");
    await undo({ id: second });
    assert.equal(ws.read("log"), "0\r\n");
  });

  await t.step("a conflict names each file, and the change in the way or the hand", async () => {
    for (const name of ["c1", "c2", "c3"]) ws.write(name, "a\nb\n");
    const id = await writeAll({ c1: "A\nb\n", c2: "A\nb\n", c3: "A\nb\n" });
    const harmless = [await edit("c1", "b", "B"), await edit("c2", "b", "B")];
    const culprit = await edit("c1", "A", "AA");
    ws.write("c2", "mine\nB\n");
    const before = snapshotOf(ws.root);
    const { text } = await agent.call("history_undo", { id });
    assert.match(text, new RegExp(`c1 was changed since. In the way: ${culprit}\\.`));
    assert.match(text, /c2 was changed since. It was edited by hand/);
    assert.doesNotMatch(text, new RegExp(["c3 ", ...harmless].join("|")));
    assert.deepEqual(snapshotOf(ws.root), before);
  });

  await t.step("some paths of a change, and then the rest", async () => {
    const before = snapshotOf(ws.root);
    const id = await writeAll({ "p/a/1": "1", "p/a/2": "2", "p/b/3": "3" });
    await agent.fails(
      "history_undo",
      { id, paths: [ws.path("p/b"), ws.path("typo")] },
      /nothing to undo at .*typo/,
    );
    assert.match(await undo({ id, paths: [ws.path("p/a/1"), ws.path("p/b")] }), /Undid part of/);
    assert.deepEqual(Object.keys(snapshotOf(ws.path("p"))), ["a", "a/2"]);
    assert.match(
      await agent.ok("history_diff", { id }),
      /partly undone.*1 \(1 B\) \(undone\)\n.*2 \(1 B\)\n/s,
    );
    await undo({});
    assert.deepEqual(snapshotOf(ws.root), before);
  });

  await t.step("part of a folder that was deleted whole is refused", async () => {
    ws.write("whole/f", "f");
    const id = await change("fs_delete_directory", "whole");
    await agent.fails("history_undo", { id, paths: [ws.path("whole/f")] }, /as a whole/);
  });

  await t.step("back to a change, in one project, as one diff for each file", async () => {
    longAgo();
    ws.write("app/.git/HEAD", "");
    ws.write("app/f", "1\n");
    const earlier = await edit("app/f", "1", "2");
    const since = await edit("app/f", "2", "3");
    await agent.ok("fs_move", { source: ws.path("app/f"), destination: ws.path("app/G") });
    await edit("app/G", "3", "4");
    await write("other/f", "stays");

    const host = { ...currentHost(), home: ws.home, env: () => undefined };
    const runtime = new Runtime(loadSettings({}, host), new Map(), "cli");
    try {
      const listed = new Timeline(runtime, undefined).list({ limit: 9, search: "APP/g" });
      assert.deepEqual(listed.map(({ project }) => project), [ws.path("app"), ws.path("app")]);
      const { diffs } = await reviewChanges(runtime, { since: earlier, paths: [ws.path("app")] });
      assert.deepEqual(diffs, [{ path: ws.path("app/f"), patch: "@@ -1,1 +1,1 @@\n-1\n+4\n" }]);
    } finally {
      await runtime.close();
    }

    await undo({ since, paths: [ws.path("app")] });
    assert.deepEqual(agent.prompts.at(-1).message.match(/^[-+]\d$/gm), ["-4", "+2"]);
    assert.deepEqual([ws.read("app/f"), ws.read("other/f")], ["2\n", "stays"]);
  });

  await t.step("since a time steps past what is permanent or expired, and lists it", async () => {
    longAgo();
    const expired = await write("s/expired", "x");
    sql(ws, "UPDATE change_actions SET status = 'expired' WHERE change_id = ?", expired);
    await write("s/small", "x");
    const held = await write("s/big", "x".repeat(200_000));
    const permanent = await write("s/big", "y");
    await write("s/last", "x");
    const result = await undo({ since: "10m" });
    for (const text of [result, agent.prompts.at(-1).message]) {
      assert.match(text, new RegExp(`${permanent} .*big.*could not keep`));
      assert.match(text, new RegExp(`${held} .*big.*later change`));
      assert.match(text, new RegExp(`${expired} .*has expired`));
    }
    assert.deepEqual(Object.keys(snapshotOf(ws.path("s"))).sort(), ["big", "expired"]);
    await agent.fails("history_undo", { since: "10m" }, /Nothing was undone.*Stays/s);
  });

  await t.step("a large batch is grouped by folder, gets one grant, and its undo is brief", async () => {
    agent.approve = "session";
    const files = Array.from(
      { length: 60 },
      (_, i) => [`many/${i % 2 ? "odd" : "even"}/${i % 20}/${i}`, "x"],
    );
    const id = await writeAll(Object.fromEntries(files));
    const { message } = agent.prompts.at(-1);
    assert.ok(message.includes(`in ${ws.path("many/even")}: 30 new\nin ${ws.path("many/odd")}: 30 new`));
    assert.ok(message.includes(`all undoable file changes in ${ws.path("many")} for`));
    assert.deepEqual(sql(ws, "SELECT folder FROM grants"), [{ folder: ws.path("many") }]);
    agent.approve = "once";
    const result = await undo({ id });
    assert.match(result, /60 entries: 60 deleted/);
    assert.equal(result.split("\n").length, 5);
  });
});

posixTest("one command among others", async (t) => {
  const files = { a: "1\n2\n", ".env": "KEY=hunter2\n", "d/e/f": "f", "d/e/g": "g", "node_modules/m": "m" };
  await using ws = new Workspace({ files, config: { shell: { confinement: false } } });
  const agent = await ws.connect({ approve: "once" });
  const run = async (script) => {
    ws.write("script.sh", script);
    return changeIn(await agent.ok("sh_exec", { command: "sh script.sh", working_dir: ws.root }));
  };
  const undo = (args) => agent.ok("history_undo", args);
  const latin = (text) => Buffer.from(text, "latin1");

  await t.step("it is merged with later commands and edits by hand, in any encoding", async () => {
    Deno.writeFileSync(ws.path("l"), latin("1\x81\xe9\r\n2\r\n"));
    const id = await run("for f in a l; do LC_ALL=C sed s/1/one/ $f > t; mv t $f; done");
    await run("echo 3 >> a");
    Deno.writeFileSync(ws.path("l"), latin("\xe8\r\n"), { append: true });
    await undo({ id });
    assert.equal(ws.read("a"), "1\n2\n3\n");
    assert.deepEqual(Buffer.from(Deno.readFileSync(ws.path("l"))), latin("1\x81\xe9\r\n2\r\n\xe8\r\n"));
  });

  await t.step("one file of a removed folder comes back, and then the rest", async () => {
    const id = await run("rm -r d");
    await undo({ id, paths: [ws.path("d/e/f")] });
    assert.deepEqual(Object.keys(snapshotOf(ws.path("d"))), ["e", "e/f"]);
    await undo({ id });
    assert.equal(ws.read("d/e/g"), "g");
  });

  await t.step("a hidden file comes back unseen, and what was left out is listed", async () => {
    const since = await run("mv .env open.txt; rm -r node_modules");
    const result = await undo({ since });
    assert.doesNotMatch(agent.prompts.at(-1).message + result, /hunter2/);
    assert.match(result, new RegExp(`Stays.*${since}: .*node_modules`));
    assert.equal(ws.read(".env"), files[".env"]);
  });

  await t.step("a hidden file is not merged", async () => {
    const id = await run("echo A=1 >> .env");
    ws.write(".env", `B=2\n${ws.read(".env")}`);
    await agent.fails("history_undo", { id }, /Conflict: .*by hand/);
  });
});
