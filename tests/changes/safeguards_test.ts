/** Each test here fails if one safeguard is removed. Races are staged by calling the jobs one at a time. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { sha256 } from "../../src/base/digest.ts";
import { completeDraft } from "../../src/changes/drafts.ts";
import { commit, prepare } from "../../src/changes/jobs/mod.ts";
import { inflate, listMembers } from "../../src/files/archive/extract.ts";
import { openRegular } from "../../src/files/read/regular_file.ts";
import { PathPolicy } from "../../src/policy/paths.ts";
import { contextFor, RULES } from "../search/support.ts";
import { posixTest } from "../support/programs.ts";
import { treeOf } from "../support/tree.ts";
import { Workspace } from "../support/workspace.ts";
import { changeIn, keptBy, locationsOf } from "./support.ts";

const bytes = new TextEncoder().encode("new");
const FILE = { kind: "file", files: 1, bytes: bytes.length, source: { type: "given" } };
const LIMITS = { bytes: 1000, files: 10, ratio: 100 };
const OLD = `sha256:${sha256("old")}`;

const creating = (path) => ({ ...FILE, op: "create", path });
const rewriting = (path) => ({ ...FILE, op: "rewrite", path, offset: 0, keep: true, before: OLD });

/** The two stages of an action, as a worker would run them. */
function jobsIn(ws) {
  const historyFolder = join(ws.base, "history");
  Deno.mkdirSync(join(historyFolder, "kept"), { recursive: true });
  const paths = new PathPolicy({ ...RULES, roots: [ws.root] });
  const context = { ...contextFor(paths), historyFolder, progress() {} };
  return {
    context,
    prepare: (action) => prepare({ action, token: crypto.randomUUID(), bytes }, context),
    commit: (attempt) => commit(attempt, context),
  };
}

function swapForLink(folder, target) {
  Deno.renameSync(folder, target);
  Deno.symlinkSync(target, folder);
}

posixTest("a file is not opened through a folder that became a link after the check", async () => {
  await using ws = new Workspace({ files: { "d/f": "private" } });
  openRegular(ws.path("d/f")).close();
  swapForLink(ws.path("d"), ws.path("../outside"));
  for (const options of [{ read: true }, { write: true }]) {
    assert.throws(() => openRegular(ws.path("d/f"), options), /replaced by a link/);
  }
});

posixTest("the main thread does not complete a draft in a folder that became a link", async () => {
  await using ws = new Workspace({ files: { "d/f": "old", "source/x": "x" } });
  Deno.symlinkSync("x", ws.path("source/link"));
  const jobs = jobsIn(ws);
  const copy = { ...creating(ws.path("d/copy")), source: { type: "copy", path: ws.path("source") } };
  const attempts = [copy, rewriting(ws.path("d/f"))].map(jobs.prepare);
  swapForLink(ws.path("d"), ws.path("../outside"));
  const attributes = { carry: () => assert.fail("Attributes were set through the link.") };
  for (const attempt of attempts) assert.throws(() => completeDraft(attempt, attributes), /was replaced/);
  assert.throws(() => Deno.lstatSync(attempts[0].draft.links[0].path), Deno.errors.NotFound);
});

posixTest("new content reaches the disk before it replaces anything", async () => {
  await using ws = new Workspace({ files: { plain: "old", linked: "old", source: "new" } });
  Deno.linkSync(ws.path("linked"), ws.path("twin"));
  const jobs = jobsIn(ws);
  const { prototype } = Deno.FsFile;
  const { syncDataSync } = prototype;
  let synced = [];
  prototype.syncDataSync = function () {
    const { ino, size } = this.statSync();
    synced.push(`${ino} ${size}`);
    syncDataSync.call(this);
  };
  const wasSynced = (path) => synced.includes(`${Deno.statSync(path).ino} 3`);
  try {
    const copy = { ...creating(ws.path("copy")), source: { type: "copy", path: ws.path("source") } };
    for (const action of [creating(ws.path("made")), rewriting(ws.path("plain")), copy]) {
      synced = [];
      const attempt = jobs.prepare(action);
      const beforeCommit = [...synced];
      jobs.commit(attempt);
      synced = beforeCommit;
      assert.ok(wasSynced(action.path), action.path);
    }
    synced = [];
    const inPlace = jobs.prepare(rewriting(ws.path("linked")));
    assert.ok(wasSynced(join(jobs.context.historyFolder, "kept", inPlace.token)), "the backup");
    jobs.commit(inPlace);
    assert.ok(wasSynced(ws.path("linked")), "a write in place");
  } finally {
    prototype.syncDataSync = syncDataSync;
  }
});

Deno.test("what the person saves at the last moment is not lost", async (t) => {
  await using ws = new Workspace({ files: { edited: "old", moved: "old", deleted: "theirs" } });
  const jobs = jobsIn(ws);
  const actions = {
    "an edit": rewriting(ws.path("edited")),
    "a new file": creating(ws.path("made")),
    "a move": { op: "move", from: ws.path("moved"), path: ws.path("target") },
  };
  for (const [name, action] of Object.entries(actions)) {
    await t.step(name, () => {
      const attempt = jobs.prepare(action);
      Deno.writeTextFileSync(action.path, "theirs");
      assert.throws(() => jobs.commit(attempt), /changed by something else/);
      assert.equal(Deno.readTextFileSync(action.path), "theirs");
    });
  }
  await t.step("a delete", () => {
    const action = { op: "delete", path: ws.path("deleted"), keep: true, before: OLD };
    assert.throws(() => jobs.prepare(action), /changed by something else/);
  });
});

