/** What stands in the way of a move, a delete or history's clean-up. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { exec } from "../commands/support.ts";
import { findProgram, posixTest, run, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { ANY_PROGRAM } from "./command_support.ts";
import { changeIn, keptBy, locationsOf, ownVolumes, snapshotOf, sql, startServer } from "./support.ts";

/** The server is an ordinary user who owns what the test does, and nothing of `OTHER`'s. */
const AS_USER = ["--unshare-user", "--uid", "1000", "--gid", "1000"];
const OTHER = 1234;
const MB = 1 << 20;

function withForeignFolder(ws, name: string, mode = 0o755) {
  ws.write(`${name}/mine`, "mine");
  for (const path of [ws.write(`${name}/db/data`, "theirs"), ws.path(name, "db")]) {
    Deno.chownSync(path, OTHER, OTHER);
  }
  Deno.chmodSync(ws.path(name, "db"), mode);
  return ws.path(name);
}

Deno.test({
  name: "a folder that holds another user's (needs root to set up, and bwrap)",
  ignore: Deno.uid() !== 0 || !findProgram("bwrap"),
  async fn(t) {
    await t.step("across volumes", async () => {
      await using ws = new Workspace({ files: { "other/keep": "" } });
      const path = withForeignFolder(ws, "app");
      const before = snapshotOf(ws.root);
      await using agent = await startServer(ws, {
        mounts: [...AS_USER, ...ownVolumes(ws.root, ws.path("other"))],
      });
      const refused = {
        fs_delete_directory: { path },
        fs_move: { source: path, destination: ws.path("other/new/app") },
        fs_delete: { path: ws.path("app/db/data") },
        fs_write: { path: ws.path("app/db/new"), content: "" },
      };
      for (const [tool, args] of Object.entries(refused)) {
        await agent.fails(tool, args, /db belongs to another user/);
      }
      assert.deepEqual([agent.prompts, snapshotOf(ws.root)], [[], before]);
      await agent.ok("fs_move", { source: path, destination: ws.path("renamed") });

      // Its group may write, so only trying tells that we may not.
      const shared = withForeignFolder(ws, "shared", 0o775);
      const whole = snapshotOf(shared);
      assert.match(await agent.ok("fs_delete_directory", { path: shared }), /\.old is no longer needed/);
      await agent.ok("history_undo");
      assert.deepEqual(snapshotOf(shared), whole);
      assert.match(
        (await ws.cli(["doctor"])).stdout,
        /warning .*project.\.personal-mcp-\w+\.old is no longer/,
      );
    });

    await t.step("on one volume", async () => {
      await using ws = new Workspace({ config: { ...ANY_PROGRAM, history: { max_bytes: 100_000 } } });
      const [path, large] = ["app", "large"].map((name) => withForeignFolder(ws, name));
      ws.write("large/big", "x".repeat(100_001));
      {
        await using agent = await startServer(ws, { mounts: AS_USER });
        await agent.fails("fs_delete_directory", { path: large }, /belongs to another user/);
        assert.deepEqual(agent.prompts, []);
        Deno.removeSync(large, { recursive: true });
        const before = snapshotOf(ws.root);
        await agent.ok("fs_delete_directory", { path });
        await agent.ok("history_undo");
        const { text } = await exec(agent, "rm -rf app", { unconfined: true });
        await agent.ok("history_undo", { id: changeIn(text) });
        assert.deepEqual(snapshotOf(ws.root), before);
        await agent.ok("fs_delete_directory", { path });
        await agent.ok("fs_delete", { path: ws.write("later", "x") });
      }
      sql(ws, "UPDATE change_actions SET at = 0");
      await using agent = await startServer(ws, { mounts: AS_USER });
      await agent.ok("fs_write", { path: ws.path("new"), content: "" });
      assert.equal(sql(ws, "SELECT 1 FROM change_actions").length, 1);
      const [leftover, ...others] = keptBy(ws).map((name) => join(locationsOf(ws).history, "kept", name));
      assert.deepEqual([Object.keys(snapshotOf(leftover)), others], [["db", "db/data"], []]);
      assert.ok((await ws.cli(["doctor"])).stdout.includes(leftover));
    });
  },
});

