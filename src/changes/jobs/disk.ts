/** The file system calls that changes are made of. */
import { Buffer } from "node:buffer";
import { dirname, join } from "node:path";
import { asFailure, Failure, isMissing, orUndefined } from "../../base/failure.ts";
import { lstatIfExists, realPath } from "../../platform/real_path.ts";
import type { JobContext } from "../../workers/job.ts";
import { noteLeftover } from "../leftovers.ts";

const SYNCS_AT_ONCE = 16;
const BLOCK_BYTES = 4096;
const EMPTY_BLOCK = Buffer.alloc(BLOCK_BYTES);

export function changedMeanwhile(path: string): Failure {
  return new Failure("conflict", `${path} was changed by something else in the meantime.`);
}

/** A key that is equal for two spellings of one path. */
export function pathKey(path: string, { paths }: JobContext): string {
  return paths.rules.caseBlind ? path.normalize("NFC").toLowerCase() : path;
}

/** An allowed folder that lies in no other. */
export const isOutermost = (path: string, { paths }: JobContext): boolean =>
  paths.rules.roots.includes(path) && paths.rootOf(dirname(path)) === undefined;

/** False if a parent folder has become a link since the policy checked the path. */
export function isStillReal(path: string, context: JobContext): boolean {
  const folder = dirname(path);
  // An undo may make an allowed folder anew. What is above that, neither we nor tools can reach.
  if (isOutermost(path, context)) return true;
  try {
    return pathKey(realPath(folder), context) === pathKey(folder, context);
  } catch (error) {
    // Deno itself refuses to follow a link out of the roots.
    if (error instanceof Failure && error.kind === "refused") return false;
    throw error;
  }
}

export function assertStillReal(path: string, context: JobContext): void {
  if (!isStillReal(path, context)) throw changedMeanwhile(dirname(path));
}

export const timeOf = (info: Deno.FileInfo): number => info.mtime?.getTime() ?? 0;

export const modeOf = ({ mode }: Pick<Deno.FileInfo, "mode">): number => (mode ?? 0) & 0o7777;

/** False if that takes a copy: across volumes, on FAT, or for another person's file. */
export function tryLink(from: string, to: string): boolean {
  try {
    Deno.linkSync(from, to);
    return true;
  } catch (error) {
    if (isMissing(error)) throw error;
    return error instanceof Deno.errors.AlreadyExists;
  }
}

/** Gives a file that never changes a second name, unless that exists. It appears whole or not at all. */
export function linkOrCopy(from: string, to: string): void {
  if (tryLink(from, to) || lstatIfExists(to)) return;
  const draft = join(dirname(to), `tmp_${crypto.randomUUID()}`);
  try {
    Deno.copyFileSync(from, draft);
    Deno.renameSync(draft, to);
  } finally {
    removeEntry(draft);
  }
}

export function setTime(path: string, time: number): void {
  Deno.utimeSync(path, new Date(), new Date(time));
}

export function writeChunks(file: Deno.FsFile, chunks: Iterable<Uint8Array>): number {
  let total = 0;
  for (const chunk of chunks) {
    for (let done = 0; done < chunk.length;) done += file.writeSync(chunk.subarray(done));
    total += chunk.length;
  }
  return total;
}

const isEmptyBlock = (block: Uint8Array): boolean => block[0] === 0 && EMPTY_BLOCK.equals(block);

/**
 * Writes from `start` to the file's new end. It skips each block of zeros that the file has already or that
 * lies beyond its end, so that a sparse file takes no more space than it did.
 */
