/** Reads a repository's git folder directly, so that most repositories need only one run of git. */
import { Buffer } from "node:buffer";
import { join, resolve } from "node:path";
import { fill, withFile } from "../platform/open_file.ts";
import type { CheckedPath } from "../policy/paths.ts";

export interface RepositoryLayout {
  readonly path: CheckedPath;
  /** A linked worktree of another repository. */
  readonly isWorktree: boolean;
  /** Its git folder has no HEAD, so git cannot list the repositories nested in it. */
  readonly lacksHead: boolean;
  /** An operation that was begun and not finished, such as "merge". */
  readonly unfinished: string | undefined;
  /** False only if its config certainly names no filter program. */
  readonly mayHaveFilters: boolean;
  /** False only if its config certainly names no remote. */
  readonly mayHaveRemotes: boolean;
  /** False only if its index certainly lists no submodule. */
  readonly mayHaveSubmodules: boolean;
}

/** Git allows no quoting or line break in a section's name, so a plain search cannot miss a section. */
const NAMES_FILTER = /\[\s*(filter|lfs\s*[".])/i;
const NAMES_REMOTE = /\[\s*remote/i;
const INCLUDES = /\[\s*include/i;
const IS_BARE = /^[ \t]*bare[ \t]*=[ \t]*true\b/im;
/** Mode 160000, as an index entry stores it. */
const SUBMODULE_MODE = Buffer.from([0, 0, 0xe0, 0]);
const UNFINISHED: Readonly<Record<string, string>> = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  BISECT_LOG: "bisect",
};
const UNKNOWN: Omit<RepositoryLayout, "path"> = {
  isWorktree: false,
  lacksHead: false,
  unfinished: undefined,
  mayHaveFilters: true,
  mayHaveRemotes: true,
  mayHaveSubmodules: true,
};

/**
 * `dotGit` describes the `.git` in `path`: a folder, or a file that names one. Undefined if that is a bare
 * repository kept next to its worktrees, because `path` is then not a work tree.
 */
export function inspectRepository(path: CheckedPath, dotGit: Deno.FileInfo): RepositoryLayout | undefined {
  try {
    const link = dotGit.isFile ? textOf(join(path, ".git")).replace(/^gitdir: |[\r\n]+$/g, "") : ".git";
    const own = dotGit.isDirectory ? join(path, link) : Deno.realPathSync(resolve(path, link));
    const names = Array.from(Deno.readDirSync(own), ({ name }) => name.toLowerCase());
    const holds = (name: string) => names.includes(name.toLowerCase());
    if (!holds("HEAD")) return { ...UNKNOWN, path, lacksHead: true };
    const isWorktree = holds("commondir");
    const config = isWorktree ? "" : textOf(join(own, "config"));
    if (!holds("index") && IS_BARE.test(config)) return undefined;
    // If the config is elsewhere or spans several files, only git can list all of it.
    const hasOtherConfig = link !== ".git" || isWorktree || holds("config.worktree") || INCLUDES.test(config);
    return {
      path,
      isWorktree,
      lacksHead: false,
      unfinished: Object.entries(UNFINISHED).find(([name]) => holds(name))?.[1],
      mayHaveFilters: hasOtherConfig || NAMES_FILTER.test(config),
      mayHaveRemotes: hasOtherConfig || NAMES_REMOTE.test(config),
      mayHaveSubmodules: names.some((name) => name.startsWith("sharedindex.")) ||
        (holds("index") && bytesOf(join(own, "index")).includes(SUBMODULE_MODE)),
    };
  } catch {
    // It is broken, or its git folder lies outside the roots. Running git shows which.
    return { ...UNKNOWN, path };
  }
}

/** Skips the path policy, because the content is only searched and never returned. */
function bytesOf(file: string): Buffer {
  return withFile(file, (descriptor) => {
    // Asking for the size would take longer than reading a small file.
    for (let bytes = Buffer.allocUnsafe(4000), filled = 0;; bytes = Buffer.concat([bytes], 4 * filled)) {
      if ((filled = fill(descriptor, bytes, filled)) < bytes.length) return bytes.subarray(0, filled);
    }
  }, () => false);
}

function textOf(file: string): string {
  return bytesOf(file).toString();
}
