import assert from "node:assert/strict";
import { CONFINER, eventually, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { sleeper } from "./support.ts";

testWith([CONFINER, "ps"], "background processes", async (t) => {
  await using ws = new Workspace({ config: { shell: { max_spawns: 1 } } });
  const agent = await ws.connect();
  assert.equal(await agent.ok("sh_spawn_list"), "No spawned processes");

  await t.step("keep their last 500 lines and their exit code", async () => {
    const { spawn_id, pid } = await agent.json("sh_spawn", { command: "seq 999; echo last >&2; exit 2" });
    await eventually(async () => /exited/.test(await agent.ok("sh_spawn_list")));
    const read = async (args) =>
      (await agent.ok("sh_spawn_read", { spawn_id, ...args })).split("\n").slice(0, -1);
    assert.deepEqual(await read({ n: 2 }), [`[status: exited, pid=${pid}]`, "999", "last", "Exit code: 2"]);
    assert.deepEqual([(await read({}))[1], (await read({ n: 0 }))[1]], ["901", "501"]);
  });

  await t.step("are limited, and are killed by the id that the list shows", async () => {
    const sleep = sleeper();
    await agent.ok("sh_spawn", { command: `${sleep.command} | cat` });
    await eventually(sleep.isRunning);
    await agent.fails("sh_spawn", { command: "true" }, /shell.max_spawns/);
    const { spawn_id } = (await agent.json("sh_spawn_list")).find(({ status }) => status === "running");
    await agent.ok("sh_spawn_kill", { spawn_id });
    await eventually(() => !sleep.isRunning());
    await agent.fails("sh_spawn_kill", { spawn_id: "" }, /not found/);
  });

  await t.step("outlive their server, even while they print, and become orphans", async () => {
    const sleep = sleeper();
    const command = `until test -e go; do sleep 0.05; done; seq 100000 && ${sleep.command}`;
    const { spawn_id } = await agent.json("sh_spawn", { command });
    const later = await ws.connect();
    assert.equal(await later.ok("sh_spawn_list"), "No spawned processes");
    await agent.close();
    ws.write("go", "");
    await eventually(sleep.isRunning);
    const [orphan] = await later.json("sh_spawn_list");
    assert.deepEqual([orphan.spawn_id, orphan.status], [spawn_id.slice(0, 8), "orphaned"]);
    await later.ok("sh_spawn_kill", { spawn_id });
    await eventually(() => !sleep.isRunning());
  });
});

testWith(["ps"], "the Python server's orphans are found, and a reused pid is never killed", async () => {
  await using ws = new Workspace();
  const start = () => new Deno.Command("sleep", { args: ["600"] }).spawn();
  await using orphan = start();
  await using stranger = start();
  const row = (spawn_id, pid, age) =>
    JSON.stringify({
      spawn_id,
      pid,
      owner_pid: 5432,
      command: "npm run watch",
      started_at: Date.now() / 1000 - age,
      status: "running",
    });
  const rows = [row("f9e8d7c6-1", orphan.pid, 0), "{torn", row("a1b2c3d4-2", stranger.pid, 3600)];
  ws.write("../.personal-mcp/data/spawned_processes.jsonl", rows.join("\r\n"));
  const agent = await ws.connect();
  await agent.fails("sh_spawn_kill", { spawn_id: "a1b2c3d4" }, /not found/);
  assert.deepEqual(await agent.json("sh_spawn_list"), [{
    spawn_id: "f9e8d7c6",
    pid: orphan.pid,
    command: "npm run watch",
    status: "orphaned",
    note: "owner pid 5432 no longer running -- use sh_spawn_kill to stop it",
  }]);
  await agent.ok("sh_spawn_kill", { spawn_id: "f9e8d7c6" });
  assert.equal((await orphan.status).signal, "SIGTERM");
  stranger.kill("SIGHUP");
  assert.equal((await stranger.status).signal, "SIGHUP");
});
