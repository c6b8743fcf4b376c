/**
 * Replaces a file's content, normally by renaming a draft over it. If that would break its hard links, lose
 * its owner or attributes, or cut off a program that appends to it, it is written in place, and a torn write
 * is rolled back from history.
 */
import { Buffer } from "node:buffer";
import { attempting } from "../../base/failure.ts";
import { chunksOf, openRegular } from "../../files/read/regular_file.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import type { JobContext } from "../../workers/job.ts";
import type { Rewrite } from "../file_action.ts";
import { type ActionHandler, type Attempt, scratchBeside } from "./attempt.ts";
import {
  assertStillReal,
  changedMeanwhile,
  createFile,
  keptPath,
  removeEntry,
  setMode,
  setOwner,
  setTime,
  timeOf,
  writeChunks,
  writeSparsely,
} from "./disk.ts";
import { ANY_STATE, assertIntact, hasState, measureEntry, statState } from "./entry_state.ts";

const startOf = ({ offset }: Rewrite): number => offset === "end" ? 0 : offset;

/** Holds the new content of an in-place write. */
const spoolPath = (token: string, context: JobContext): string =>
  scratchBeside(keptPath(token, context), token).draft;

/** True if the file has its new content already, as when an earlier action wrote it through a hard link. */
function isWritten({ path, offset, after }: Rewrite, context: JobContext): boolean {
  return offset === 0 && !!after?.startsWith("sha256:") && hasState(path, after, context);
}

function newContent({ action: { source }, bytes }: Attempt<Rewrite>, context: JobContext) {
  if (source.type === "given") return bytes ? [bytes] : [];
  return chunksOf(source.type === "kept" ? keptPath(source.token, context) : source.path, context);
}

/** The draft's size, or undefined if the folder or the file's owner rules a draft out. */
function tryDraft(
  draft: string,
  content: Iterable<Uint8Array>,
  original: Deno.FileInfo,
  sync: boolean,
): number | undefined {
  let size;
  try {
    size = createFile(draft, content, { mode: 0o600, sync });
  } catch (error) {
    if (error instanceof Deno.errors.PermissionDenied) return undefined;
    throw error;
  }
  if (!setOwner(draft, original)) return void removeEntry(draft);
  setMode(draft, original.mode);
  return size;
}

function overwrite(action: Rewrite, content: Iterable<Uint8Array>, time: number | undefined): void {
  const start = startOf(action);
  using file = openRegular(action.path, { read: true, write: true });
  writeSparsely(file, content, start);
  file.syncDataSync();
  restoreTime(action.path, time);
}

function restoreTime(path: string, time: number | undefined): void {
  try {
    if (time !== undefined) setTime(path, time);
  } catch (error) {
    // Only its owner may set a file's time.
    if (!(error instanceof Deno.errors.PermissionDenied)) throw error;
  }
}

/** Uses append mode, because seeking to the end could overwrite what another program appends meanwhile. */
function append({ path }: Rewrite, content: Iterable<Uint8Array>): void {
  using file = openRegular(path, { append: true });
  writeChunks(file, content);
  file.syncDataSync();
}

function withAfterState(action: Rewrite, context: JobContext): Rewrite {
  if (action.after !== undefined && !action.after.startsWith("stat:")) return action;
  const like = startOf(action) > 0 ? "stat:" : undefined;
  return { ...action, after: measureEntry(action.path, context, { like })?.state };
}

function readFrom(path: string, offset: number, context: JobContext): Buffer {
  return Buffer.concat([...chunksOf(path, context, offset)]);
}

/** A missing draft may never have been written. The backup is saved after the draft, so it tells which. */
function wasRenamed({ action, token }: Attempt<Rewrite>, context: JobContext): boolean {
  const { path, before, keep } = action;
  if (lstatIfExists(scratchBeside(path, token).draft) || (keep && !lstatIfExists(keptPath(token, context)))) {
    return false;
  }
  return before === ANY_STATE || !hasState(path, before, context);
}

