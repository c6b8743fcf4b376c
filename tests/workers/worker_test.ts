import assert from "node:assert/strict";
import { loadSettings } from "../../src/config/load.ts";
import { WorkerPool } from "../../src/workers/pool.ts";
import { Workspace } from "../support/workspace.ts";

const poolFor = ({ home }) =>
  new WorkerPool(loadSettings({}, { os: Deno.build.os, home, env: () => undefined }), undefined);

Deno.test("with the policy skipped, Deno itself keeps a worker inside the roots", async () => {
  await using ws = new Workspace({ files: { "in.txt": "in", "../out.txt": "out", "../shared/a": "a" } });
  ws.configure({ security: { paths_readonly: [ws.path("../shared")] } });
  const pool = poolFor(ws);
  try {
    assert.equal(await pool.run("read.wholeText", { path: ws.path("in.txt") }), "in");
    for (const path of [ws.path("../out.txt"), ws.configFile]) {
      await assert.rejects(pool.run("read.wholeText", { path }), /Requires read access/);
    }
    for (const staging of [ws.path(".."), ws.path("../shared")]) {
      await assert.rejects(pool.run("snapshot.take", { folder: ws.root, staging }), /Requires write access/);
    }
  } finally {
    pool.close();
  }
});

Deno.test("warming up starts one worker, which takes the first job", async () => {
  await using ws = new Workspace({ files: { "a.txt": "a" } });
  const pool = poolFor(ws);
  try {
    pool.warmUp();
    pool.warmUp();
    assert.equal(await pool.run("read.wholeText", { path: ws.path("a.txt") }), "a");
    pool.warmUp();
    assert.equal(pool.hasSeveral, false);
    const other = pool.run("read.wholeText", { path: ws.path("a.txt") });
    await Promise.all([other, pool.run("read.wholeText", { path: ws.path("a.txt") })]);
    if (navigator.hardwareConcurrency > 1) assert.equal(pool.hasSeveral, true);
  } finally {
    pool.close();
  }
});

Deno.test("jobs finish when their workers are replaced for another global ignore file", async () => {
  await using ws = new Workspace({ files: { "a.txt": "a", "../ignore": "*.log" } });
  const pool = poolFor(ws);
  const read = (name) => pool.run("read.wholeText", { path: ws.path(name) });
  try {
    await assert.rejects(read("../ignore"), /Requires read access/);
    const earlier = Array.from({ length: 8 }, () => read("a.txt"));
    const named = ws.path("../ignore").replaceAll("\\", "/");
    Deno.writeTextFileSync(`${ws.home}/.gitconfig`, `[core]\nexcludesFile = ${named}\n`);
    pool.followGitConfig();
    assert.deepEqual(await Promise.all([read("../ignore"), ...earlier]), ["*.log", ..."aaaaaaaa"]);
  } finally {
    pool.close();
  }
});
