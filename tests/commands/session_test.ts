import assert from "node:assert/strict";
import { CONFINER, eventually, git, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { exec, project, SECRET, sleeper } from "./support.ts";

async function open(agent, args = {}) {
  const { session_id } = await agent.json("sh_session_start", args);
  return {
    session_id,
    send: (command, more = {}) => exec(agent, command, { session_id, ...more }, "sh_session_send"),
  };
}

testWith([CONFINER, "git", "node", "ps"], "a bash session", async (t) => {
  await using ws = project({ files: { "sub/f": "" }, config: { shell: { max_sessions: 2 } } });
  const agent = await ws.connect({ approve: "once" });
  const { session_id, send } = await open(agent);

  await t.step("keeps its folder and variables, and knows each exit code", async () => {
    assert.match(session_id, /^ses_/);
    await send(`cd sub; plain="a 'b'\nc"; export WIDE=1 GONE=1`);
    await send("unset GONE");
    const { text, prompt } = await send('pwd; echo "$plain" $GONE; printenv WIDE; exit 4');
    assert.deepEqual([text, prompt], [`${ws.path("sub")}\na 'b'\nc\n1\nExit code: 4`, undefined]);
    assert.equal((await send("pwd", { working_dir: ws.root })).text, `${ws.root}\nExit code: 0`);
  });

  await t.step("cd - goes back", async () => {
    await send("cd sub");
    assert.equal((await send("cd -")).text, `${ws.root}\nExit code: 0`);
  });

  await t.step("is brought back from outside the allowed folders", async () => {
    await send("cd $HOME");
    assert.match((await send("ls a.txt")).text, /^a.txt\nExit code: 0\n\[The session cannot stay in/);
  });

  await t.step("does not take silence for the end, or a partial line for a prompt", async () => {
    assert.equal((await send("printf working; sleep 1.2; echo ' done'")).text, "working done\nExit code: 0");
  });

  await t.step("is a terminal, and gives clean text", async () => {
    assert.match((await send("test -t 1 && echo terminal")).text, /^terminal/);
    ws.write("drawn", `\x1b[31mred\x1b[0m\n10%\r100%\n${"w ".repeat(250)}end\n`);
    assert.equal((await send("cat drawn")).text, `red\n100%\n${"w ".repeat(250)}end\nExit code: 0`);
    git(ws.root, "commit", "--allow-empty", "-m", "line\n".repeat(200));
    assert.match((await send("git log")).text, /first\nExit code: 0$/);
  });

  await t.step("confines each command by its own verdict", async () => {
    assert.doesNotMatch((await send("cat .e*")).text, RegExp(SECRET));
    assert.match((await send("echo $(shutdown)")).text, /^Access denied/);
  });

  await t.step("reports a prompt, and takes the answer", async () => {
    assert.match((await send("read -p 'ok? ' answer")).text, /^ok\?\n\[Waiting for input/);
    assert.match((await send("yes")).text, /Exit code: 0\n\[This was typed into the program/);
    assert.match((await send("echo $answer")).text, /^yes\n/);
  });

  await t.step("asks about each line for a REPL, which survives Ctrl+C", async () => {
    assert.match((await send("node")).text, /Waiting for input/);
    agent.approve = "deny";
    assert.deepEqual((await send("fs.writeFileSync('made', '')")).prompt.choices, [
      "once",
      "session",
      "deny",
    ]);
    agent.approve = "once";
    assert.match(await agent.ok("sh_session_interrupt", { session_id }), /Waiting for input/);
    assert.match((await send("6 * 7")).text, /^42$/m);
    assert.match((await send(".exit")).text, /^Exit code: 0$/m);
    assert.ok(!ws.exists("made"));
  });

  await t.step("applies the lists inside a nested shell", async () => {
    await send("sh");
    assert.match((await send("shutdown")).text, /^Access denied: nothing was typed/);
    await send("exit");
  });

  await t.step("Ctrl+C ends a command and not the session", async () => {
    const sleep = sleeper();
    assert.match((await send(sleep.command, { timeout: 0.2 })).text, /Still running/);
    await eventually(sleep.isRunning);
    assert.match(await agent.ok("sh_session_interrupt", { session_id }), /Exit code: 130/);
    assert.match((await send("echo $answer")).text, /^yes\n/);
  });

  await t.step("never passes late output off as the next command's", async () => {
    await send("until test -e go; do sleep 0.05; done; echo late", { timeout: 0.1 });
    ws.write("go", "");
    await eventually(async () => !(await agent.json("sh_session_list"))[0].running);
    assert.equal(
      (await send("echo next")).text,
      "[The previous command]\nlate\nExit code: 0\n[This command]\nnext\nExit code: 0",
    );
  });

  await t.step("asks once a variable could steer a read-only program", async () => {
    await send("export GIT_EXTERNAL_DIFF=true");
    assert.match((await send("git diff")).prompt.message, /Contained/);
  });

  await t.step("is listed, limited and closed", async () => {
    await open(agent, { timeout: 2 });
    await agent.fails("sh_session_start", {}, /shell.max_sessions/);
    assert.equal((await agent.json("sh_history"))[0].recent.at(-1), "git diff");
    await agent.ok("sh_session_close", { session_id });
    await agent.fails("sh_session_read", { session_id }, /not found/);
    await eventually(async () => await agent.ok("sh_session_list") === "No active sessions");
  });
});

testWith(["zsh", "ps"], "zsh and sh sessions carry state, and end when the client goes", async () => {
  await using ws = new Workspace({ files: { "sub/f": "" }, config: { shell: { confinement: false } } });
  const agent = await ws.connect({ approve: "once" });
  const sleeps = [];
  for (const shell of ["zsh", "sh"]) {
    const { send } = await open(agent, { shell });
    await send("cd sub; a=1; export B=2");
    assert.equal((await send("ls; echo $a $B")).text, "f\n1 2\nExit code: 0");
    sleeps.push(sleeper());
    await send(sleeps.at(-1).command, { timeout: 0.1 });
    await eventually(sleeps.at(-1).isRunning);
  }
  await agent.close();
  await eventually(() => !sleeps.some((sleep) => sleep.isRunning()));
});
