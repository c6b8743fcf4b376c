import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { LIST_CONFIG, parseConfig, repositoryFilters } from "../../src/git/config.ts";
import { Git } from "../../src/git/git.ts";
import { repositoryRoot } from "../../src/git/root.ts";
import { git, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";

const gitFor = (ws: Workspace) => new Git("git", { PATH: Deno.env.get("PATH"), HOME: ws.home });

testWith(["git"], "bytes pass through git unchanged, up to a limit", async () => {
  await using ws = new Workspace();
  const [safe, folder] = [gitFor(ws), ws.path("new")];
  await safe.init(folder);
  const stdin = Buffer.alloc(1_000_000, "00ff0d0ac3", "hex");
  const id = (await safe.text(folder, ["hash-object", "-w", "--stdin"], { stdin })).trim();
  const show = ["cat-file", "blob", id];
  assert.ok((await safe.run(folder, show, { maxBytes: stdin.length })).stdout.equals(stdin));
  await assert.rejects(safe.run(folder, show, { maxBytes: stdin.length - 1 }), /too much/);
  await assert.rejects(safe.text(folder, ["no-such-command"], { stdin }), /git failed.*no-such-command/);
});

testWith(["git"], "a broken repository is not mistaken for the one around it", async () => {
  await using ws = new Workspace({ files: { "inner/.git/junk": "", "inner/a/b": "" } });
  git(ws.root, "init");
  assert.equal(repositoryRoot(ws.path("inner/a/missing")), ws.path("inner"));
  assert.equal(await gitFor(ws).tryText(ws.path("inner"), ["status"]), undefined);
  assert.match(await gitFor(ws).text(ws.path("inner"), ["status"], { discover: true }), /On branch main/);
});

testWith(["git"], "only a repository's own settings are a risk", async () => {
  await using ws = new Workspace();
  ws.write("../.gitconfig", '[filter "mine"]\nclean = cat\n');
  git(ws.root, "init");
  const own = {
    "user.name": ["x", "none"],
    "core.sshcommand": ["x", "unknown"],
    "alias.short": ["status", "unknown"],
    "alias.shell": ["!x", "program"],
    "diff.a.b.textconv": ["x", "program"],
    "filter.line\u2028break.clean": ["x", "program"],
    "lfs.extension.x.clean": ["x", "program"],
  };
  for (const [key, [value]] of Object.entries(own)) git(ws.root, "config", key, value);
  const config = parseConfig(await gitFor(ws).text(ws.root, LIST_CONFIG));
  const found = Object.fromEntries(config.map(({ key, value, risk }) => [key, [value, risk]]));
  for (const key of Object.keys(own)) assert.deepEqual(found[key], own[key], key);
  assert.deepEqual(found["filter.mine.clean"], ["cat", "none"]);
  assert.deepEqual(repositoryFilters(config), ["line\u2028break", "lfs"]);
});