/** Whether an interrupted in-place write got to its end. If it left the file torn, that is repaired. */
function settleInPlace({ action, token }: Attempt<Rewrite>, context: JobContext): boolean {
  const [kept, spool] = [keptPath(token, context), spoolPath(token, context)];
  if (!lstatIfExists(spool)) return !hasState(action.path, action.before, context);
  if (!lstatIfExists(kept)) return false;
  const now = readFrom(action.path, startOf(action), context);
  const next = readFrom(spool, 0, context);
  if (now.equals(next)) {
    restoreTime(action.path, action.newTime);
    return true;
  }
  const old = readFrom(kept, 0, context);
  // A torn write is a prefix of the new content, then the rest of the old. Anything else is a later edit.
  const differing = now.findIndex((byte, i) => byte !== next[i]);
  const cut = differing < 0 ? now.length : differing;
  const torn = !now.equals(old) && now.subarray(cut).equals(old.subarray(cut));
  if (torn) overwrite(action, [old], action.oldTime);
  return false;
}

export const rewrite: ActionHandler<Rewrite> = {
  prepare(attempt, context) {
    const { action, token, syncLater } = attempt;
    const { path, source } = action;
    assertStillReal(path, context);
    const info = lstatIfExists(path);
    if (!info?.isFile) throw changedMeanwhile(path);
    const offset = action.offset === "end" ? info.size : action.offset;
    const hasOtherNames = (info.nlink ?? 1) > 1;
    const before = action.offset === "end"
      ? statState(info)
      : hasOtherNames && isWritten(action, context)
      ? action.after
      : action.before ?? measureEntry(path, context)?.state;
    if (source.type === "kept" && offset === 0) {
      assertIntact(keptPath(source.token, context), action, context);
    }

    const { draft } = scratchBeside(path, token);
    const mayRename = !attempt.withoutRename && action.offset === 0 && !hasOtherNames;
    const drafted = mayRename ? tryDraft(draft, newContent(attempt, context), info, !syncLater) : undefined;
    const inPlace = drafted === undefined;
    const save = (target: string, content: Iterable<Uint8Array>) =>
      attempting(
        `save to history (${context.historyFolder})`,
        () => createFile(target, content, { mode: 0o600, sync: inPlace }),
      );
    const bytes = drafted ?? save(spoolPath(token, context), newContent(attempt, context));
    // A link would be quicker than a copy, but a program that has the file open could then write to history.
    if (action.keep || inPlace) save(keptPath(token, context), chunksOf(path, context, offset));
    if (!inPlace && action.newTime !== undefined) setTime(draft, action.newTime);
    const known = { ...action, offset, before, bytes, replaced: info.size - offset, oldTime: timeOf(info) };
    return { action: known, token, ...inPlace ? { method: "in_place" } : { method: "draft", syncLater } };
  },

  commit({ action, token, method }, context) {
    const { path } = action;
    const inPlace = method === "in_place";
    if (!hasState(path, action.before, context) && !(inPlace && isWritten(action, context))) {
      // With a backup at hand, `settle` could take the other change for a torn write.
      if (inPlace) removeEntry(keptPath(token, context));
      throw changedMeanwhile(path);
    }
    assertStillReal(path, context);
    if (method === "draft") Deno.renameSync(scratchBeside(path, token).draft, path);
    else {
      const spool = spoolPath(token, context);
      if (action.replaced === 0 && action.newTime === undefined) append(action, chunksOf(spool, context));
      else overwrite(action, chunksOf(spool, context), action.newTime);
      removeEntry(spool);
      if (!action.keep) removeEntry(keptPath(token, context));
    }
    return withAfterState(action, context);
  },

  settle(attempt, context) {
    const { action, token, method } = attempt;
    const { draft } = scratchBeside(action.path, token);
    const happened = method !== undefined && lstatIfExists(action.path)?.isFile &&
      (method === "draft" ? wasRenamed(attempt, context) : settleInPlace(attempt, context));
    if (!happened || !action.keep) removeEntry(keptPath(token, context));
    removeEntry(draft);
    removeEntry(spoolPath(token, context));
    return happened ? withAfterState(action, context) : undefined;
  },
};
