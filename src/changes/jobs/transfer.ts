/** Creating, moving and deleting are one thing: an entry goes from one place to another, history being one. */
import { errorCode } from "../../base/failure.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import type { JobContext } from "../../workers/job.ts";
import { pathsIn, type Transfer } from "../file_action.ts";
import { ACROSS_VOLUMES, type Attempt, type Performer, scratchBeside } from "./attempt.ts";
import { assertStillReal, changedMeanwhile, createFile, keptPath, pathKey, removeEntry } from "./disk.ts";
import { draftOf, finishDraft } from "./draft.ts";
import { hasState, measureEntry } from "./entry_state.ts";

interface Ends {
  /** Missing for given bytes. */
  readonly from: string | undefined;
  readonly to: string;
  /** The original stays where it is. */
  readonly copying: boolean;
}

function endsOf({ action, token }: Attempt<Transfer>, context: JobContext): Ends {
  if (action.op === "move") return { from: action.from, to: action.path, copying: false };
  if (action.op === "delete") {
    const to = action.keep ? keptPath(token, context) : scratchBeside(action.path, token).trash;
    return { from: action.path, to, copying: false };
  }
  const { source, path: to } = action;
  if (source.type === "kept") return { from: keptPath(source.token, context), to, copying: false };
  return { from: source.type === "given" ? undefined : source.path, to, copying: true };
}

function assertWayIsClear(action: Transfer, { from, to }: Ends, context: JobContext): void {
  for (const path of pathsIn(action)) assertStillReal(path, context);
  if (action.op === "create" && action.source.type === "copy") assertStillReal(action.source.path, context);
  const respelled = from !== undefined && pathKey(from, context) === pathKey(to, context);
  if (!respelled && lstatIfExists(to)) throw changedMeanwhile(to);
}

/** False if the two names are on different volumes. */
function renamed(from: string, to: string): boolean {
  try {
    Deno.renameSync(from, to);
    return true;
  } catch (error) {
    if (errorCode(error) === "EXDEV") return false;
    throw error;
  }
}

/** Takes an entry out of sight in one step. Overlay file systems cannot rename some folders at all. */
function withdraw(path: string, token: string): void {
  if (!renamed(path, scratchBeside(path, token).trash)) removeEntry(path);
}

/** A copy is not its original (entries are left out, times may be coarser), so it is looked at afresh. */
function asArrived({ action, method }: Attempt<Transfer>, context: JobContext): Transfer {
  if (
    action.op === "delete" || (action.after !== undefined && (method === "rename" || action.kind === "file"))
  ) {
    return action;
  }
  return { ...action, after: measureEntry(action.path, context)?.state };
}

export const transfer: Performer<Transfer> = {
  prepare({ action, token, bytes, withoutRename }, context) {
    const ends = endsOf({ action, token }, context);
    const { from, to, copying } = ends;
    assertWayIsClear(action, ends, context);
    const { draft } = scratchBeside(to, token);
    if (from === undefined) {
      createFile(draft, bytes ? [bytes] : [], { sync: true });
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
    const after = action.op === "delete" || (drafted && !state.startsWith("sha256:")) ? undefined : state;
    const known = { ...action, kind, files, bytes: size, before: state, after };
    if (!drafted || (action.op === "delete" && !action.keep)) {
      return { action: known, token, method: drafted ? "direct" : "rename" };
    }
    return { action: known, token, method: "draft", draft: draftOf({ from, to: draft, copying }, context) };
  },

  commit(prepared, context) {
    const { action, token, method } = prepared;
    const ends = endsOf(prepared, context);
    const { from = "", to, copying } = ends;
    const { draft } = scratchBeside(to, token);
    if (method === "draft" && !copying && !hasState(from, action.before, context)) {
      throw changedMeanwhile(from);
    }
    assertWayIsClear(action, ends, context);
    if (method === "direct") removeEntry(from);
    else if (method === "rename") {
      if (!renamed(from, to)) return ACROSS_VOLUMES;
      if (action.op === "delete" && !action.keep) removeEntry(to);
    } else {
      if (prepared.draft) finishDraft(prepared.draft);
      Deno.renameSync(draft, to);
      if (!copying) {
        try {
          withdraw(from, token);
        } catch (error) {
          if (hasState(from, action.before, context)) Deno.renameSync(to, draft);
          throw error;
        }
        removeEntry(scratchBeside(from, token).trash);
      }
    }
    return asArrived(prepared, context);
  },

  settle(attempt, context) {
    const { action, token, method } = attempt;
    const { from, to, copying } = endsOf(attempt, context);
    const { draft } = scratchBeside(to, token);
    const gone = from !== undefined && !lstatIfExists(from);
    const arrived = lstatIfExists(to) !== undefined;
    const happened = action.op === "delete" && method !== "draft"
      ? method !== undefined && (arrived || (gone && !action.keep))
      : arrived && (method === "draft" ? !lstatIfExists(draft) : method === "rename" && gone);
    removeEntry(draft);
    if (from !== undefined && !copying) {
      // The process died with both in place. The original goes only if the two are provably alike.
      const twice = happened && method === "draft" && !gone;
      if (twice && [from, to].every((path) => hasState(path, action.before, context))) withdraw(from, token);
      removeEntry(scratchBeside(from, token).trash);
    }
    return happened ? asArrived(attempt, context) : undefined;
  },
};
