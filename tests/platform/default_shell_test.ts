/** Runs on every system, in its default shell and under whatever confinement it has. It is never skipped. */
import assert from "node:assert/strict";
import { delimiter, dirname } from "node:path";
import { stateOf } from "../changes/command_support.ts";
import { changeIn } from "../changes/support.ts";
import { CONFINER, eventually, findProgram } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";

const WINDOWS = Deno.build.os === "windows";
const PROGRAM = `
  const [job] = Deno.args;
  if (job === "fail") console.log("año"), console.error("oops"), Deno.exit(3);
  if (job === "change") {
    Deno.renameSync("Readme.txt", "README.txt");
    Deno.writeFileSync("data.bin", new Uint8Array([255, 0]));
    Deno.removeSync("año", { recursive: true }), Deno.writeTextFileSync("año", "now a file");
    Deno.mkdirSync("new/deep", { recursive: true }), Deno.renameSync("moved.txt", "new/deep/moved.txt");
  }
  if (job === "ask") console.log("got", prompt("name?"));
  if (job === "hold") Deno.openSync("held", { write: true }).lockSync(true), console.log("holding"), setInterval(() => {}, 1000);`;

Deno.test("commands in the system's default shell", async (t) => {
  await using ws = new Workspace({
    files: {
      "p.js": PROGRAM,
      held: "",
      "Readme.txt": "a\r\n",
      "data.bin": "\0",
      "año/b.txt": "b",
      "moved.txt": "c",
    },
    config: { security: { commands: { allow_prefix: ["deno"] } } },
  });
  const PATH = [dirname(Deno.execPath()), Deno.env.get("PATH")].join(delimiter);
  const agent = await ws.connect({ approve: "once", env: { PATH } });
  const command = (job) => `deno run -A p.js ${job}`;
  const isFree = () => {
    using held = Deno.openSync(ws.path("held"), { write: true });
    return held.tryLockSync(true);
  };

  await t.step("are confined where the system can, and the agent is told which shell it has", async () => {
    const { commands } = await agent.json("get_capabilities");
    assert.equal(commands.confined, findProgram(CONFINER) !== undefined, commands.summary);
    const { description } = (await agent.tools()).find(({ name }) => name === "sh_exec");
    assert.equal(/The default shell is (cmd|.*PowerShell)/.test(description), WINDOWS);
  });

  await t.step("report their exit code and both streams", async () => {
    await agent.fails(
      "sh_exec",
      { command: command("fail") },
      /^Exit code: 3\n\[stdout\]\naño\s+\[stderr\]\noops/,
    );
  });

  await t.step("can be undone, and redone", async () => {
    const before = stateOf(ws.root);
    const id = changeIn(await agent.ok("sh_exec", { command: command("change") }));
    const after = stateOf(ws.root);
    assert.notDeepEqual(after, before);
    const undoing = changeIn(await agent.ok("history_undo", { id }));
    assert.deepEqual(stateOf(ws.root), before);
    await agent.ok("history_undo", { id: undoing });
    assert.deepEqual(stateOf(ws.root), after);
  });

  await t.step("run in the background until they are killed", async () => {
    const { spawn_id } = await agent.json("sh_spawn", { command: command("hold") });
    await eventually(async () => /holding/.test(await agent.ok("sh_spawn_read", { spawn_id })));
    assert.ok(!isFree());
    await agent.ok("sh_spawn_kill", { spawn_id });
    await eventually(isFree);
  });

  await t.step({
    name: "take typed input in a session",
    // Wine gives the program no console.
    ignore: Deno.env.has("WINEPREFIX"),
    async fn() {
      const { session_id } = await agent.json("sh_session_start");
      const send = (command) => agent.ok("sh_session_send", { session_id, command });
      assert.match(await send(command("ask")), /name\?/);
      assert.match(await send("Ann"), /got Ann/);
    },
  });
});

Deno.test({
  name: "the agent is told of a default shell that is not bash",
  ignore: WINDOWS,
  async fn() {
    await using ws = new Workspace({ config: { shell: { default_shell: "sh" } } });
    const tools = await (await ws.connect()).tools();
    assert.match(tools.find(({ name }) => name === "sh_exec").description, /The default shell is sh\.$/);
  },
});
