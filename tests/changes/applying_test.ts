import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { eventually, git, posixTest, run, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { changeIn, locationsOf, ownVolumes, snapshotOf, sql, startServer } from "./support.ts";

posixTest("a write keeps what the file is", async (t) => {
  await using ws = new Workspace();
  const agent = await ws.connect({ approve: "once" });
  const write = (name, content, more = {}) => agent.ok("fs_write", { path: ws.path(name), content, ...more });

  await t.step("its mode and owner", async () => {
    const path = ws.write("run.sh", "old");
    if (Deno.uid() === 0) Deno.chownSync(path, 1234, 1234);
    Deno.chmodSync(path, 0o4750);
    const { mode, uid, gid } = Deno.statSync(path);
    await write("run.sh", "new");
    const now = Deno.statSync(path);
    assert.deepEqual([ws.read("run.sh"), now.mode, now.uid, now.gid], ["new", mode, uid, gid]);
  });

  await t.step("its symbolic and hard links, through an undo too", async () => {
    Deno.linkSync(ws.write("one", "a longer old text"), ws.path("two"));
    Deno.symlinkSync("one", ws.path("link"));
    const before = snapshotOf(ws.root);
    await write("link", "new");
    assert.deepEqual([ws.read("one"), ws.read("two"), Deno.readLinkSync(ws.path("link"))], [
      "new",
      "new",
      "one",
    ]);
    await agent.ok("history_undo");
    assert.deepEqual(snapshotOf(ws.root), before);
  });

  await t.step("a program that has it open for appending", async () => {
    using log = Deno.openSync(ws.write("app.log", "1"), { append: true });
    await write("app.log", "2", { append: true });
    log.writeSync(new TextEncoder().encode("3"));
    assert.equal(ws.read("app.log"), "123");
  });
});

posixTest("what cannot work is refused before anyone is asked", async (t) => {
  await using ws = new Workspace({
    files: {
      a: "a",
      b: "b",
      "d/x": "x",
      "frozen": "f",
      "shut/x": "x",
      "secret/.env": "K=1",
      "open/key": "k",
    },
    config: { security: { paths_deny: ["**/.env*", "**/vault/key", "**/node_modules/**"] } },
  });
  Deno.chmodSync(ws.path("frozen"), 0o444);
  Deno.chmodSync(ws.path("shut"), 0o555);
  run("mkfifo", [ws.path("pipe")]);
  const before = snapshotOf(ws.root);
  const agent = await ws.connect({ approve: "once" });
  const move = (from, to) => ["fs_move", { source: ws.path(from), destination: ws.path(to) }];
  const cases = {
    "a missing source": [...move("nope", "c"), /does not exist/],
    "an existing destination": [...move("a", "b"), /already exists/],
    "a folder into itself": [...move("d", "d/e/f"), /into itself/],
    "a file as a folder": [...move("a", "b/c"), /not a folder|is a file/],
    "a FIFO": ["fs_delete", { path: ws.path("pipe") }, /FIFO/],
    "a read-only file": ["fs_write", { path: ws.path("frozen"), content: "" }, /cannot write .*read-only/],
    "a read-only folder": [
      "fs_write",
      { path: ws.path("shut/e/y"), content: "" },
      /cannot write .*read-only/,
    ],
    "moving a folder with a secret": [...move("secret", "public"), /hidden from tools/],
    "deleting a folder with a secret": [
      "fs_delete_directory",
      { path: ws.path("secret") },
      /hidden from tools/,
    ],
    "moving an entry to a denied place": [...move("open", "vault"), /would be hidden/],
  };
  for (const [name, [tool, args, pattern]] of Object.entries(cases)) {
    await t.step(name, async () => void await agent.fails(tool, args, pattern));
  }
  assert.deepEqual([agent.prompts, snapshotOf(ws.root)], [[], before]);
  Deno.chmodSync(ws.path("shut"), 0o755);

  await t.step("but bulk folders are moved too", async () => {
    ws.write("app/node_modules/m.js", "m");
    await agent.ok(...move("app", "moved"));
    assert.equal(ws.read("moved/node_modules/m.js"), "m");
  });
});

posixTest("lists of steps", async (t) => {
  await using ws = new Workspace({
    files: { a: "A", c: "C", "d/x": "X", "d/.env": "K=1", "../outside": "O" },
  });
  const agent = await ws.connect({ approve: "once" });
  const batch = (...steps) =>
    agent.ok("fs_batch", {
      dry_run: false,
      operations: steps.map(([action, from, to]) => ({
        action,
        source: ws.path(from),
        destination: ws.path(to),
      })),
    });

  await t.step("a later step sees the earlier ones", async () => {
    const before = snapshotOf(ws.root);
    await batch(["move", "a", "b"], ["move", "c", "a"], ["copy", "b", "n/e/w"], ["move", "n", "m"]);
    assert.deepEqual(["a", "b", "m/e/w"].map((name) => ws.read(name)), ["C", "A", "A"]);
    await agent.ok("history_undo");
    assert.deepEqual(snapshotOf(ws.root), before);
  });

  await t.step({
    name: "a name that is not Unicode is moved with its folder, and a copy says that it left it out",
    ignore: Deno.build.os !== "linux",
    async fn() {
      run("sh", ["-c", String.raw`mkdir odd && touch "odd/$(printf '\377')"`], { cwd: ws.root });
      assert.match(
        await batch(["move", "odd", "odder"], ["copy", "odder", "even"]),
        /1 entry with a name that is not valid/,
      );
      assert.deepEqual(["odder", "even"].map((name) => [...Deno.readDirSync(ws.path(name))].length), [1, 0]);
      await agent.ok("fs_delete_directory", { path: ws.path("odder") });
    },
  });

  await t.step("a copy leaves secrets out, says so, and follows no link", async () => {
    Deno.symlinkSync(ws.path("../outside"), ws.path("d/link"));
    assert.match(await batch(["copy", "d", "e"]), /skipped 1 denied/);
    assert.deepEqual(Object.keys(snapshotOf(ws.path("e"))).sort(), ["link", "x"]);
    assert.equal(Deno.readLinkSync(ws.path("e/link")), ws.path("../outside"));
  });
});

testWith(["git"], "what an approval covers", async (t) => {
  await using ws = new Workspace({
    files: {
      "repo/src/a": "a",
      "loose/b": "b",
      "repo/conf/settings.json": "{}",
      "repo/big": "x".repeat(3000),
    },
    config: { history: { max_bytes: 2000 } },
  });
  git(ws.path("repo"), "init", "-q");
  const agent = await ws.connect({ approve: "once" });
  const write = (name, content = "new") => agent.ok("fs_write", { path: ws.path(name), content });
  const prompts = async (work) => {
    agent.prompts = [];
    await work();
    return agent.prompts;
  };

  await t.step("a target that changed in between is asked about again", async () => {
    agent.approve = () => (agent.prompts.length === 1 && ws.write("loose/b", "theirs"), "once");
    const asked = await prompts(() => write("loose/b"));
    assert.equal(asked.length, 2);
    assert.match(asked[1].message, /-theirs/);
    agent.approve = "once";
  });

  await t.step("parallel edits of one file all land, with one prompt each", async () => {
    const numbers = [0, 1, 2, 3, 4, 5, 6, 7];
    const path = ws.write("loose/many", numbers.map((n) => `old${n}\n`).join(""));
    const edit = (n) => agent.ok("fs_edit", { path, old_str: `old${n}`, new_str: `new${n}\nand${n}` });
    assert.equal((await prompts(() => Promise.all(numbers.map(edit)))).length, numbers.length);
    assert.equal(ws.read("loose/many"), numbers.map((n) => `new${n}\nand${n}\n`).join(""));
  });

  await t.step("so do edits of one line", async () => {
    const words = [..."abcdefghijkl"].map((letter) => `<${letter}>`);
    const path = ws.write("loose/line", words.join(" "));
    const edit = (word) => agent.ok("fs_edit", { path, old_str: word, new_str: word.toUpperCase() });
    assert.equal((await prompts(() => Promise.all(words.map(edit)))).length, words.length);
    assert.equal(ws.read("loose/line"), words.join(" ").toUpperCase());
  });

  await t.step("an overwrite among many new files is shown first", async () => {
    const paths = [...Array(30).keys(), "thesis"].map((name) => ws.write(`packed/${name}`, "new"));
    await agent.ok("fs_compress", { paths, output_path: ws.path("all.zip") });
    ws.write("out/thesis", "mine");
    const [{ message }] = await prompts(() =>
      agent.ok("fs_extract", { zip_path: ws.path("all.zip"), output_dir: ws.path("out") })
    );
    assert.match(message, /31 entries: 1 overwritten, 30 new\noverwrite .*thesis/);
  });

  await t.step("a session covers the repository and no more", async () => {
    agent.approve = "session";
    await write("repo/src/a");
    agent.approve = "once";
    assert.equal((await prompts(() => write("repo/other/c"))).length, 0);
    assert.equal((await prompts(() => write("loose/c"))).length, 1);
    const out = { source: ws.path("repo/other/c"), destination: ws.path("loose/d") };
    assert.equal((await prompts(() => agent.ok("fs_move", out))).length, 1);
  });

  await t.step("a delete too, but never a file that runs later or what history cannot keep", async () => {
    const asked = await prompts(async () => {
      await agent.ok("fs_delete", { path: ws.path("repo/src/a") });
      await write("repo/.husky/pre-commit");
      if (Deno.build.os !== "windows") {
        Deno.symlinkSync(ws.write("repo/dot/bashrc", ""), ws.path("repo/.bashrc"));
      }
      await write("repo/.bashrc");
      await agent.ok("fs_move", { source: ws.path("repo/conf"), destination: ws.path("repo/.vscode") });
      assert.match(await write("repo/big"), /cannot be undone/);
    });
    assert.deepEqual(asked.map(({ choices }) => choices), Array(4).fill(["once", "deny"]));
    assert.equal(asked.findIndex(({ message }) => /cannot be undone/.test(message)), 3);
    assert.match(asked[2].message, /WARNING: .*settings.json/);
    await agent.fails("history_undo", {}, /cannot be undone/);
  });
});

testWith(["bwrap"], "dependency folders are moved with the keys that packages ship", async (t) => {
  const configs = {
    "as paths_skip": {},
    "as bulk in paths_deny": {
      paths_skip: [],
      paths_deny: ["**/node_modules/**", "**/*.pem", "**/app/**/*.key"],
    },
  };
  for (const [name, security] of Object.entries(configs)) {
    await t.step(name, async () => {
      await using ws = new Workspace({ files: { "app/node_modules/p/cert.pem": "c" }, config: { security } });
      const before = snapshotOf(ws.root);
      await using agent = await startServer(ws, { mounts: ownVolumes(ws.root) });
      const move = { source: ws.path("app"), destination: ws.path("moved") };
      const id = changeIn(await agent.ok("fs_delete_directory", { path: ws.path("app/node_modules") }));
      assert.match(agent.prompts[0].message, /1 entry hidden by paths_deny/);
      assert.ok((await agent.ok("history_list")).includes(id));
      await agent.ok("history_undo");
      await agent.ok("fs_move", move);
      await agent.fails("fs_read", { path: ws.path("moved/node_modules/p/cert.pem") }, /Access denied/);
      await agent.ok("history_undo");
      assert.deepEqual(snapshotOf(ws.root), before);

      const refusing = [
        "node_modules/p/id_rsa",
        "own.pem",
        ...security.paths_deny ? ["node_modules/lifted.key"] : [],
      ];
      for (const file of refusing) {
        const path = ws.write(`app/${file}`, "key");
        await agent.fails("fs_move", move, /hidden from tools/);
        Deno.removeSync(path);
      }
    });
  }
});

posixTest("moving the folder that a start-up file links into is never covered by a session", async () => {
  await using ws = new Workspace({ files: { "dot/rc": "" } });
  Deno.symlinkSync(ws.path("dot/rc"), join(ws.home, ".bashrc"));
  const agent = await ws.connect({ approve: "once" });
  await agent.ok("fs_move", { source: ws.path("dot"), destination: ws.path("away") });
  await agent.ok("history_undo");
  assert.deepEqual(agent.prompts.map(({ choices }) => choices), Array(2).fill(["once", "deny"]));
});

posixTest("a folder swapped for a link after approval leads nowhere", async (t) => {
  // Deno's permissions guard what is outside the root. Only our own checks guard what is denied inside it.
  const targets = ["../outside", "denied"];
  await using ws = new Workspace({
    files: Object.fromEntries(
      targets.flatMap((target) => [[`${target}/f`, "old"], [`${target}/sub/g`, "g"]]),
    ),
    config: { security: { paths_deny: ["**/denied"] } },
  });
  const look = () => targets.map((target) => snapshotOf(ws.path(target)));
  const before = look();
  const agent = await ws.connect({ approve: "once" });
  const calls = {
    fs_write: (d) => ({ path: join(d, "new"), content: "new" }),
    fs_edit: (d) => ({ path: join(d, "f"), old_str: "old", new_str: "new" }),
    fs_create_directory: (d) => ({ path: join(d, "made") }),
    fs_delete: (d) => ({ path: join(d, "f") }),
    fs_delete_directory: (d) => ({ path: join(d, "sub") }),
    fs_move: (d) => ({ source: ws.write("spare", ""), destination: join(d, "moved") }),
    history_undo: async (d) => {
      Deno.writeTextFileSync(join(d, "f"), "older");
      return { id: changeIn(await agent.ok("fs_write", { path: join(d, "f"), content: "old" })) };
    },
  };
  const spent = () => sql(ws, "SELECT 1 FROM tickets WHERE spent").length;
  const moments = {
    async "while the person is asked"(swap, call) {
      agent.approve = () => (swap(), "once");
      await call();
    },
    /** Holding the lock keeps the server waiting between its last plan and its first write. */
    async "after the last plan"(swap, call) {
      using lock = Deno.createSync(join(locationsOf(ws).history, "lock"));
      lock.lockSync(true);
      const [earlier, result] = [spent(), call()];
      await eventually(() => spent() > earlier);
      swap();
      lock.unlockSync();
      await result;
    },
  };
  for (const [moment, race] of Object.entries(moments)) {
    await t.step(moment, async () => {
      for (const target of targets) {
        for (const [tool, argsFor] of Object.entries(calls)) {
          const folder = Deno.makeTempDirSync({ dir: ws.root });
          cpSync(ws.path(target), folder, { recursive: true, preserveTimestamps: true });
          agent.approve = "once";
          const args = await argsFor(folder);
          const swap = () => {
            Deno.renameSync(folder, `${folder}.was`);
            Deno.symlinkSync(ws.path(target), folder);
          };
          await race(swap, () => agent.fails(tool, args, /Access denied|Conflict/));
          assert.deepEqual(look(), before, tool);
        }
      }
    });
  }
});

testWith(["bwrap"], "across volumes, and without privileges", async (t) => {
  await using ws = new Workspace({
    files: { "d/sub/x": "x", "d/run": "r", "shut/f": "old", "other/keep": "" },
  });
  Deno.symlinkSync("sub/x", ws.path("d/link"));
  Deno.mkdirSync(ws.path("d/empty"), { mode: 0o750 });
  Deno.chmodSync(ws.path("d/run"), 0o751);
  for (const name of ["d/sub", "shut"]) Deno.chmodSync(ws.path(name), 0o555);
  const before = snapshotOf(ws.root);
  await using agent = await startServer(ws, { mounts: ownVolumes(ws.root, ws.path("other")) });

  await t.step("a folder is moved, deleted and brought back whole", async () => {
    const original = snapshotOf(ws.path("d"));
    await agent.ok("fs_move", { source: ws.path("d"), destination: ws.path("other/d") });
    assert.deepEqual([snapshotOf(ws.path("other/d")), ws.exists("d")], [original, false]);
    await agent.ok("fs_delete_directory", { path: ws.path("other/d") });
    assert.deepEqual(Object.keys(snapshotOf(ws.path("other"))), ["keep"]);
    await agent.ok("history_undo", { since: "1h" });
    assert.deepEqual(snapshotOf(ws.root), before);
  });

  await t.step("a writable file in a read-only folder is written in place", async () => {
    await agent.ok("fs_write", { path: ws.path("shut/f"), content: "new" });
    assert.equal(ws.read("shut/f"), "new");
    await agent.ok("history_undo");
    assert.deepEqual(snapshotOf(ws.root), before);
  });

  await t.step("a folder that cannot be copied whole stays where it is", async () => {
    run("mkfifo", [ws.path("d/pipe")]);
    const withPipe = snapshotOf(ws.root);
    await agent.fails(
      "fs_move",
      { source: ws.path("d"), destination: ws.path("other/new/d") },
      /cannot be copied/,
    );
    assert.deepEqual(snapshotOf(ws.root), withPipe);
  });
  for (const name of ["d/sub", "shut"]) Deno.chmodSync(ws.path(name), 0o755);
});
