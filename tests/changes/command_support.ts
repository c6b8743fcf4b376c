import { existsSync } from "node:fs";
import { join } from "node:path";
import { git } from "../support/programs.ts";
import { snapshotOf } from "./support.ts";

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