testWith(["bwrap"], "a read-only folder is deleted and brought back without privileges", async () => {
  await using ws = new Workspace({ files: { "frozen/f": "f" } });
  Deno.chmodSync(ws.path("frozen"), 0o555);
  const before = snapshotOf(ws.root);
  await using agent = await startServer(ws, { mounts: [] });
  await agent.ok("fs_delete_directory", { path: ws.path("frozen") });
  await agent.ok("history_undo");
  assert.deepEqual(snapshotOf(ws.root), before);
  Deno.chmodSync(ws.path("frozen"), 0o755);
});

testWith(["bwrap", "bash"], "what came from a small volume fits there again", async (t) => {
  await using ws = new Workspace({ config: ANY_PROGRAM });
  await using agent = await startServer(ws, { mounts: ["--size", String(2 * MB), "--tmpfs", ws.root] });
  const volume = `/proc/${agent.pid}/root${ws.root}`;
  const script = `mkdir d; truncate -s 3M d/image; echo middle >> d/image; truncate -s 6M d/image
    head -c 1200000 /dev/urandom > d/one; ln d/one d/two; ln d/image twin`;
  run("bash", ["-ec", script], { cwd: volume });
  const before = snapshotOf(volume);
  const calls = {
    "a sparse file": ["fs_delete", { path: ws.path("d/image") }],
    "a folder with hard links": ["fs_delete_directory", { path: ws.path("d") }],
    "a sparse file that a command removed": ["sh_exec", { command: "rm d/image", unconfined: true }],
    "one that a command emptied": ["sh_exec", { command: "ln twin t; : > twin", unconfined: true }],
  };
  for (const [name, [tool, args]] of Object.entries(calls)) {
    await t.step(name, async () => {
      await agent.ok("history_undo", { id: changeIn(await agent.ok(tool, args)) });
      assert.deepEqual(snapshotOf(volume), before);
    });
  }
});

testWith(["bwrap", "setfattr", "getfattr"], "extended attributes go to another volume and back", async () => {
  await using ws = new Workspace({ files: { "d/f": "f" } });
  for (const name of ["d", "d/f"]) run("setfattr", ["-n", "user.tag", "-v", name, ws.path(name)]);
  await using agent = await startServer(ws, { mounts: ownVolumes(ws.root) });
  await agent.ok("fs_delete_directory", { path: ws.path("d") });
  await agent.ok("history_undo");
  for (const name of ["d", "d/f"]) {
    assert.equal(run("getfattr", ["--only-values", "-n", "user.tag", name], { cwd: ws.root }), name);
  }
});

posixTest("history's folder is removed under a running server", async () => {
  await using ws = new Workspace({ config: ANY_PROGRAM, files: { a: "a", b: "b", c: "c" } });
  const agent = await ws.connect({ approve: "once" });
  const remove = () => Deno.removeSync(locationsOf(ws).history, { recursive: true });
  const lost = changeIn(await agent.ok("fs_write", { path: ws.path("a"), content: "lost" }));
  await exec(agent, "mkdir -p .");
  const before = snapshotOf(ws.root);
  const calls = [
    ["fs_write", { path: ws.path("b"), content: "new" }],
    ["fs_delete", { path: ws.path("b") }],
    ["fs_compress", { paths: [ws.path("b")], output_path: ws.path("b.zip") }],
    ["sh_exec", { command: "rm b; echo new > c" }],
  ];
  for (const [tool, args] of calls) {
    remove();
    await agent.ok("history_undo", { id: changeIn(await agent.ok(tool, args)) });
    assert.deepEqual(snapshotOf(ws.root), before, tool);
  }
  await agent.ok("fs_write", { path: ws.path("c"), content: "new" });
  assert.match(
    await agent.ok("history_undo", { since: "1h" }),
    new RegExp(`Stays, .*${lost}.*removed from history`),
  );
  assert.deepEqual(snapshotOf(ws.root), before);
});
