/** Create, move and delete. Each transfers an entry between two places, one of which may be history. */
import { errorCode, Failure } from "../../base/failure.ts";
import { chunksOf } from "../../files/read/regular_file.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import type { JobContext } from "../../workers/job.ts";
import { pathsIn, type Transfer } from "../file_action.ts";
import { ACROSS_VOLUMES, type ActionHandler, type Attempt, scratchBeside } from "./attempt.ts";
import {
  assertStillReal,
  changedMeanwhile,
  createFile,
  keptPath,
  modeOf,
  pathKey,
  removeEntry,
  removeScratch,
  setMode,
  setTime,
} from "./disk.ts";
import { draftOf, finishDraft } from "./draft.ts";
import { assertIntact, hasState, measureEntry } from "./entry_state.ts";

interface Endpoints {
  /** Missing for given bytes. */
  readonly from: string | undefined;
  readonly to: string;
  /** The original stays where it is. */
  readonly copying: boolean;
}

function endpointsOf({ action, token }: Attempt<Transfer>, context: JobContext): Endpoints {
  if (action.op === "move") return { from: action.from, to: action.path, copying: false };
  if (action.op === "delete") {
    const to = action.keep ? keptPath(token, context) : scratchBeside(action.path, token).trash;
    return { from: action.path, to, copying: false };
  }
  const { source, path: to } = action;
  if (source.type === "kept") {
    return { from: keptPath(source.token, context), to, copying: source.shared !== undefined };
  }
  return { from: source.type === "given" ? undefined : source.path, to, copying: true };
}

function assertPathsUnchanged(action: Transfer, { from, to }: Endpoints, context: JobContext): void {
  for (const path of pathsIn(action)) assertStillReal(path, context);
  if (action.op === "create" && action.source.type === "copy") assertStillReal(action.source.path, context);
  const sameEntry = from !== undefined && pathKey(from, context) === pathKey(to, context);
  if (!sameEntry && lstatIfExists(to)) throw changedMeanwhile(to);
}

/** A folder that gets another parent must itself be writable. */
function rename(from: string, to: string): void {
  try {
    Deno.renameSync(from, to);
  } catch (error) {
    const info = error instanceof Deno.errors.PermissionDenied ? lstatIfExists(from) : undefined;
    if (!info?.isDirectory || modeOf(info) & 0o200) throw error;
    let at = from;
    setMode(at, modeOf(info) | 0o200);
    try {
      Deno.renameSync(from, to);
      at = to;
    } finally {
      setMode(at, info.mode);
    }
  }
}

/** False if the two names are on different volumes. */
function tryRename(from: string, to: string): boolean {
  try {
    rename(from, to);
    return true;
  } catch (error) {
    if (errorCode(error) === "EXDEV") return false;
    throw error;
  }
}

/** Removes an entry in one step, by renaming it. Overlay file systems cannot rename some folders at all. */
export function removeAtOnce(path: string, token: string, context: JobContext): void {
  const { trash } = scratchBeside(path, token);
  if (lstatIfExists(path) && !tryRename(path, trash)) removeEntry(path);
  removeScratch(trash, context);
}

/** A copy can differ from its original (skipped entries, coarser times), so it is measured again. */
function withAfterState({ action, method }: Attempt<Transfer>, context: JobContext): Transfer {
  if (
    action.op === "delete" || (action.after !== undefined && (method === "rename" || action.kind === "file"))
  ) {
    return action;
  }
  return { ...action, after: measureEntry(action.path, context)?.state };
}

export const transfer: ActionHandler<Transfer> = {
  prepare({ action, token, bytes, withoutRename, syncLater }, context) {
    const ends = endpointsOf({ action, token }, context);
    const { from, to, copying } = ends;
    assertPathsUnchanged(action, ends, context);
    const { draft } = scratchBeside(to, token);
    if (from === undefined) {
      createFile(draft, bytes ? [bytes] : [], { sync: !syncLater });
      return { action, token, method: "draft", syncLater };
    }
    if (action.op === "create" && action.source.type === "kept" && action.source.shared) {
      assertIntact(from, action, context);
      createFile(draft, chunksOf(from, context), { mode: 0o600, sync: false });
      setTime(draft, action.source.shared.time);
      setMode(draft, action.source.shared.mode);
      return { action, token, method: "draft" };
    }
    const found = measureEntry(from, context, {
      like: action.before,
      copying,
      to: action.op === "delete" ? undefined : to,
    });
    if (!found || (action.before ?? found.state) !== found.state) throw changedMeanwhile(from);
    const { kind, files, bytes: size, state } = found;
    const drafted = copying || withoutRename;
    const isRemoved = !copying && (withoutRename || (action.op === "delete" && !action.keep));
    if (isRemoved && found.unremovable) {
      throw new Failure("system", `cannot remove ${from}: ${found.unremovable}.`);
    }
    const after = action.op === "delete" || (drafted && !state.startsWith("sha256:")) ? undefined : state;
    const known = { ...action, kind, files, bytes: size, before: state, after };
    if (!drafted || (action.op === "delete" && !action.keep)) {
      return { action: known, token, method: drafted ? "direct" : "rename" };
    }
    const bulk = action.op === "create" && action.source.type === "staged" && action.source.bulk;
    return {
      action: known,
      token,
      method: "draft",
      draft: draftOf({ from, to: draft, copying, bulk }, context),
    };
  },

  commit(prepared, context) {
    const { action, token, method } = prepared;
    const ends = endpointsOf(prepared, context);
    const { from = "", to, copying } = ends;
    const { draft } = scratchBeside(to, token);
    if (method === "draft" && !copying && !hasState(from, action.before, context)) {
      throw changedMeanwhile(from);
    }
    assertPathsUnchanged(action, ends, context);
    if (method === "direct") removeEntry(from);
    else if (method === "rename") {
      if (!tryRename(from, to)) return ACROSS_VOLUMES;
      if (action.op === "delete" && !action.keep) removeScratch(to, context);
    } else {
      if (prepared.draft) finishDraft(prepared.draft);
      Deno.renameSync(draft, to);
      if (!copying) {
        try {
          removeAtOnce(from, token, context);
        } catch (error) {
          if (hasState(from, action.before, context)) Deno.renameSync(to, draft);
          throw error;
        }
      }
    }
    return withAfterState(prepared, context);
  },

  settle(attempt, context) {
    const { action, token, method } = attempt;
    const { from, to, copying } = endpointsOf(attempt, context);
    const { draft } = scratchBeside(to, token);
    const gone = from !== undefined && !lstatIfExists(from);
    const arrived = lstatIfExists(to) !== undefined;
    const happened = action.op === "delete" && method !== "draft"
      ? method !== undefined && (arrived || (gone && !action.keep))
      : arrived && (method === "draft" ? !lstatIfExists(draft) : method === "rename" && gone);
    removeEntry(draft);
    if (from !== undefined && !copying) {
      // The process died with both copies in place. Remove the original only if they are identical.
      const twice = happened && method === "draft" && !gone;
      if (twice && [from, to].every((path) => hasState(path, action.before, context))) {
        removeAtOnce(from, token, context);
      }
      removeScratch(scratchBeside(from, token).trash, context);
    }
    return happened ? withAfterState(attempt, context) : undefined;
  },
};
