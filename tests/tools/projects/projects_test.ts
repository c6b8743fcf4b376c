import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join, parse } from "node:path";
import { git, testWith } from "../../support/programs.ts";
import { Workspace } from "../../support/workspace.ts";

function commit(ws: Workspace, repository: string, files: Record<string, string>) {
  for (const [name, content] of Object.entries(files)) ws.write(`${repository}/${name}`, content);
  if (!ws.exists(`${repository}/.git`)) git(ws.path(repository), "init");
  git(ws.path(repository), "add", ".");
  git(ws.path(repository), "commit", "-m", "change");
  return ws.path(repository);
}

const addSubmodule = (parent: string, source: string, name: string) => {
  git(parent, "-c", "protocol.file.allow=always", "submodule", "add", source, name);
  git(parent, "commit", "-m", "add a submodule");
};

/** Each line of the report by its name, with single spaces. */
const rows = (report: string) =>
  Object.fromEntries(
    [...report.matchAll(/^ {2}(.+?) {2,}(.*)$/gm)].map((
      [, name, rest],
    ) => [name.replaceAll("\\", "/"), rest.replace(/ +/g, " ")]),
  );

testWith(["git"], "every state of a repository is reported truly", async (t) => {
  await using ws = new Workspace();
  const origin = commit(ws, "../origin", { a: "1", b: "1" });
  const clone = (name: string) => (git(ws.root, "clone", origin, name), ws.path(name));
  const short = git(origin, "rev-parse", "--short=7", "HEAD").trim();
  clone("clean");
  git(clone("dirty"), "mv", "a", "renamed");
  git(ws.path("dirty"), "config", "status.showUntrackedFiles", "no");
  ws.write("dirty/b", "2");
  ws.write("dirty/new", "");
  git(clone("detached"), "checkout", "--detach");
  git(clone("gone"), "update-ref", "-d", "refs/remotes/origin/main");
  git(ws.path("clean"), "worktree", "add", "../linked", "-b", "topic");
  git(origin, "worktree", "add", ws.path("of outside"), "-b", "outside");
  git(clone("never pushed"), "checkout", "-b", "topic");
  commit(ws, "never pushed", { a: "new" });
  git(ws.root, "clone", "--bare", origin, "trees/.bare");
  ws.write("trees/.git", "gitdir: ./.bare\n");
  git(ws.path("trees"), "worktree", "add", "main");
  git(ws.path("trees"), "update-ref", "refs/remotes/origin/main", "main");
  commit(ws, "bad-headless/sound", { a: "1" });
  Deno.mkdirSync(ws.path("bad-headless/.git"));
  git(ws.root, "init", "empty");
  addSubmodule(clone("super"), origin, "lib");
  ws.write("super/lib/a", "edited");
  commit(ws, "host", { ".gitignore": "ignored/\n" });
  commit(ws, "host/ignored/deep/nested", { a: "1" });
  commit(ws, "group/node_modules/dependency", { a: "1" });
  commit(ws, "embedding/inner", { a: "1" });
  commit(ws, "embedding", { a: "1" });
  ws.write("embedding/inner/a", "edited");
  for (const name of ["diverged", "merging"]) commit(ws, (clone(name), name), { a: "ours" });
  commit(ws, "../origin", { a: "theirs" });
  git(ws.path("diverged"), "fetch");
  assert.throws(() => git(ws.path("merging"), "pull", "--no-rebase"));
  for (const [name, file] of [["bad-head", "HEAD"], ["bad-index", "index"], ["bad-ref", "refs/heads/main"]]) {
    commit(ws, name, { a: "1" });
    ws.write(`${name}/.git/${file}`, "garbage");
  }
  ws.write("bad-link/.git", "gitdir: nowhere\n");
  const agent = await ws.connect();

  await t.step("project_git_status", async () => {
    const report = await agent.ok("project_git_status", { path: ws.root });
    const all = Object.entries(rows(report));
    const broken = all.filter(([, row]) => row.startsWith("error: "));
    assert.deepEqual(broken.map(([name]) => name), [
      "bad-head",
      "bad-headless",
      "bad-index",
      "bad-link",
      "bad-ref",
    ], report);
    assert.deepEqual(Object.fromEntries(all.filter((row) => !broken.includes(row))), {
      "bad-headless/sound": "[main, no upstream] clean",
      "clean": "[main] clean",
      "detached": `[detached at ${short}] clean`,
      "dirty": "[main] 3 uncommitted",
      "diverged": "[main] 1 to push, 1 to pull",
      "embedding": "[main, no upstream] changes in 1 submodule",
      "embedding/inner": "[main, no upstream, submodule] 1 uncommitted",
      "empty": "[main, no commits] clean",
      "gone": "[main, upstream origin/main is gone] 1 commit on no remote",
      "host": "[main, no upstream] clean",
      "host/ignored/deep/nested": "[main, no upstream] clean",
      "linked": "[topic, no upstream, worktree] clean",
      "merging": "[main] merge in progress, 1 uncommitted, 1 conflict, 1 to push, 1 to pull",
      "never pushed": "[topic, no upstream] 1 commit on no remote",
      "trees/main": "[main, no upstream, worktree] clean",
      "of outside": "[outside, no upstream] clean",
      "super": "[main] 1 to push, changes in 1 submodule",
      "super/lib": "[main, submodule] 1 uncommitted",
    });
    assert.equal(await agent.ok("project_git_status"), report);
  });

  await t.step("project_scan", async () => {
    const scan = rows(await agent.ok("project_scan"));
    assert.equal(scan.dirty, "[main] 3 uncommitted");
    assert.equal(scan.group, "not a repository");
    assert.equal(scan["host/ignored/deep/nested"], undefined);
    assert.deepEqual(rows(await agent.ok("project_scan", { path: ws.path("clean") })), {
      clean: "[main] clean",
    });
  });

  await t.step("paths that are not allowed, or no folder", async () => {
    await agent.fails("project_git_status", { path: origin }, /outside the allowed folders/);
    await agent.fails("project_git_status", { path: ws.path("missing") }, /no folder/);
  });
});

