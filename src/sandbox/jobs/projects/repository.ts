/** What can be told of a repository from its files, which spares most repositories a second run of git. */
import { Buffer } from "node:buffer";
import { fstatSync } from "node:fs";
import { join, resolve } from "node:path";
import { fill, withFile } from "../walk/open_file.ts";

export interface Repository {
  readonly path: string;
  /** A linked worktree of another repository. */
  readonly isWorktree: boolean;
  /** An operation that was begun and not finished, such as "merge". */
  readonly unfinished: string | undefined;
  /** False only if its config certainly names no filter program. */
  readonly mayHaveFilters: boolean;
  /** False only if its index certainly lists no submodule. */
  readonly mayHaveSubmodules: boolean;
}

/** A section's name can be neither quoted nor split, so a config without these holds no such key. */
const MAY_NAME_FILTER = /\[\s*(filter|include|lfs\s*[".])/i;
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

/** `dotGit` describes the `.git` in `path`: a folder, or a file that names one. */
export function inspectRepository(path: string, dotGit: Deno.FileInfo): Repository {
  try {
    const link = dotGit.isFile ? textOf(join(path, ".git")).replace(/^gitdir: |[\r\n]+$/g, "") : ".git";
    const own = dotGit.isDirectory ? join(path, link) : Deno.realPathSync(resolve(path, link));
    const names = Array.from(Deno.readDirSync(own), ({ name }) => name.toLowerCase());
    const holds = (name: string) => names.includes(name.toLowerCase());
    return {
      path,
      isWorktree: holds("commondir"),
      unfinished: Object.entries(UNFINISHED).find(([name]) => holds(name))?.[1],
      // Where the config lies elsewhere, or in several files, git is the one to say what it holds.
      mayHaveFilters: link !== ".git" || holds("commondir") || holds("config.worktree") ||
        MAY_NAME_FILTER.test(textOf(join(own, "config"))),
      mayHaveSubmodules: names.some((name) => name.startsWith("sharedindex.")) ||
        (holds("index") && bytesOf(join(own, "index")).includes(SUBMODULE_MODE)),
    };
  } catch {
    // It is broken, or its git folder lies outside the roots. Running git shows which.
    return { path, isWorktree: false, unfinished: undefined, mayHaveFilters: true, mayHaveSubmodules: true };
  }
}

function bytesOf(file: string): Buffer {
  return withFile(file, (descriptor) => {
    const bytes = Buffer.allocUnsafe(fstatSync(descriptor).size);
    return bytes.subarray(0, fill(descriptor, bytes));
  });
}

function textOf(file: string): string {
  return bytesOf(file).toString();
}
