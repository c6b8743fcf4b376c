/** Undoing what commands did. */
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { commitAll, exec, project, SECRET } from "../commands/support.ts";
import { eventually, git, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { ANY_PROGRAM, bytesIn, stateOf, undone } from "./command_support.ts";
import { changeIn, locationsOf, snapshotOf, sql, startServer } from "./support.ts";

const POSIX = ["git", "bash", "sed"];
const changesIn = (ws) => sql(ws, "SELECT title FROM changes ORDER BY at").map(({ title }) => title);

testWith(POSIX, "what a command changed is one change in history", async (t) => {
  await using ws = project({ config: ANY_PROGRAM, files: { "src/b.txt": "one\ntwo\n", "key.pem": SECRET } });
  await using agent = await startServer(ws);

  await t.step("a bad sed after a good edit is undone, and the edit stays", async () => {
    await agent.ok("fs_edit", { path: ws.path("a.txt"), old_str: "hello", new_str: "good" });
    const { text, prompt } = await exec(agent, "sed -i s/o/0/g a.txt src/b.txt");
    assert.match(text, /\nChanged 2 files \(\+3 −3\) \[change chg_\w+\]$/);
    assert.doesNotMatch(prompt.message, /cannot be undone/);
    assert.match(await agent.ok("history_diff"), /sh_exec {2}sed -i s\/o\/0\/g.*\n-good\n\+g00d/s);
    await agent.ok("history_undo");
    assert.deepEqual([ws.read("a.txt"), ws.read("src/b.txt")], ["good\n", "one\ntwo\n"]);
  });

  await t.step("one that changed nothing leaves no change, and the repository is not altered", async () => {
    const [count, before] = [changesIn(ws).length, snapshotOf(ws.path(".git"))];
    assert.equal((await exec(agent, "touch a.txt && cp a.txt t && rm t")).text.includes("Changed"), false);
    assert.deepEqual(snapshotOf(ws.path(".git")), before);
    await exec(agent, "touch a.txt .gitignore && git status");
    assert.equal(changesIn(ws).length, count);
  });

  await t.step("a failure, a timeout and a cancellation are recorded", async () => {
    assert.match((await undone(ws, agent, "rm a.txt; exit 3")).text, /Exit code: 3/);
    await undone(ws, agent, "rm a.txt; sleep 600", { timeout: 1 });
    const stop = new AbortController();
    const command = "echo x > begun; sleep 600";
    const call = agent.call("sh_exec", { command }, { signal: stop.signal }).catch(() => {});
    await eventually(() => ws.exists("begun"));
    stop.abort();
    await call;
    await eventually(() => changesIn(ws).includes(command));
    await agent.ok("history_undo");
    assert.ok(!ws.exists("begun"));
  });

  await t.step("ignored and hidden files come back, and their content is never shown", async () => {
    ws.write("deep/.env.d/private-name", SECRET);
    const shown = [
      await undone(ws, agent, "git clean -fdx", { unconfined: true }),
      await undone(ws, agent, "sed -i s,KEY,key, .e*; mv key.p* plain.txt", { unconfined: true }),
      await undone(ws, agent, "cp .e* copy.txt; ln key.p* twin.txt", { unconfined: true }),
    ];
    const all = JSON.stringify([shown, agent.prompts, sql(ws, "SELECT patch FROM change_actions")]);
    assert.doesNotMatch(all, new RegExp(`${SECRET}`));
    assert.doesNotMatch(await agent.ok("history_list") + shown[0].diff, /private-name/);
    Deno.removeSync(ws.path("deep"), { recursive: true });
  });

  await t.step("modes, links, empty and read-only folders, and changes of kind", async () => {
    Deno.mkdirSync(ws.path("empty"), { mode: 0o750 });
    Deno.symlinkSync("../a.txt", ws.path("src/link"));
    Deno.chmodSync(ws.write("frozen/f", "f"), 0o444);
    Deno.chmodSync(ws.path("frozen"), 0o555);
    await undone(
      ws,
      agent,
      "chmod +x a.txt; chmod 700 src; rmdir empty; ln -sfn b.txt src/link; mkdir -p n/e/w",
    );
    await undone(ws, agent, "rm -rf src a.txt; echo x > src; mkdir a.txt; chmod -R u+w frozen; rm -r frozen");
    await undone(
      ws,
      agent,
      "mkdir ro; echo x > ro/f; chmod -R a-w ro src; sed -i s/good/bad/ a.txt; chmod 400 a.txt",
    );
    Deno.chmodSync(ws.path("frozen"), 0o755);
  });

  await t.step("a change that keeps the size and the time is found", async () => {
    await undone(ws, agent, "cp -p a.txt t; printf G | dd of=a.txt conv=notrunc; touch -r t a.txt; rm t");
  });

  await t.step("a file with two names is edited in place", async () => {
    Deno.linkSync(ws.write("first-name", "old\n"), ws.path("second-name"));
    await undone(ws, agent, "echo new > first-name");
    assert.equal(Deno.lstatSync(ws.path("second-name")).nlink, 2);
  });

  await t.step("the person's own edits before and after stay, and one path can be undone alone", async () => {
    ws.write("before.txt", "mine");
    const { text } = await exec(agent, "rm -r src; echo x > made");
    ws.write("after.txt", "mine");
    await agent.ok("history_undo", { id: changeIn(text), paths: [ws.path("src/b.txt")] });
    assert.deepEqual(["src/b.txt", "src/link", "made"].map((name) => ws.exists(name)), [true, false, true]);
    await agent.ok("history_undo", { id: changeIn(text) });
    assert.deepEqual(["before.txt", "after.txt", "made"].map((name) => ws.exists(name)), [true, true, false]);
  });

  await t.step("a change whose diff is cut short is merged with an edit by hand", async () => {
    const text = (first, last) => `${first.repeat(500_000)}\nbetween\n${last}\n`;
    ws.write("long.txt", text("a", "end"));
    const id = changeIn((await exec(agent, "sed -i 1y/a/b/ long.txt")).text);
    ws.write("long.txt", text("b", "by hand"));
    await agent.ok("history_undo", { id, paths: ["long.txt"] });
    assert.ok(ws.read("long.txt") === text("a", "by hand"));
    Deno.removeSync(ws.path("long.txt"));
  });

  await t.step("one that left nothing to undo leaves no change", async () => {
    assert.doesNotMatch((await exec(agent, "git commit -m nothing -- .gitignore")).text, /\[change/);
    const { text } = await exec(agent, "mkdir -p only/node_modules");
    assert.match(text, /cannot be undone: only.node_modules$/);
    Deno.removeSync(ws.path("only"), { recursive: true });
  });

  await t.step("a restored file shares nothing with history", async () => {
    ws.write("twice", "first");
    await undone(ws, agent, "rm twice");
    assert.equal(Deno.lstatSync(ws.path("twice")).nlink, 1);
  });

  await t.step("a file tool's edit during a command is its own change, in order", async () => {
    const before = stateOf(ws.root);
    const command = "echo 1 >> a.txt; until [ -e go ]; do sleep 0.02; done; echo 3 >> a.txt";
    const running = exec(agent, command);
    await eventually(() => ws.read("a.txt").includes("1"));
    const edit = changeIn(await agent.ok("fs_edit", { path: ws.path("a.txt"), old_str: "1", new_str: "2" }));
    await agent.ok("fs_write", { path: ws.path("go"), content: "" });
    const id = changeIn((await running).text);
    assert.doesNotMatch(await agent.ok("history_diff", { id }), /\/go\b|\+2/);
    assert.match(await agent.ok("history_diff", { id: edit }), /-1\n\+2/);
    await agent.ok("history_undo", {
      since: new Date(sql(ws, "SELECT at FROM changes WHERE id = ?", id)[0].at).toISOString(),
    });
    assert.deepEqual(stateOf(ws.root), before);
  });

  await t.step("sessions and background processes", async () => {
    const before = stateOf(ws.root);
    const { session_id } = await agent.json("sh_session_start");
    const sent = await agent.ok("sh_session_send", { session_id, command: "echo s > a.txt" });
    assert.match(sent, /Exit code: 0\nChanged 1 file/);
    const { spawn_id } = await agent.json("sh_spawn", { command: "rm a.txt; sleep 600" });
    await eventually(() => !ws.exists("a.txt"));
    assert.match(await agent.ok("sh_spawn_read", { spawn_id }), /Changed 1 file \(\+0 −1\)/);
    const during = await exec(agent, "echo x > other");
    assert.doesNotMatch(await agent.ok("sh_spawn_kill", { spawn_id }), /Changed/);
    assert.deepEqual(changesIn(ws).slice(-2), [
      "While this ran in the background: rm a.txt; sleep 600",
      "echo x > other",
    ]);
    assert.ok(changeIn(during.text));
    await agent.ok("history_undo", { since: changeIn(sent) });
    assert.deepEqual(stateOf(ws.root), before);
  });
});

testWith(POSIX, "git's own state is restored", async (t) => {
  await using ws = project({
    config: ANY_PROGRAM,
    files: { ".gitattributes": "*.crlf text\n", "w.crlf": "a\r\nb\r\n" },
  });
  const lines = Array.from({ length: 300 }, (_, n) => `line ${n}\n`).join("");
  for (const [branch, file] of [["side", "s"], ["main", "m"]]) {
    git(ws.root, "checkout", "-B", branch, "main");
    // Alike, so that git packs one as a delta of the other.
    for (const n of [1, 2]) ws.write(`${file}${n}`, lines + file.repeat(n));
    commitAll(ws, file);
  }
  ws.write("a.txt", "stashed\n");
  git(ws.root, "stash");
  git(ws.root, "gc");
  await using agent = await startServer(ws);
  const prune = () => {
    git(ws.root, "reflog", "expire", "--expire=now", "--all");
    git(ws.root, "gc", "--prune=now");
  };

  const commands = [
    "echo x > a.txt && git commit -am next",
    "git reset --hard HEAD~1",
    "git rebase side",
    "git stash drop",
    "git branch -D side",
    "git branch -D side && git stash clear && git reflog expire --expire=now --all && git gc --prune=now",
    "rm -rf .git m1 m2 w.crlf",
    "git init -q sub && cd sub && echo x > f && git add f && git commit -m inner",
  ];
  for (const command of commands) {
    await t.step(command, async () => void await undone(ws, agent, command, { unconfined: true }));
  }

  await t.step("removing a repository and starting another can be undone, redone and undone", async () => {
    const before = stateOf(ws.root);
    const since = changeIn((await exec(agent, "rm -rf .git", { unconfined: true })).text);
    await exec(agent, "git init", { unconfined: true });
    const after = stateOf(ws.root);
    const undo = changeIn(await agent.ok("history_undo", { since }));
    const redo = changeIn(await agent.ok("history_undo", { id: undo }));
    assert.deepEqual(stateOf(ws.root), after);
    await agent.ok("history_undo", { id: redo });
    assert.deepEqual(stateOf(ws.root), before);
  });

  await t.step("the index that an editor refreshed is no conflict, and no warning is needed", async () => {
    const before = stateOf(ws.root);
    const { text } = await exec(agent, "git rm -q m1 && git commit -qm gone");
    assert.match(text, /Changed 1 file .* and git's state \[change/);
    Deno.utimeSync(ws.path("a.txt"), 1e9, 1e9);
    git(ws.root, "status");
    await agent.ok("history_undo");
    assert.doesNotMatch(agent.prompts.at(-1).message, /run later/);
    assert.deepEqual(stateOf(ws.root), before);
  });

  git(ws.root, "stash", "clear");
  for (
    const command of [
      "git reset --hard HEAD~1",
      "git branch -D side",
      "git checkout -b new && git commit --allow-empty -m x",
    ]
  ) {
    await t.step(`${command}, after the person's own git gc`, async () => {
      const before = stateOf(ws.root);
      const { text } = await exec(agent, command, { unconfined: true });
      prune();
      await agent.ok("history_undo", { id: changeIn(text) });
      assert.deepEqual(stateOf(ws.root), before);
    });
  }

  await t.step("the person's later commit is a conflict", async () => {
    const { text } = await exec(agent, "git commit --allow-empty -m agent");
    git(ws.root, "commit", "--allow-empty", "-m", "person");
    prune();
    await agent.fails("history_undo", { id: changeIn(text) }, /Conflict: .*refs\/heads\/main/);
  });

  await t.step("a nested repository keeps its .git while a command runs, and comes back whole", async () => {
    ws.write("inner/f", "f");
    for (const args of [["init"], ["add", "f"], ["commit", "-m", "f"]]) git(ws.path("inner"), ...args);
    const inner = stateOf(ws.path("inner"));
    assert.match(
      (await undone(ws, agent, "ls -a inner; rm -rf inner", { unconfined: true })).text,
      /^\.git$/m,
    );
    assert.deepEqual(stateOf(ws.path("inner")), inner);
  });
});

testWith(POSIX, "what is left out is named", async (t) => {
  const history = { checkpoint_max_file_bytes: 1000, checkpoint_max_files: 100 };
  await using ws = new Workspace();
  const [small, large, other] = ["small", "large", "other"].map((name) => ws.path(name));
  ws.configure({
    history,
    security: { ...ANY_PROGRAM.security, paths_allow: [small, large, other, ws.home] },
  });
  for (const name of ["small/a", "small/node_modules/p/lib/i.js", "other/o"]) ws.write(name, "x\n");
  ws.write("small/big.bin", "x".repeat(1001));
  for (let n = 0; n < 101; n++) ws.write(`large/${n}`, "x");
  await using agent = await startServer(ws, { approve: "session" });
  const run = (command, working_dir = small) => exec(agent, command, { working_dir });

  await t.step("a project that is too large asks every time, and so does the home", async () => {
    for (
      const [folder, why] of [[large, /more than 100 files/], [large, /more than 100/], [
        ws.home,
        /whole home/,
      ]]
    ) {
      const { prompt } = await run("mkdir -p made", folder);
      assert.match(prompt.message, /This cannot be undone/);
      assert.match(prompt.message, why);
      assert.deepEqual(prompt.choices, ["once", "deny"]);
    }
    assert.deepEqual(changesIn(ws), []);
  });
  agent.approve = "once";

  await t.step("skipped folders and large files", async () => {
    assert.doesNotMatch((await run("echo y > a")).text, /left out/);
    const { text } = await run("echo y >> node_modules/p/lib/i.js; rm big.bin a");
    assert.match(text, /cannot be undone: big\.bin, node_modules\nChanged 1 file/);
    await agent.ok("history_undo");
    assert.match(agent.prompts.at(-1).message, /undo leaves out big\.bin, node_modules/);
    assert.equal(ws.read("small/a"), "y\n");
    assert.match((await run("rm -r node_modules")).text, /cannot be undone: node_modules$/);
  });

  await t.step("what was moved out of a skipped folder is not removed by an undo", async () => {
    ws.write("small/node_modules/q/only-copy", "x");
    assert.match((await run("mv node_modules/q q; echo > made")).text, /cannot be undone: .*\bq\b/);
    await agent.ok("history_undo");
    assert.deepEqual([ws.exists("small/q/only-copy"), ws.exists("small/made")], [true, false]);
  });

  await t.step("an undo names the commands of which history has no change", async () => {
    const preview = (args) => agent.ok("history_undo", { ...args, dry_run: true });
    const since = changeIn((await run("echo z > a; mkdir -p node_modules/p")).text);
    await run("rm -r node_modules/p");
    await run("mkdir -p later", large);
    for (const args of [{ since: "1h" }, { since }, {}]) {
      const text = await preview(args);
      assert.match(text, /Stays, .*left out what `rm -r node_modules\/p` did \(.*small.node_modules\)/);
      assert.match(text, /Stays, .*`mkdir -p later` ran without a checkpoint \(.*large\)/);
    }
    assert.doesNotMatch(await preview({ since, paths: [small] }), /without a checkpoint/);
    assert.match(
      await agent.ok("history_list", { limit: 2 }),
      /^\(no id\).*mkdir -p later.*\n {2}no checkpoint of .*large\n\(no id\).*rm -r node_modules.p.*\n.*\nchg_.*echo z/,
    );
    assert.doesNotMatch(
      await agent.ok("history_list", { before: since }),
      /mkdir -p later|rm -r node_modules.p/,
    );
    assert.doesNotMatch(await agent.ok("history_list", { path: small }), /mkdir -p later/);
  });

  await t.step("another allowed folder is covered, named or not", async () => {
    const { text } = await exec(agent, "d=other; echo changed > ../$d/o", {
      working_dir: small,
      unconfined: true,
    });
    await agent.ok("history_undo", { id: changeIn(text) });
    assert.equal(ws.read("other/o"), "x\n");
  });
});

testWith(POSIX, "each content is kept once, for all servers, and not at all if git has it", async () => {
  const SIZE = 300_000;
  await using ws = project({ config: ANY_PROGRAM, files: { tracked: randomBytes(SIZE) } });
  const loose = randomBytes(SIZE);
  for (const name of ["one", "two"]) ws.write(name, loose);
  const used = () => Math.round(bytesIn(locationsOf(ws).history, ws.path(".git")) / SIZE);
  for (const chat of [1, 2]) {
    await using agent = await startServer(ws);
    await exec(agent, `echo ${chat} > one; cp two one`);
    await exec(agent, "rm one");
    await exec(agent, "cp two one");
    assert.equal(used(), 1);
  }
});

testWith(POSIX, "commands can be undone after the config has changed", async () => {
  await using ws = new Workspace({ files: { a: "old" }, config: ANY_PROGRAM });
  await using agent = await startServer(ws);
  await undone(ws, agent, "rm a");
  ws.configure({ ...ANY_PROGRAM, history: { checkpoint_max_file_bytes: 1000 } });
  ws.write("a", "by hand");
  ws.write("large", "x".repeat(1001));
  await eventually(async () => {
    const { text, isError } = await exec(agent, "echo x >> large");
    assert.ok(!isError, text);
    return text.includes("left out");
  });
  await undone(ws, agent, "rm a");
});

testWith(POSIX, "an allowed folder that a command removed comes back", async () => {
  await using ws = project({ config: ANY_PROGRAM, files: { "d/f": "f" } });
  const before = stateOf(ws.root);
  await using agent = await startServer(ws);
  const { text } = await exec(agent, `rm -rf ${ws.root}`, { unconfined: true });
  assert.ok(!ws.exists(""), text);
  await agent.ok("history_undo", { id: changeIn(text) });
  assert.deepEqual(stateOf(ws.root), before);
  await undone(ws, agent, "rm a.txt");
});

testWith(POSIX, "a pack that only history still holds counts against its limit, once", async () => {
  const SIZE = 300_000;
  await using ws = project({ config: ANY_PROGRAM, files: { tracked: randomBytes(SIZE) } });
  git(ws.root, "gc");
  const counted = () => Math.round(sql(ws, "SELECT total(size) AS size FROM change_actions")[0].size / SIZE);
  {
    await using agent = await startServer(ws);
    for (const n of [1, 2]) await exec(agent, `git commit --allow-empty -m ${n}`);
  }
  assert.equal(counted(), 0);
  git(ws.root, "gc");
  await using agent = await startServer(ws);
  await agent.ok("fs_write", { path: ws.path("new"), content: "" });
  assert.equal(await eventually(counted), 1);
});

testWith(POSIX, "the next server records what a killed one's command did", async () => {
  await using ws = project({ config: ANY_PROGRAM });
  const before = stateOf(ws.root);
  const first = await startServer(ws);
  const command = "git rm -q a.txt; echo x > begun; sleep 5";
  first.call("sh_exec", { command }).catch(() => {});
  await eventually(() => ws.exists("begun") && ws.read("begun"));
  Deno.kill(first.pid, "SIGKILL");
  await first.closed;
  await using next = await startServer(ws);
  assert.match(await next.ok("history_list"), /sh_exec {2}git rm -q a\.txt.*\(interrupted\)/);
  await next.ok("history_undo");
  assert.deepEqual(stateOf(ws.root), before);
});

Deno.test("without git, watches or confinement, on every system", async () => {
  const config = { ...ANY_PROGRAM, search: { watch_files: false } };
  await using ws = new Workspace({ config, files: { "a.txt": "a\r\n", "d/b.txt": "b\r\n", ".env": SECRET } });
  const agent = await ws.connect({ approve: "once" });
  const [shell, command] = Deno.build.os === "windows"
    ? ["cmd", "echo z> a.txt & del .env & rmdir /s /q d & mkdir n & echo n> n\\new.txt"]
    : ["sh", "echo z > a.txt; rm -r .env d; mkdir n; echo n > n/new.txt"];
  const { text } = await undone(ws, agent, command, { shell, unconfined: true });
  assert.match(text, /Changed 4 files \(\+2 −2\)/);
});
