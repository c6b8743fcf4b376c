/** Checkpoints that take their files' ids from git's index, and checkpoints that are taken in advance. */
import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { trim } from "../../src/changes/checkpoints/jobs/trim.ts";
import { Scan, Tree } from "../../src/changes/checkpoints/jobs/tree.ts";
import { projectPlace, serverOf } from "../../src/changes/checkpoints/places.ts";
import { mayFilter } from "../../src/git/attributes.ts";
import { exec, SECRET } from "../commands/support.ts";
import { eventually, git, run, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { ANY_PROGRAM, bloat, PADDING, settle, stateOf, undone } from "./command_support.ts";
import { locationsOf, ownVolumes, startServer } from "./support.ts";

const TOOLS = ["git", "bash", "tr"];

function repository(ws, name, files, { config = [], padded = true } = {}) {
  const all = { ...Object.fromEntries((padded ? PADDING : []).map((file) => [file, "x"])), ...files };
  for (const [file, text] of Object.entries(all)) Deno.utimeSync(ws.write(`${name}/${file}`, text), 1e9, 1e9);
  const folder = ws.path(name);
  git(folder, "init");
  for (const setting of config) git(folder, "config", ...setting);
  git(folder, "add", "-A");
  git(folder, "commit", "-m", "first");
  // A loose object that is no younger than its file is not relied on.
  if (padded) git(folder, "repack", "-adq");
  return folder;
}

const placeIn = (ws, folder, part) => join(projectPlace(locationsOf(ws).history, folder), part);
const hasCheckpoint = (ws, folder) =>
  existsSync(placeIn(ws, folder, "trees")) &&
  readdirSync(placeIn(ws, folder, "trees")).some((name) => !name.endsWith(".new"));

testWith(
  TOOLS,
  "a large repository is taken from git's index, except where that could mislead",
  async (t) => {
    await using ws = new Workspace({ config: ANY_PROGRAM });
    const plain = repository(ws, "plain", {
      "forged": "content",
      "private": "mine",
      "moved/a": "a",
      "é/ü": "u",
      ".aws/notes": SECRET,
    });
    Deno.chmodSync(join(plain, "private"), 0o600);
    git(plain, "gc");
    git(plain, "update-index", "--refresh");
    // Change times come in whole seconds, so all three steps must fall in one.
    const rewrite = (text) => {
      Deno.utimeSync(ws.write("plain/racy", text), 1e9, 1e9);
      return Deno.lstatSync(join(plain, "racy")).ctime.getTime();
    };
    for (let n = 0, isRacy = false; !isRacy; n++) {
      const first = rewrite(`added ${"+".repeat(n)}`);
      git(plain, "add", "racy");
      isRacy = rewrite(`ADDED ${"+".repeat(n)}`) === first;
    }
    const converting = repository(ws, "converting", {
      ".gitattributes": "* text=auto\n",
      "unix": "a\nb\n",
      "windows": "c\r\nd\r\n",
      "mixed": "e\r\nf\n",
      "in/.gitattributes": "*.rot filter=rot\n",
      "in/deep/same-size.rot": "hello\n",
    }, { config: [["filter.rot.clean", "tr a-z n-za-m"], ["filter.rot.smudge", "tr a-z n-za-m"]] });
    git(converting, "sparse-checkout", "set", "--no-cone", "/*", "!/in/.gitattributes");
    const switched = repository(ws, "switched", {
      "gone": "a\r\nb\r\n",
      "unix": "c\r\n",
      "touched": "d\r\n",
      "other": "e\r\n",
      "mixed": "f\r\ng\n",
    }, {
      config: [["core.autocrlf", "true"]],
    });
    git(switched, "config", "core.autocrlf", "false");
    bloat(ws);
    await settle(plain, converting, switched);
    Deno.utimeSync(ws.write("plain/forged", "CONTENT"), 1e9, 1e9);
    Deno.mkdirSync(join(plain, "moved/empty"));
    const inFolder = (working_dir) => ({ working_dir, unconfined: true });

    await t.step("the next server records what a killed one's command did", async () => {
      const before = stateOf(plain);
      const first = await startServer(ws);
      const command = "rm -r p*/*/*/*/1; echo y > p*/*/*/*/2/2; echo x > begun; sleep 5";
      first.call("sh_exec", { command, ...inFolder(plain) }).catch(() => {});
      await eventually(() => ws.exists("plain/begun") && ws.read("plain/begun"));
      Deno.kill(first.pid, "SIGKILL");
      await first.closed;
      const [journal] = readdirSync(placeIn(ws, plain, "trees"));
      assert.ok(
        !Deno.readTextFileSync(join(placeIn(ws, plain, "trees"), journal)).includes('/2/2"'),
        "it was read",
      );
      await using next = await startServer(ws);
      await next.ok("history_undo");
      assert.deepEqual(stateOf(plain), before);
    });

    await using agent = await startServer(ws);

    await t.step("a copy of a tracked file in a hidden folder is not shown", async () => {
      const { diff } = await undone(ws, agent, "cp .a*/notes copy", inFolder(plain));
      assert.ok(!diff.includes(SECRET), diff);
    });

    await t.step("a change that keeps the size and the time is found", async () => {
      const command = "for f in p*/*/*/*/3/3; do touch -r $f t; printf y > $f; touch -r t $f; rm t; done";
      await undone(ws, agent, command, inFolder(plain));
    });

    await t.step("an edit in the second of `git add` comes back, though its time was reset", async () => {
      await undone(ws, agent, "rm racy", inFolder(plain));
    });

    await t.step("full modes, empty folders and unstaged edits come back, also without .git", async () => {
      await undone(
        ws,
        agent,
        "chmod 640 é/ü; mv moved elsewhere; rm -rf .git forged private",
        inFolder(plain),
      );
    });

    await t.step("only the files that git converts are read", async () => {
      await undone(ws, agent, "rm -r windows mixed in", inFolder(converting));
      const [journal] = readdirSync(placeIn(ws, converting, "trees"));
      const rows = Deno.readTextFileSync(join(placeIn(ws, converting, "trees"), journal));
      assert.deepEqual(["unix", "mixed"].map((name) => rows.includes(`["${name}","file"`)), [false, true]);
    });

    await t.step("line endings come back that git no longer converts", async () => {
      const { text } = await undone(
        ws,
        agent,
        "rm gone mixed; echo c > unix; touch touched",
        inFolder(switched),
      );
      assert.match(text, /Changed 3 files/);
    });

    await t.step("files that git has lost stay safe when checkpoints are trimmed", async () => {
      await exec(agent, "rm -rf .git", inFolder(switched));
      const servers = readdirSync(placeIn(ws, switched, "trees")).map(serverOf);
      const context = { historyFolder: locationsOf(ws).history };
      await eventually(() => trim({ servers, listedAt: 0, maxBytes: 0, oldest: 0 }, context));
      await undone(ws, agent, "rm -r p*/*/*/*/1 other", inFolder(switched));
    });
  },
);

testWith(TOOLS, "a repository's first checkpoint is taken once the agent works in it", async () => {
  await using ws = new Workspace({ config: ANY_PROGRAM });
  const [read, listed, edited] = ["read", "listed", "edited"].map((name) =>
    repository(ws, name, { a: "old" }, { padded: false })
  );
  await using agent = await startServer(ws);
  await agent.ok("fs_read", { path: join(read, "a") });
  await agent.ok("sh_exec", { command: "ls", working_dir: listed });
  await eventually(() => hasCheckpoint(ws, listed));
  await agent.ok("fs_edit", { path: join(edited, "a"), old_str: "old", new_str: "new" });
  await eventually(() => hasCheckpoint(ws, edited));
  assert.ok(!hasCheckpoint(ws, read));

  ws.write("listed/a", "by hand, after the checkpoint");
  await undone(ws, agent, "rm a", { working_dir: listed });
});

Deno.test("only a line that starts with # is a comment among attributes", () => {
  const lines = ["*.c# filter=x", "a#b ident\r\n", " # * filter=x", "* -text\nfilter -diff"];
  assert.deepEqual(lines.map(mayFilter), [true, true, false, false]);
});

Deno.test("a new file is found on a volume whose folder times stand still", async () => {
  await using ws = new Workspace();
  ws.write("in/old", "");
  const { lstatSync } = Deno, time = new Date(1e12 + 1);
  using _restore = { [Symbol.dispose]: () => Deno.lstatSync = lstatSync };
  Deno.lstatSync = (path) => {
    const info = lstatSync(path);
    return info.isDirectory ? { ...info, size: 0, mtime: time, ctime: time } : info;
  };
  const tree = new Tree(ws.root);
  const limits = { maxEntries: 100, maxFileBytes: 100, maxSkippedEntries: 0 };
  const context = { paths: { rules: { os: Deno.build.os }, notableNames: /^$/ }, checkpoint() {} };
  const created = (localDevice) =>
    new Scan(tree, { ...limits, localDevice }, context).differences.flatMap(({ item, before }) =>
      before ? [] : item.relative
    );
  created(undefined);
  ws.write("in/new", "");
  assert.deepEqual(created(lstatSync(ws.root).dev), []);
  assert.deepEqual(created(undefined), ["in/new"]);
});

testWith(
  [...TOOLS, "mkfifo"],
  "a checkpoint in advance that is stopped hides no edit elsewhere",
  async () => {
    await using ws = new Workspace({ config: ANY_PROGRAM });
    const used = repository(ws, "used", { "in/a": "old" }, { padded: false });
    const slow = repository(ws, "slow", { a: "old" });
    bloat(ws);
    await using agent = await startServer(ws);
    for (const name of ["b", "c", "d"]) await exec(agent, `touch ${name}`, { working_dir: used });
    ws.write("used/in/a", "by hand");

    // Git waits for this pipe while the checkpoint asks for its settings.
    const pipe = join(ws.base, "pipe");
    run("mkfifo", [pipe]);
    git(slow, "config", "include.path", pipe);
    await agent.ok("fs_edit", { path: join(slow, "a"), old_str: "old", new_str: "new" });
    using _writer = await Deno.open(pipe, { write: true });
    await undone(ws, agent, "rm in/a", { working_dir: used });
  },
);

testWith(
  [...TOOLS, "bwrap"],
  "objects on another volume that were too large in advance are kept",
  async () => {
    await using ws = new Workspace({ config: ANY_PROGRAM });
    const folder = repository(ws, "far", { a: "old" }, { padded: false });
    // Git ignores a pack without an index.
    Deno.truncateSync(ws.write(`far/.git/objects/pack/pack-${"0".repeat(40)}.pack`, ""), 33 << 20);
    bloat(ws);
    await using agent = await startServer(ws, { mounts: ownVolumes(folder) });
    await agent.ok("fs_edit", { path: join(folder, "a"), old_str: "old", new_str: "new" });
    await eventually(() => hasCheckpoint(ws, folder));
    const { text } = await undone(ws, agent, "rm -rf .git", { working_dir: folder, unconfined: true });
    assert.doesNotMatch(text, /left out/);
  },
);