export function writeSparsely(file: Deno.FsFile, chunks: Iterable<Uint8Array>, start = 0): number {
  const oldSize = file.statSync().size;
  let at = start;
  const put = (bytes: Uint8Array, position: number) => {
    if (bytes.length === 0) return;
    file.seekSync(position, Deno.SeekMode.Start);
    writeChunks(file, [bytes]);
  };
  const isEmptyAt = (position: number) => {
    if (position >= oldSize) return true;
    const old = new Uint8Array(BLOCK_BYTES);
    file.seekSync(position, Deno.SeekMode.Start);
    return file.readSync(old) === BLOCK_BYTES && isEmptyBlock(old);
  };
  let written = start;
  for (const chunk of chunks) {
    let from = 0;
    for (let i = 0; i < chunk.length; i += BLOCK_BYTES) {
      if (chunk[i] !== 0 || !isEmptyBlock(chunk.subarray(i, i + BLOCK_BYTES)) || !isEmptyAt(at + i)) continue;
      put(chunk.subarray(from, i), at + from);
      from = i + BLOCK_BYTES;
    }
    put(chunk.subarray(from), at + from);
    at += chunk.length;
    if (from < chunk.length) written = at;
  }
  if (written < at || at < oldSize) file.truncateSync(at);
  return at - start;
}

/** Makes a file that must not exist yet, and returns its size. With `sync` it has reached the disk. */
export function createFile(
  path: string,
  chunks: Iterable<Uint8Array>,
  { mode, sync }: { mode?: number; sync: boolean },
): number {
  using file = Deno.openSync(path, { createNew: true, write: true, mode });
  const size = writeSparsely(file, chunks);
  if (sync) file.syncDataSync();
  return size;
}

/** A file system serves syncs that overlap with one write to its journal, so this beats one after another. */
export async function syncTogether(files: readonly string[], { paths }: JobContext): Promise<void> {
  const queue = files.values();
  const syncing = Array.from({ length: Math.min(files.length, SYNCS_AT_ONCE) }, async () => {
    for (const path of queue) {
      // Only Windows needs the right to write, which the file's mode may no longer give.
      using file = Deno.openSync(path, { read: true, write: paths.rules.os === "windows" });
      await file.syncData();
    }
  });
  // None may still be open when a failure has the files removed.
  await Promise.allSettled(syncing);
  await Promise.all(syncing);
}

export interface Owner {
  readonly uid: number | null;
  readonly gid: number | null;
}

/** False if only an administrator could set that owner. */
export function setOwner(path: string, { uid, gid }: Owner): boolean {
  const current = Deno.lstatSync(path);
  if (current.uid === uid && current.gid === gid) return true;
  try {
    Deno.chownSync(path, uid, gid);
    return true;
  } catch {
    return false;
  }
}

export function setMode(path: string, mode: number | null | undefined): void {
  if (typeof mode !== "number") return;
  try {
    Deno.chmodSync(path, mode & 0o7777);
  } catch (error) {
    // FAT and some network file systems have one mode for all, and refuse any other.
    if (!(error instanceof Deno.errors.PermissionDenied || error instanceof Deno.errors.NotSupported)) {
      throw error;
    }
  }
}

/** Opens read-only folders, and goes on past what it cannot remove. */
function removeInside(folder: string): void {
  if (!Deno.lstatSync(folder).isDirectory) return;
  setMode(folder, 0o700);
  for (const { name } of [...Deno.readDirSync(folder)]) {
    orUndefined(() => removeInside(join(folder, name)));
    orUndefined(() => Deno.removeSync(join(folder, name)));
  }
}

/** Removes whatever is at `path`, read-only folders included. It follows no link. */
export function removeEntry(path: string): void {
  try {
    Deno.removeSync(path, { recursive: true });
  } catch (error) {
    if (isMissing(error)) return;
    if (!(error instanceof Deno.errors.PermissionDenied)) throw asFailure(error, `remove ${path}`);
    removeInside(path);
    Deno.removeSync(path, { recursive: true });
  }
}

/** Removes as much as it can of an entry with a scratch name. The rest becomes a leftover. */
export function removeScratch(path: string, { historyFolder }: JobContext): void {
  try {
    removeEntry(path);
  } catch {
    noteLeftover(path, historyFolder);
  }
}

export function isEmptyFolder(path: string): boolean {
  return Array.from(Deno.readDirSync(path)).length === 0;
}

/** Where history keeps what the action with this token displaced. */
export function keptPath(token: string, { historyFolder }: Pick<JobContext, "historyFolder">): string {
  return join(historyFolder, "kept", token);
}

/** The name under which history keeps what a command wrote, where its diff does not tell. */
export const writtenToken = (token: string): string => `${token}.written`;
