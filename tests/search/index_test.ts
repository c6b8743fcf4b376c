/** The gate runs in this process, so that a test can wait until the index has caught up. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { grouped } from "../../src/base/wording.ts";
import { settingsFrom } from "../../src/config/load.ts";
import { Gate } from "../../src/gate/gate.ts";
import { Runtime } from "../../src/gate/runtime.ts";
import { OS } from "../../src/platform/host.ts";
import { IndexManager } from "../../src/search/index/manager.ts";
import { loadGroups, toolsOf } from "../../src/tools/catalogue.ts";
import { eventually, posixTest, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { applyEdit, overwrite, questionsAfter, SETTLED_MS, writeHistories } from "./edits.ts";

async function serve(ws, search) {
  const config = { security: { paths_allow: [ws.root], rate_limit_commands_per_minute: 0 }, search };
  const settings = settingsFrom(JSON.stringify(config), { tools: ["files"] }, {
    os: OS,
    home: ws.home,
    env() {},
  });
  const runtime = new Runtime(settings, toolsOf(await loadGroups(settings)), "stdio");
  const indexes = runtime.service(IndexManager);
  const scope = { root: ws.root, options: { bulk: true }, level: "contents" };
  return {
    async call(tool, args, signal?) {
      const caller = { principal: "local", uncapped: true, signal };
      return (await runtime.service(Gate).call(tool, { path: ws.root, ...args }, caller)).text;
    },
    settled: () => indexes.settled(),
    async isIndexed() {
      let view;
      await indexes.serve(
        { ...scope, level: "names" },
        async (source) => void (view = (await source(0)).index),
      );
      return view !== undefined;
    },
    async build(root = ws.root) {
      indexes.request({ ...scope, root });
      await indexes.settled();
      assert.ok(await this.isIndexed());
    },
    [Symbol.asyncDispose]: () => runtime.close(),
  };
}

const MODES = { "with watches": {}, "by checking": { watch_files: false } };

for (const [mode, search] of Object.entries(MODES)) {
  Deno.test(`after any edits, the index answers as the disk does: ${mode}`, async () => {
    await using ws = new Workspace({ files: { ".git/HEAD": "" } });
    // The trees are made early enough for the index to trust their stamps.
    const histories = await writeHistories(ws, { steps: 8, seed: 6, count: 30 });
    await using indexed = await serve(ws, search);
    await using plain = await serve(ws, { index_max_mb: 0 });
    await sleep(SETTLED_MS);
    await indexed.build();
    let applied = 0;
    for (const [tree, steps] of histories.entries()) {
      for (const [i, step] of steps.entries()) {
        applied += Number(applyEdit(ws, `${tree}`, step, `${tree}-${i}`));
        for (const question of questionsAfter(step, ws.path(`${tree}`))) {
          const answer = await indexed.call(...question);
          assert.doesNotMatch(answer, /^Error/);
          assert.equal(answer, await plain.call(...question), JSON.stringify(steps.slice(0, i + 1)));
        }
        if (step.catchUp) await indexed.build(ws.path(`${tree}`));
      }
    }
    assert.ok(applied > 150 && await indexed.isIndexed() && !await plain.isIndexed());
  });
}

posixTest("a watched folder whose path has come to lead to another is listed anew", async () => {
  await using ws = new Workspace({ files: { "top/inner/old": "", "other/inner/new": "" } });
  fs.mkdirSync(ws.path("held"));
  await using server = await serve(ws, {});
  await server.build();
  const found = async (path) =>
    (await server.call("fs_find", { path: ws.path(path) })).match(/\w+(?= {2}0 B)/g);

  // While something holds a removed folder open, its own watch says nothing.
  const held = fs.openSync(ws.path("held"));
  fs.rmdirSync(ws.path("held"));
  ws.write("held/born", "");
  assert.deepEqual(await found(""), ["born", "new", "old"]);
  fs.closeSync(held);

  fs.renameSync(ws.path("top"), ws.path("gone"));
  fs.renameSync(ws.path("other"), ws.path("top"));
  assert.deepEqual(await found("top/inner"), ["new"]);

  await server.build();
  fs.renameSync(ws.path("top"), ws.path("other"));
  fs.renameSync(ws.path("gone"), ws.path("top"));
  assert.deepEqual(await found("top"), ["old"]);
});

Deno.test("a large tree", async (t) => {
  // More changes than Linux's queue of 16,384 events holds, at two events each.
  const names = Array.from(
    { length: OS === "linux" ? 9000 : 900 },
    (_, i) => `${String(i % 90).padStart(2, "0")}/${String(i).padStart(4, "0")}`,
  ).sort();
  await using ws = new Workspace({ files: Object.fromEntries(names.map((name) => [name, `old ${name}`])) });
  const rows = (text) => text.split("\n").filter((line) => line[0] !== "[");
  const total = (count) => new RegExp(`Total: ${grouped(count)} matching lines`);
  await using server = await serve(ws, {});
  const files = async (pattern, max_results) =>
    rows(await server.call("fs_search", { pattern, output: "files", max_results }));

  await t.step("its slices give the first results in order, and the search starts the index", async () => {
    assert.deepEqual(await files("7$", 70), names.filter((name) => name.endsWith("7")).slice(0, 70));
    await server.settled();
    assert.ok(await server.isIndexed());
    assert.deepEqual(await files("old", 10_000), names);
  });

  await t.step("changes that overflow the watches are all found", async () => {
    for (const name of names) overwrite(ws.path(name), "new");
    assert.deepEqual(await files("new", 10_000), names);
    await server.settled();
    overwrite(ws.path(names.at(-1)), "again");
    assert.deepEqual(await files("again", 9), names.slice(-1));
  });

  await t.step("a cancelled search leaves the next one whole", async () => {
    const stop = new AbortController();
    const cancelled = server.call("fs_search", { pattern: "\\w", output: "count" }, stop.signal);
    stop.abort();
    assert.match(await cancelled, /cancelled/);
    assert.match(
      await server.call("fs_search", { pattern: "\\w", output: "count" }),
      total(names.length),
    );
  });

  await t.step("what does not fit the budget is read, and an idle index is dropped", async () => {
    await using small = await serve(ws, { index_max_mb: 1, index_idle_seconds: 1 });
    await small.build();
    assert.match(
      await small.call("fs_search", { pattern: "new", output: "count" }),
      total(names.length - 1),
    );
    await eventually(async () => !await sleep(1200).then(() => small.isIndexed()));
  });
});

if (OS === "linux") {
  testWith(
    ["python3"],
    "the index misses neither decomposed text nor a write through an open map",
    async () => {
      await using ws = new Workspace({ files: { "a.log": " ".repeat(99), "b.txt": "cafe\u0301" } });
      await using server = await serve(ws, {});
      await server.build();
      assert.match(await server.call("fs_search", { pattern: "café" }), /^b\.txt:1/);
      const script = "import mmap, sys\nf = open(sys.argv[1], 'r+b'); m = mmap.mmap(f.fileno(), 0)\n" +
        "for line in sys.stdin.buffer: m.write(line); print(flush=True)";
      const args = ["-c", script, ws.path("a.log")];
      await using writer = new Deno.Command("python3", { args, stdin: "piped", stdout: "piped" }).spawn();
      const [input, output] = [writer.stdin.getWriter(), writer.stdout.getReader()];
      for (const pattern of ["first", "second"]) {
        await input.write(Buffer.from(`${pattern}\n`));
        await output.read();
        assert.match(await server.call("fs_search", { pattern }), /^a\.log:\d/);
        await server.build();
      }
      await Promise.all([input.close(), output.cancel()]);
    },
  );
}
