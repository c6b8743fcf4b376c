import assert from "node:assert/strict";
import { eventually, git, run, testWith } from "../support/programs.ts";
import { commitAll, exec, project, SECRET, sleeper } from "./support.ts";

const NEEDS = ["bwrap", "git", "ps"];
const idIn = (text) => ({ spawn_id: /spawn_id (\w+)/.exec(text)?.[1] });

testWith(NEEDS, "what outlasts its call goes on in the background", async (t) => {
  await using ws = project({ config: { shell: { command_timeout_seconds: 1, max_spawns: 1 } } });
  const agent = await ws.connect({ approve: "session" });
  const slow = "echo early; until test -e go; do sleep 0.05; done; echo late | tee made";

  await t.step("a slow command, whose changes can still be undone", async () => {
    const text = await agent.ok("sh_exec", { command: slow });
    assert.match(text, /^Still running after 1s/);
    await agent.fails("sh_exec", { command: slow }, /timed out.*shell.max_spawns/s);
    await agent.ok("fs_write", { path: ws.path("go"), content: "" });
    assert.match(
      await agent.ok("sh_spawn_read", { ...idIn(text), timeout: 30 }),
      /early\nlate\nExit code: 0/,
    );
    await agent.ok("history_undo", { since: "10m", paths: [ws.path("made")] });
    assert.ok(!ws.exists("made"));
  });

  await t.step("but not one with a timeout", async () => {
    await agent.fails("sh_exec", { command: sleeper().command, timeout: 0.2 }, /was ended.*sh_spawn/s);
  });

  await t.step("a job started with &, with the line's own exit code", async () => {
    const job = sleeper();
    const { text } = await exec(agent, `${job.command} > log 2>&1 & echo started; exit 3`, { timeout: 30 });
    assert.match(text, /^Exit code: 3\n\[stdout\]\nstarted\n(?!\[stderr)/);
    await eventually(job.isRunning);
    await agent.ok("sh_spawn_kill", idIn(text));
    await eventually(() => !job.isRunning());
  });

  await t.step("one that cannot be kept is said to have ended", async () => {
    assert.match((await exec(agent, "(sleep 600 &)", { timeout: 30 })).text, /was ended.*sh_spawn/);
    assert.equal((await exec(agent, "true & wait", { timeout: 30 })).text, "Exit code: 0");
  });
});

testWith([...NEEDS, "npm"], "npm follows an untracked .npmrc, and asks if it holds a token", async () => {
  await using ws = project({ files: { "package.json": "{}" } });
  const agent = await ws.connect({ approve: "once" });
  ws.write(".npmrc", "save-prefix=~\n");
  assert.match((await exec(agent, "npm config get save-prefix")).text, /^~$/m);
  ws.write(".npmrc", `//r.test/:_authToken=${SECRET}\n`);
  assert.ok((await exec(agent, "cp .npmrc copy")).isError);
  agent.approve = "deny";
  assert.match((await exec(agent, "npm install")).prompt.message, /with the network and its secret files/);
});

testWith([...NEEDS, "ssh-keygen"], "git asks for what it needs the first time", async (t) => {
  await using ws = project({ files: { ".npmrc": "save-exact=true\n//r.test/:_authToken=${TOKEN}\n" } });
  const agent = await ws.connect({ approve: "once" });

  await t.step("and for nothing because of a harmless .npmrc", async () => {
    for (const command of ["git diff --exit-code", "git log -p", "git show"]) {
      await agent.ok("sh_exec", { command });
    }
    assert.deepEqual(agent.prompts, []);
    agent.approve = "deny";
    ws.write(".npmrc", `//r.test/:_authToken=${SECRET}\n`);
    assert.ok((await exec(agent, "git diff")).prompt);
    commitAll(ws, "token");
    ws.write(".npmrc", "");
    commitAll(ws, "no token");
    assert.ok((await exec(agent, "git log -p")).prompt);
  });

  await t.step("a push over SSH or HTTPS needs the person's credentials", async () => {
    for (const [name, url] of [["ssh", "git@example.com:a/b.git"], ["web", "https://example.com/a/b.git"]]) {
      git(ws.root, "remote", "add", name, url);
      assert.match((await exec(agent, `git push -u ${name} main`)).prompt.message, /Unconfined.*logs in/);
    }
    assert.match((await exec(agent, "git fetch web")).prompt.message, /with the network/);
    agent.approve = "once";
  });

  await t.step("a push to a folder that is not allowed works in one call", async () => {
    git(ws.home, "init", "--bare", "origin.git");
    git(ws.root, "remote", "add", "origin", "../origin.git");
    await agent.ok("sh_exec", { command: "git push -u origin main" });
    assert.equal(git(ws.root, "config", "branch.main.remote"), "origin\n");
  });

  await t.step("and so does a signed commit", async () => {
    const key = ws.path("../.ssh/id_sign");
    run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
    const settings = { "gpg.format": "ssh", "user.signingkey": key, "commit.gpgsign": "true" };
    for (const setting of Object.entries(settings)) {
      git(ws.root, "config", "--file", "../.gitconfig", ...setting);
    }
    const { prompt, isError, text } = await exec(agent, "git commit --allow-empty -m signed");
    assert.ok(!isError, text);
    assert.match(prompt.message, /signs with your key/);
    assert.match(git(ws.root, "cat-file", "commit", "HEAD"), /BEGIN SSH SIGNATURE/);
  });
});
