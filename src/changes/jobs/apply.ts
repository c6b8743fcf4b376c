/** The stages of applying one action. See `attempt.ts`. */
import { dirname } from "node:path";
import { attempting, orUndefined } from "../../base/failure.ts";
import { whenNotHeld } from "../../platform/held_files.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import type { JobContext } from "../../workers/job.ts";
import { type FileAction, type FolderAction, type ModeChange, pathsIn } from "../file_action.ts";
import { type ACROSS_VOLUMES, type ActionHandler, type Attempt, scratchBeside } from "./attempt.ts";
import {
  assertStillReal,
  changedMeanwhile,
  isEmptyFolder,
  isStillReal,
  keptPath,
  modeOf,
  removeScratch,
  setMode,
  syncTogether,
  writtenToken,
} from "./disk.ts";
import { gitObjects } from "./git_objects.ts";
import { gitRefs } from "./git_refs.ts";
import { areOnTwoVolumes } from "./obstacles.ts";
import { rewrite } from "./rewrite.ts";
import { transfer } from "./transfer.ts";

const folder: ActionHandler<FolderAction> = {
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
      setMode(path, mode);
    } else if (op === "rmdir" && info?.isDirectory && isEmptyFolder(path)) Deno.removeSync(path);
    else if (!implied || (op === "mkdir" && !info?.isDirectory)) throw changedMeanwhile(path);
    return action;
  },

  settle({ action, method }) {
    const exists = lstatIfExists(action.path)?.isDirectory === true;
    return method !== undefined && exists === (action.op === "mkdir") ? action : undefined;
  },
};

const chmod: ActionHandler<ModeChange> = {
  prepare: ({ action, token }) => ({ action, token, method: "direct" }),

  commit({ action }, context) {
    assertStillReal(action.path, context);
    if (lstatIfExists(action.path)?.isSymlink !== false) throw changedMeanwhile(action.path);
    setMode(action.path, action.newMode);
    return action;
  },

  settle({ action, method }) {
    const info = lstatIfExists(action.path);
    return method !== undefined && info && modeOf(info) === action.newMode ? action : undefined;
  },
};

const HANDLERS = {
  chmod,
  objects: gitObjects,
  refs: gitRefs,
  mkdir: folder,
  rmdir: folder,
  create: transfer,
  move: transfer,
  delete: transfer,
  rewrite,
};

function withHandler<T>(action: FileAction, stage: (handler: ActionHandler<FileAction>) => T): T {
  const { op, path } = action;
  const what = op === "move"
    ? `move ${action.from} to ${path}`
    : `${op === "delete" || op === "rmdir" ? "delete" : "write"} ${path}`;
  return attempting(what, () => stage(HANDLERS[op]));
}

export function prepare(
  attempt: Attempt,
  context: JobContext,
): Attempt & { readonly happened?: FileAction | typeof ACROSS_VOLUMES } {
  const prepared = withHandler(attempt.action, (handler) => handler.prepare(attempt, context));
  return prepared.method === attempt.method ? { ...prepared, happened: commit(prepared, context) } : prepared;
}

export function commit(prepared: Attempt, context: JobContext): FileAction | typeof ACROSS_VOLUMES {
  const { os } = context.paths.rules;
  // Each try checks the state again, since whoever held the file may have been saving it.
  return withHandler(
    prepared.action,
    (handler) => whenNotHeld(os, () => handler.commit(prepared, context)),
  );
}

export function settle(attempt: Attempt, context: JobContext): FileAction | undefined {
  const redirected = pathsIn(attempt.action).find((path) => !isStillReal(path, context));
  if (redirected === undefined) {
    return withHandler(attempt.action, (handler) => handler.settle(attempt, context));
  }
  // Never read or remove through a link. The outcome is then known only if no commit had begun.
  if (attempt.method !== undefined) throw changedMeanwhile(dirname(redirected));
  return void discard([attempt.token], context);
}

/** The results as far as the first failure, which the caller meets again when it tries that one alone. */
function untilFailure<T>(attempts: readonly Attempt[], stage: (attempt: Attempt) => T | undefined): T[] {
  const results: T[] = [];
  for (const attempt of attempts) {
    const result = orUndefined(() => stage(attempt));
    if (result === undefined) break;
    results.push(result);
  }
  return results;
}

/** For actions on files that have nothing to do with each other. */
export async function prepareAll(attempts: readonly Attempt[], context: JobContext): Promise<Attempt[]> {
  const prepared = untilFailure(attempts, (attempt) => {
    const { action: { op, path }, token } = attempt;
    const withoutRename = op === "delete" &&
      areOnTwoVolumes(dirname(path), dirname(keptPath(token, context)));
    return prepare({ ...attempt, withoutRename, syncLater: true }, context);
  });
  const drafts = prepared.filter(({ syncLater }) => syncLater);
  await syncTogether(drafts.map(({ action, token }) => scratchBeside(action.path, token).draft), context);
  return prepared;
}

export function commitAll(prepared: readonly Attempt[], context: JobContext): FileAction[] {
  return untilFailure(prepared, (attempt) => {
    const happened = commit(attempt, context);
    return typeof happened === "object" ? happened : undefined;
  });
}

/** Deletes what history kept under these tokens. Each is renamed first, so that no undo finds half of it. */
export function discard(tokens: readonly string[], context: JobContext): void {
  for (const token of tokens) {
    const kept = keptPath(token, context);
    const { draft, trash } = scratchBeside(kept, token);
    removeScratch(draft, context);
    if (lstatIfExists(kept)) {
      removeScratch(trash, context);
      orUndefined(() => Deno.renameSync(kept, trash));
    }
    for (const path of [kept, trash, keptPath(writtenToken(token), context)]) removeScratch(path, context);
  }
}