testWith(["git", "sh"], "nothing that a repository's config names is run", async () => {
  await using ws = new Workspace();
  const marker = (name: string) => join(ws.base, `ran-${name}`).replaceAll("\\", "/");
  const touch = (name: string) => `touch '${marker(name)}'; cat`;
  const setUps = {
    fsmonitor: (path) => git(path, "config", "core.fsmonitor", `touch '${marker("fsmonitor")}'; true`),
    clean: (path) => git(path, "config", "filter.x.clean", touch("clean")),
    process: (path) => git(path, "config", "filter.x.process", `touch '${marker("process")}'`),
    included(path) {
      git(path, "config", "--file", ".git/more", "filter.x.clean", touch("included"));
      git(path, "config", "include.path", "more");
    },
    worktree(path) {
      git(path, "config", "extensions.worktreeConfig", "true");
      git(path, "config", "--worktree", "filter.x.clean", touch("worktree"));
    },
    hook(path) {
      const script = `#!/bin/sh\ntouch '${marker("hook")}'\n`;
      Deno.writeTextFileSync(join(path, ".git/hooks/post-index-change"), script, { mode: 0o755 });
    },
    submodule(path) {
      addSubmodule(path, commit(ws, "../source", { ".gitattributes": "a filter=x", a: "1" }), "lib");
      git(join(path, "lib"), "config", "filter.x.clean", touch("submodule"));
      Deno.utimeSync(join(path, "lib/a"), 1, 1);
    },
  };
  for (const [name, setUp] of Object.entries(setUps)) {
    setUp(commit(ws, name, { ".gitattributes": "a filter=x", a: "1" }));
    Deno.utimeSync(ws.path(name, "a"), 1, 1);
  }
  const ran = () => Object.keys(setUps).filter((name) => existsSync(marker(name)));

  const report = await (await ws.connect()).ok("project_git_status");
  assert.match(report, /^8 repositories with nothing pending/);
  assert.deepEqual(ran(), []);

  // A plain `git status` does run each of them, so the test above can fail.
  for (const name of Object.keys(setUps)) {
    new Deno.Command("git", { args: ["status"], cwd: ws.path(name) }).outputSync();
  }
  assert.deepEqual(ran(), Object.keys(setUps));
});

testWith(["git", "sh"], "a partial clone fetches nothing, and a project's own git is not run", async () => {
  await using ws = new Workspace();
  const origin = commit(ws, "../origin", { a: "1" });
  git(origin, "config", "uploadpack.allowFilter", "true");
  git(ws.root, "clone", "--no-local", "--no-checkout", "--filter=tree:0", origin, "partial");
  git(ws.path("partial"), "config", "remote.origin.uploadpack", "touch ../fetched; git-upload-pack");
  Deno.writeTextFileSync(ws.write("bin/git", ""), `#!/bin/sh\ntouch '${ws.path("ran")}'\n`, { mode: 0o755 });
  const agent = await ws.connect({ env: { PATH: ws.path("bin") + delimiter + Deno.env.get("PATH") } });
  assert.match(rows(await agent.ok("project_git_status")).partial, /^error: /);
  assert.deepEqual([ws.exists("fetched"), ws.exists("ran")], [false, false]);
  const env = { GIT_NO_LAZY_FETCH: "0" };
  new Deno.Command("git", { args: ["status"], cwd: ws.path("partial"), env }).outputSync();
  assert.ok(ws.exists("fetched"));
});

Deno.test("project_find", async () => {
  const names = [
    "a/.env.example",
    "a/.env",
    "b/src/App.env.example",
    "b/node_modules/x/.env.example",
    "b/[id].ts",
  ];
  await using ws = new Workspace({ files: Object.fromEntries(names.map((name) => [name, ""])) });
  const agent = await ws.connect();
  const find = async (args) =>
    (await agent.ok("project_find", args)).split("\n").filter((line) => line.startsWith(ws.root));
  assert.deepEqual(await find({ pattern: "*.env.example" }), [ws.path(names[0]), ws.path(names[2])]);
  assert.deepEqual(await find({ pattern: "src/app.*" }), [ws.path(names[2])]);
  assert.deepEqual(await find({ pattern: "[id].ts" }), [ws.path(names[4])]);
  assert.deepEqual(await find({ pattern: ".env" }), []);
  assert.match(await agent.ok("project_find", { pattern: "*", max_results: 1 }), /More than 1 match/);
});

Deno.test("a whole disk is walked only when it is named", async () => {
  await using ws = new Workspace({ files: { "a.txt": "" } });
  ws.configure({ security: { paths_allow: [parse(ws.root).root] } });
  const agent = await ws.connect();
  assert.match(await agent.ok("project_git_status"), /whole disk.*nothing was scanned/);
  assert.match(await agent.ok("project_find", { pattern: "a.txt" }), /whole disk/);
  assert.equal(await agent.ok("project_find", { pattern: "a.txt", path: ws.root }), ws.path("a.txt"));
});
