import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { exec } from "../commands/support.ts";
import { git } from "../support/programs.ts";
import { changeIn, snapshotOf } from "./support.ts";

/** Lets any program run, after approval. */
export const ANY_PROGRAM = { security: { commands: { unlisted: "ask", deny: [] } } };

export const GIT_IDENTITY = "[user]\nname = Test\nemail = test@example.com\n[gc]\nautoDetach = false\n";

/** All that undoing a command promises to restore. It throws unless `git fsck` is content. */
export function stateOf(folder: string) {
  const files = Object.entries(snapshotOf(folder, { times: false }));
  const tree = Object.fromEntries(files.filter(([name]) => !/(^|\/)\.git(\/|$)/.test(name)));
  if (!existsSync(join(folder, ".git", "HEAD"))) return { tree };
  git(folder, "fsck", "--full", "--strict");
  return {
    tree,
    head: Deno.readTextFileSync(join(folder, ".git", "HEAD")),
    refs: git(folder, "for-each-ref"),
    index: git(folder, "ls-files", "--stage"),
    stashes: git(folder, "stash", "list", "--format=%H %s"),
  };
}

/** Runs a command that must change something, undoes it, and returns its result and its diffs. */
export async function undone(ws, agent, command, args = {}) {
  const folder = args.working_dir ?? ws.root;
  const before = stateOf(folder);
  const { text, prompt } = await exec(agent, command, args);
  assert.match(prompt.message, / can be undone/);
  assert.notDeepEqual(stateOf(folder), before, text);
  const id = changeIn(text);
  const diff = await agent.ok("history_diff", { id });
  await agent.ok("history_undo", { id });
  assert.deepEqual(stateOf(folder), before);
  return { text, diff };
}

/** Their long names make git's index large enough for a checkpoint to rely on it. */
export const PADDING = Array.from(
  { length: 400 },
  (_, n) => `${`${"p".repeat(240)}/`.repeat(4)}${n % 110}/${n}`,
);

/** Makes the allowed folder too large to be covered in passing, so that each repository has a tree of its own. */
export function bloat(ws) {
  for (const name of ["a", "b", "c"]) Deno.truncateSync(ws.write(`${name}.bin`, ""), 30 << 20);
}

/** Afterwards the index of each repository proves what its files hold. */
export async function settle(...repositories: string[]) {
  await new Promise((resolve) => setTimeout(resolve, 3100));
  for (const folder of repositories) git(folder, "update-index", "--force-write-index");
}

/** The bytes under a folder, each file counted once, without those that also have a name in `besides`. */
export function bytesIn(folder: string, besides = undefined) {
  const sizes = (path, found = new Map()) => {
    const info = Deno.lstatSync(path);
    if (info.isDirectory) { for (const { name } of Deno.readDirSync(path)) sizes(join(path, name), found); }
    else found.set(info.ino, info.size);
    return found;
  };
  const shared = besides ? sizes(besides) : new Map();
  return [...sizes(folder)].reduce((sum, [inode, size]) => sum + (shared.has(inode) ? 0 : size), 0);
}
