/** The stages of taking one action. See `attempt.ts`. */
import { dirname } from "node:path";
import { attempting } from "../../base/failure.ts";
import { whenNotHeld } from "../../platform/held_files.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import type { JobContext } from "../../workers/job.ts";
import { type FileAction, type FolderAction, pathsIn } from "../file_action.ts";
import {
  type ACROSS_VOLUMES,
  type Attempt,
  type Performer,
  type Preparation,
  type Prepared,
  scratchBeside,
} from "./attempt.ts";
import {
  assertStillReal,
  changedMeanwhile,
  giveMode,
  isEmptyFolder,
  isStillReal,
  keptPath,
  removeEntry,
} from "./disk.ts";
import { rewrite } from "./rewrite.ts";
import { transfer } from "./transfer.ts";

const folder: Performer<FolderAction> = {
  prepare({ action, token }) {
    const mode = action.op === "rmdir" ? lstatIfExists(action.path)?.mode ?? undefined : action.mode;
    return { action: { ...action, mode }, token, method: "direct" };
  },

  commit({ action }, context) {
    const { op, path, implied, mode } = action;
    assertStillReal(path, context);
    const info = lstatIfExists(path);
    if (op === "mkdir" && info === undefined) {
      Deno.mkdirSync(path);
      giveMode(path, mode);
    } else if (op === "rmdir" && info?.isDirectory && isEmptyFolder(path)) Deno.removeSync(path);
    else if (!implied || (op === "mkdir" && !info?.isDirectory)) throw changedMeanwhile(path);
    return action;
  },

  settle({ action, method }) {
    const exists = lstatIfExists(action.path)?.isDirectory === true;
    return method !== undefined && exists === (action.op === "mkdir") ? action : undefined;
  },
};

const PERFORMERS = {
  mkdir: folder,
  rmdir: folder,
  create: transfer,
  move: transfer,
  delete: transfer,
  rewrite,
};

function performing<T>(action: FileAction, stage: (performer: Performer<FileAction>) => T): T {
  const { op, path } = action;
  const what = op === "move"
    ? `move ${action.from} to ${path}`
    : `${op === "delete" || op === "rmdir" ? "delete" : "write"} ${path}`;
  return attempting(what, () => stage(PERFORMERS[op]));
}

export function prepare(
  attempt: Attempt & Preparation,
  context: JobContext,
): Prepared & { readonly happened?: FileAction | typeof ACROSS_VOLUMES } {
  const prepared = performing(attempt.action, (performer) => performer.prepare(attempt, context));
  return prepared.method === attempt.method ? { ...prepared, happened: commit(prepared, context) } : prepared;
}

export function commit(prepared: Prepared, context: JobContext): FileAction | typeof ACROSS_VOLUMES {
  const { os } = context.paths.rules;
  // Each try checks the state again, since whoever held the file may have been saving it.
  return performing(
    prepared.action,
    (performer) => whenNotHeld(os, () => performer.commit(prepared, context)),
  );
}

export function settle(attempt: Attempt, context: JobContext): FileAction | undefined {
  const misled = pathsIn(attempt.action).find((path) => !isStillReal(path, context));
  if (misled === undefined) {
    return performing(attempt.action, (performer) => performer.settle(attempt, context));
  }
  // Nothing is looked at or removed through a link. Only an action that was never committed can be told.
  if (attempt.method !== undefined) throw changedMeanwhile(dirname(misled));
  return void discard([attempt.token], context);
}

/** Frees what history kept under these tokens. A folder first leaves its name, so no undo finds half of it. */
export function discard(tokens: readonly string[], context: JobContext): void {
  for (const token of tokens) {
    const kept = keptPath(token, context);
    const { draft, trash } = scratchBeside(kept, token);
    removeEntry(draft);
    removeEntry(trash);
    if (lstatIfExists(kept)) Deno.renameSync(kept, trash);
    removeEntry(trash);
  }
}