posixTest("safeguards that a client can see", async (t) => {
  await using ws = new Workspace({ config: { security: { max_extract_bytes: 1000 } } });
  const agent = await ws.connect({ approve: "once" });
  const zip = async (name, folder) => {
    await agent.ok("fs_compress", { paths: [ws.path(folder)], output_path: ws.path(name) });
    return ws.path(name);
  };
  const specialBits = (name) => Deno.statSync(ws.path(name)).mode & 0o6022;

  await t.step("a damaged backup is not restored", async () => {
    const id = changeIn(await agent.ok("fs_write", { path: ws.write("f", "old"), content: "new" }));
    Deno.writeTextFileSync(join(locationsOf(ws).history, "kept", keptBy(ws)[0]), "odd");
    await agent.fails("history_undo", { id }, /damaged/);
    assert.equal(ws.read("f"), "new");
  });

  await t.step("neither a copy nor an extracted file is setuid", async () => {
    const source = ws.write("tools/run", "#!/bin/sh");
    Deno.chmodSync(source, 0o6755);
    await agent.ok("fs_batch", { operations: [{ action: "copy", source, destination: ws.path("run") }] });
    await agent.ok("fs_extract", { zip_path: await zip("tools.zip", "tools"), output_dir: ws.path("out") });
    assert.deepEqual(["run", "out/tools/run"].map(specialBits), [0, 0]);
  });

  await t.step("an extracted file is not writable by others, whatever the umask", async () => {
    Deno.chmodSync(ws.write("open/a", "a"), 0o777);
    const { context } = jobsIn(ws);
    const archive = { zip: await zip("open.zip", "open"), limits: LIMITS };
    const wanted = (await listMembers(archive, context)).filter(({ kind }) => kind === "file");
    // The umask is shared by all test files, so the requested mode is checked instead.
    const { writeFileSync } = Deno;
    const modes = [];
    Deno.writeFileSync = (path, data, options) => {
      if (options.createNew) modes.push(options.mode);
      writeFileSync(path, data, options);
    };
    await inflate({ ...archive, wanted, staging: ws.root }, context).finally(() =>
      Deno.writeFileSync = writeFileSync
    );
    assert.deepEqual(modes, [0o755]);
  });

  await t.step("an archive leaves links out, and says so", async () => {
    ws.write("linking/a", "a");
    Deno.symlinkSync(ws.write("../outside", "private"), ws.path("linking/link"));
    const args = { paths: [ws.path("linking")], output_path: ws.path("linking.zip") };
    assert.match(await agent.ok("fs_compress", args), /1 (symbolic )?link/);
    await agent.ok("fs_extract", { zip_path: args.output_path, output_dir: ws.path("out") });
    assert.deepEqual(treeOf(ws.path("out/linking")), { a: "a" });
  });

  await t.step("an archive past max_extract_bytes is refused", async () => {
    ws.write("large/a", "x".repeat(1001));
    const args = { zip_path: await zip("large.zip", "large"), output_dir: ws.path("none") };
    await agent.fails("fs_extract", args, /max_extract_bytes/);
    assert.ok(!ws.exists("none"));
  });

  await t.step("an archive that was replaced after approval is not extracted", async () => {
    const { context } = jobsIn(ws);
    ws.write("swap/a", "approved");
    const archive = { zip: await zip("swap.zip", "swap"), limits: LIMITS };
    const wanted = (await listMembers(archive, context)).filter(({ kind }) => kind === "file");
    ws.write("swap/a", "replaced");
    await zip("swap.zip", "swap");
    await assert.rejects(inflate({ ...archive, wanted, folder: ws.base }, context), /changed after/);
  });

  await t.step("a refusal does not tell what is wrong with a path outside", async () => {
    Deno.symlinkSync("loop", ws.path("../loop"));
    await agent.fails("fs_read", { path: ws.path("../loop") }, /outside the allowed folders/);
  });
});

Deno.test("a diff recorded without secret scanning is not shown once scanning is on", async () => {
  await using ws = new Workspace({ config: { security: { secret_scanning_enabled: false } } });
  const unscanned = await ws.connect({ approve: "once" });
  await unscanned.ok("fs_write", { path: ws.path("f"), content: "half of a key" });
  assert.match(await unscanned.ok("history_diff"), /half of a key/);
  ws.configure({});
  assert.doesNotMatch(await (await ws.connect()).ok("history_diff"), /half of a key/);
});

Deno.test("with the whole home allowed, a session does not cover its settings folders", async () => {
  await using ws = new Workspace();
  ws.configure({ security: { paths_allow: [ws.home] } });
  const agent = await ws.connect({ approve: "session" });
  const write = (name) => agent.ok("fs_write", { path: join(ws.home, name), content: "x" });
  await write("first");
  agent.approve = "once";
  await write("notes/second");
  await write(".some-app/settings");
  assert.deepEqual(agent.prompts.slice(1).map(({ choices }) => choices), [["once", "deny"]]);
});
