import assert from "node:assert/strict";
import { eventually, run, testWith } from "../support/programs.ts";
import { launch, Workspace } from "../support/workspace.ts";

/** Runs personal-mcp in a real terminal, answers its question, and returns the screen. */
async function atTerminal(ws, args, answer, finished) {
  const tmux = (...words) =>
    run("tmux", ["-S", ws.path("../tmux"), ...words], { env: ws.env(), clearEnv: true });
  const screen = (pattern) =>
    eventually(() => pattern.test(tmux("capture-pane", "-pJ")) && tmux("capture-pane", "-pJ"));
  const { command, args: own } = launch();
  tmux(
    "new-session",
    "-d",
    "-x",
    "200",
    "-y",
    "50",
    "sh",
    "-c",
    '"$@"; sleep 60',
    "sh",
    command,
    ...own,
    ...args,
  );
  try {
    await screen(/Your choice/);
    tmux("send-keys", answer, "Enter");
    return await screen(finished);
  } finally {
    tmux("kill-server");
    Deno.removeSync(ws.path("../tmux"));
  }
}

testWith(["tmux"], "the person answers at a terminal", async (t) => {
  await using ws = new Workspace({ files: { "a.txt": "old\n" } });
  const edit = (old_str, new_str) => ({ path: ws.path("a.txt"), old_str, new_str });

  await t.step("approve shows a running server's ticket with its diff", async () => {
    const agent = await ws.connect();
    await agent.ticket("fs_edit", edit("old", "new"));
    const piped = await ws.cli(["approve"], { input: "once\n" });
    assert.deepEqual([piped.code, /needs a person at a terminal/.test(piped.stderr)], [1, true]);
    await agent.ticket("fs_edit", edit("old", "new"));

    assert.match(await atTerminal(ws, ["approve"], "o", /Approved/), /-old *\n\+new/);
    await agent.ok("fs_edit", edit("old", "new"));
    assert.equal(ws.read("a.txt"), "new\n");
  });

  await t.step("Ctrl+C at the question changes nothing", async () => {
    await atTerminal(ws, ["call", "fs_edit", JSON.stringify(edit("new", "never"))], "C-c", /Denied/);
    assert.equal(ws.read("a.txt"), "new\n");
  });

  await t.step("call asks on the spot", async () => {
    await atTerminal(ws, ["call", "fs_edit", JSON.stringify(edit("new", "newer"))], "once", /Edited/);
    assert.equal(ws.read("a.txt"), "newer\n");
  });
});

Deno.test("call without a terminal reads, and changes nothing", async () => {
  const large = "line\n".repeat(100_000);
  await using ws = new Workspace({ files: { "large.txt": large } });
  const read = await ws.cli(["call", "fs_read", JSON.stringify({ path: ws.path("large.txt") })]);
  assert.deepEqual([read.code, read.stdout === large], [0, true]);
  const write = await ws.cli(["call", "fs_write", "-"], {
    input: JSON.stringify({ path: ws.path("b"), content: "x" }),
  });
  assert.deepEqual([write.code, JSON.parse(write.stdout).status, ws.exists("b")], [
    1,
    "permission_required",
    false,
  ]);
  const broken = await ws.cli(["call", "fs_read", "{path"]);
  assert.deepEqual([broken.code, /must be a JSON object/.test(broken.stderr)], [1, true]);
});

Deno.test("a wrong command line exits with 2 and says what is wrong", async () => {
  await using ws = new Workspace();
  const cases = [[["instal"], /neither a command/], [["--tools", "file"], /no group "file"/], [[
    "--port",
    "1",
  ], /goes with --http/]];
  for (const [args, message] of cases) {
    const { code, stderr } = await ws.cli(args);
    assert.deepEqual([code, message.test(stderr)], [2, true], stderr);
  }
});
