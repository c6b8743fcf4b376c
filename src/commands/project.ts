/** Which folder is the project that a command works in. */
import { basename, dirname, join, resolve } from "node:path";
import { orUndefined } from "../base/failure.ts";
import { entryAt } from "../base/presence.ts";
import { wordsOf } from "../base/text.ts";
import { repositoryRoot } from "../git/root.ts";
import { isWithin } from "../platform/paths.ts";
import type { PathPolicy } from "../policy/paths.ts";

const MANIFESTS = wordsOf("package.json pyproject.toml Cargo.toml go.mod Makefile CMakeLists.txt pom.xml");

/** `folder` and those above it, as far as they are allowed. */
export function upwards(folder: string, paths: PathPolicy): string[] {
  if (paths.rootOf(folder) === undefined) return [];
  return dirname(folder) === folder ? [folder] : [folder, ...upwards(dirname(folder), paths)];
}

/** Its repository, or else the outermost folder with a build's manifest, or else the folder itself. */
export function projectOf(folder: string, paths: PathPolicy): string {
  return repositoryRoot(folder, paths) ??
    upwards(folder, paths).findLast((each) =>
      each !== paths.rules.home && MANIFESTS.some((name) => entryAt(join(each, name)))
    ) ?? folder;
}

/**
 * Where git writes for a work tree whose `.git` is a file. `own` is false unless the other repository
 * acknowledges the work tree, since any command could have written such a file.
 */
export function gitStorage(gitFolder: string, projects: readonly string[], { rules }: PathPolicy) {
  if (basename(dirname(gitFolder)) !== "worktrees") {
    const outer = /^(.*)[\\/]\.git[\\/]modules[\\/]/.exec(gitFolder)?.[1];
    return {
      folder: gitFolder,
      own: outer !== undefined && projects.some((top) => isWithin(top, outer, rules.os)),
    };
  }
  const back = orUndefined(() => resolve(gitFolder, Deno.readTextFileSync(join(gitFolder, "gitdir")).trim()));
  return { folder: dirname(dirname(gitFolder)), own: projects.some((top) => back === join(top, ".git")) };
}
