import assert from "node:assert/strict";
import { join } from "node:path";
import { exec } from "../commands/support.ts";
import { ANY_PROGRAM } from "../changes/command_support.ts";
import { locationsOf, snapshotOf, startServer } from "../changes/support.ts";
import { eventually, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";

const OLD = "old\n".repeat(25_000);
const NEW = "newer\n".repeat(50_000);

/** Starts a server that finds a small volume at `folder`, and says where we can see that volume. */
async function withSmallVolume(ws, folder: string) {
  const agent = await startServer(ws, { mounts: ["--size", String(8 << 20), "--tmpfs", folder] });
  return Object.assign(agent, { volume: `/proc/${agent.pid}/root${folder}` });
}

function fill(volume: string, spare = 0) {
  using file = Deno.createSync(join(volume, "filler"));
  assert.throws(() => {
    while (true) file.writeSync(new Uint8Array(4096));
  }, /No space/);
  file.truncateSync(file.statSync().size - spare);
}

testWith(["bwrap"], "a full disk under the root", async (t) => {
  await using ws = new Workspace();
  await using agent = await withSmallVolume(ws, ws.root);
  const { volume } = agent;
  Deno.mkdirSync(join(volume, "d"));
  for (const name of ["plain", "linked", "d/a", "d/b"]) Deno.writeTextFileSync(join(volume, name), OLD);
  Deno.linkSync(join(volume, "linked"), join(volume, "twin"));
  await agent.ok("fs_compress", { paths: [ws.path("plain"), ws.path("d")], output_path: ws.path("all.zip") });
  // Room for a start, so that each change fails part-way.
  fill(volume, 120_000);
  const before = snapshotOf(volume);
  const calls = {
    overwriting: ["fs_write", { path: ws.path("plain"), content: NEW + NEW }],
    "overwriting in place": ["fs_write", { path: ws.path("linked"), content: NEW }],
    appending: ["fs_write", { path: ws.path("plain"), content: NEW, append: true }],
    creating: ["fs_write", { path: ws.path("n/e/w"), content: NEW }],
    copying: ["fs_batch", {
      operations: [{ action: "copy", source: ws.path("d"), destination: ws.path("e") }],
    }],
    extracting: ["fs_extract", { zip_path: ws.path("all.zip"), output_dir: ws.path("out") }],
  };
  for (const [name, [tool, args]] of Object.entries(calls)) {
    await t.step(name, async () => {
      await agent.fails(tool, { ...args, dry_run: false }, /the disk is full/);
      assert.deepEqual(snapshotOf(volume), before);
    });
  }
  await agent.ok("fs_delete", { path: ws.path("filler") });
  await agent.ok(...calls.overwriting);
});

testWith(["bwrap"], "a full disk under the store", async (t) => {
  await using ws = new Workspace({ files: { a: OLD, "d/b": OLD } });
  const before = snapshotOf(ws.root);
  await using agent = await withSmallVolume(ws, locationsOf(ws).data);
  agent.approve = "session";
  await agent.ok("fs_create_directory", { path: ws.path("grant") });
  Deno.removeSync(ws.path("grant"));
  agent.approve = "once";

  for (const spare of [90_000, 60_000, 30_000, 0]) {
    await t.step(`with ${spare} bytes left`, async () => {
      fill(agent.volume, spare);
      await agent.fails("fs_write", { path: ws.path("a"), content: "new" }, /disk is full/);
      await agent.fails("fs_delete_directory", { path: ws.path("d") }, /disk is full/);
      assert.deepEqual(snapshotOf(ws.root), before);
      assert.match(await agent.ok("fs_read", { path: ws.path("a"), head: 1 }), /old/);
    });
  }
  Deno.removeSync(join(agent.volume, "filler"));
  await agent.ok("fs_write", { path: ws.path("a"), content: "new" });
  await agent.ok("history_undo");
  assert.deepEqual(snapshotOf(ws.root), before);
});

testWith(["bwrap"], "a full disk under history, with commands", async (t) => {
  await using ws = new Workspace({
    files: { a: OLD, b: NEW },
    config: { ...ANY_PROGRAM, shell: { confinement: false } },
  });
  const { history } = locationsOf(ws);
  await using agent = await withSmallVolume(ws, history);
  const before = snapshotOf(ws.root);
  const makeRoom = () => Deno.removeSync(join(agent.volume, "filler"));

  await t.step("a checkpoint that could not be saved is not taken for a good one", async () => {
    fill(agent.volume, 150_000);
    agent.approve = "deny";
    const { prompt } = await exec(agent, "rm a b");
    assert.match(prompt.message, /This cannot be undone: .*disk is full/);
    assert.deepEqual(prompt.choices, ["once", "deny"]);
    assert.deepEqual(snapshotOf(ws.root), before);
    makeRoom();
  });

  await t.step("when it fills up during a command, what that replaced is still restored", async () => {
    await using other = await withSmallVolume(ws, history);
    const running = exec(other, "rm a; echo x > b; until [ -e node_modules ]; do sleep 0.02; done");
    await eventually(() => !ws.exists("a"));
    fill(other.volume);
    Deno.mkdirSync(ws.path("node_modules"));
    const { text } = await running;
    assert.match(text, /\[change |Not in history yet/);
    Deno.removeSync(join(other.volume, "filler"));
    await exec(other, "mkdir -p .");
    await other.ok("history_undo");
    Deno.removeSync(ws.path("node_modules"));
    assert.deepEqual(snapshotOf(ws.root), before);
  });
});
