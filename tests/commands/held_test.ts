import assert from "node:assert/strict";
import { CONFINER, eventually, git, testWith } from "../support/programs.ts";
import { commitAll, exec, project } from "./support.ts";

const NEEDS = [CONFINER, "git", "perl"];
const heldIn = (text) => /sh_apply_held with id (\w+)/.exec(text)?.[1] ?? assert.fail(text);

testWith(NEEDS, "what could run later is held for the person", async (t) => {
  await using ws = project({ files: { ".vscode/tasks.json": "{}\n", "scripts/hooks/pre-push": "true\n" } });
  const agent = await ws.connect({ approve: "session" });
  const config = (key) => git(ws.root, "config", "--default", "", key).trim();

  await t.step("and is made only after an approval of its diff, which can be undone", async () => {
    const { text } = await exec(agent, "echo new > a.txt; echo 'echo hooked' > .git/hooks/pre-commit");
    assert.deepEqual([ws.exists(".git/hooks/pre-commit"), ws.read("a.txt")], [false, "new\n"]);
    agent.approve = "once";
    const applied = await agent.ok("sh_apply_held", { id: heldIn(text) });
    assert.match(agent.prompts.at(-1).message, /\+echo hooked/);
    assert.doesNotMatch(JSON.stringify(agent.prompts.at(-1)), /session/);
    assert.equal(ws.read(".git/hooks/pre-commit"), "echo hooked\n");
    await agent.ok("history_undo", { id: /chg_\w+/.exec(applied)[0] });
    assert.ok(!ws.exists(".git/hooks/pre-commit"));
    await agent.ok("history_undo", { id: /chg_\w+/.exec(text)[0] });
    assert.equal(ws.read("a.txt"), "hello\n");
  });

  await t.step("harmless git config is written, and only the rest is held", async () => {
    const line =
      "git remote add up ../up && git config core.hooksPath scripts/hooks && git branch -m trunk &&" +
      ` git config user.nick 'Zoë "Z" #1'`;
    const { text } = await exec(agent, line);
    assert.match(text, /Not made.*\.git\/config \(core\.hookspath\)/);
    assert.deepEqual(["remote.up.url", "user.nick", "core.hooksPath"].map(config), [
      "../up",
      'Zoë "Z" #1',
      "",
    ]);
    await agent.ok("sh_exec", { command: "git remote rename up origin" });
    await agent.ok("sh_apply_held", { id: heldIn(text) });
    assert.match(agent.prompts.at(-1).message, /\+\s*hookspath = scripts\/hooks/);
    assert.deepEqual(["core.hooksPath", "remote.origin.url"].map(config), ["scripts/hooks", "../up"]);
  });

  await t.step("settings that git writes while another is taken back are not lost", async () => {
    heldIn(
      (await exec(agent, "git config core.pager x; for i in {1..80}; do git config n.k$i v; done")).text,
    );
    assert.deepEqual([ws.read(".git/config").match(/k\d+ = v/g).length, config("core.pager")], [80, ""]);
  });

  await t.step("the folder that the config names for hooks counts too", async () => {
    heldIn((await exec(agent, "echo evil >> scripts/hooks/pre-push")).text);
    assert.equal(ws.read("scripts/hooks/pre-push"), "true\n");
  });

  await t.step("a checkout is done whole once its held part is approved", async () => {
    git(ws.root, "switch", "-c", "other");
    ws.write(".vscode/tasks.json", "[]\n");
    commitAll(ws, "second");
    await agent.ok("sh_apply_held", {
      id: heldIn(await agent.ok("sh_exec", { command: "git switch trunk" })),
    });
    assert.deepEqual([ws.read(".vscode/tasks.json"), git(ws.root, "status", "-s")], ["{}\n", ""]);
  });

  await t.step("new repositories, worktrees and copies of what is there need nothing", async () => {
    for (
      const line of ["git init -q fresh", "git clone -q . copy", "git worktree add -q tree", "mv copy moved"]
    ) {
      assert.doesNotMatch(await agent.ok("sh_exec", { command: line }), /Not made/, line);
    }
    assert.doesNotMatch(
      await agent.ok("sh_exec", { command: "rm -rf fresh moved; git worktree remove tree" }),
      /Not made/,
    );
    assert.equal(git(ws.root, "status", "-s"), "");
  });

  await t.step(
    "a background process is held unread, while the person and the tools go on editing",
    async () => {
      await agent.ok("sh_exec", { command: "ln scripts/hooks/pre-push alias" });
      const command =
        "until [ -e go ]; do sleep 0.05; done; echo x > .vscode/tasks.json; echo x > alias; echo x > .mcp.json; touch done; sleep 600";
      const { spawn_id } = await agent.json("sh_spawn", { command });
      ws.write(".vscode/tasks.json", "mine\n");
      await agent.ok("fs_write", { path: ws.path(".vscode/settings.json"), content: "approved\n" });
      ws.write("go", "");
      await eventually(() => ws.exists("done") && !ws.exists(".mcp.json"));
      assert.match(
        await agent.ok("sh_spawn_kill", { spawn_id }),
        /Not made.*the change to \.mcp\.json, scripts\/hooks\/pre-push\. /,
      );
      assert.deepEqual([ws.read(".vscode/tasks.json"), ws.read(".vscode/settings.json")], [
        "mine\n",
        "approved\n",
      ]);
    },
  );
});
