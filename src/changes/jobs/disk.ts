/** The file system calls that changes are made of. */
import { dirname, join } from "node:path";
import { asFailure, Failure, isMissing } from "../../base/failure.ts";
import { lstatIfExists, realPath } from "../../platform/real_path.ts";
import type { JobContext } from "../../workers/job.ts";

export function changedMeanwhile(path: string): Failure {
  return new Failure("conflict", `${path} was changed by something else in the meantime.`);
}

/** A key that is equal for two spellings of one path. */
export function pathKey(path: string, { paths }: JobContext): string {
  return paths.rules.caseBlind ? path.normalize("NFC").toLowerCase() : path;
}

/** False if a parent folder has become a link since the policy checked the path. */
export function isStillReal(path: string, context: JobContext): boolean {
  const folder = dirname(path);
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

/** Makes a file that must not exist yet, and returns its size. With `sync` it has reached the disk. */
export function createFile(
  path: string,
  chunks: Iterable<Uint8Array>,
  { mode, sync }: { mode?: number; sync: boolean },
): number {
  using file = Deno.openSync(path, { createNew: true, write: true, mode });
  const size = writeChunks(file, chunks);
  if (sync) file.syncDataSync();
  return size;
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

function makeRemovable(path: string): void {
  const info = Deno.lstatSync(path);
  if (!info.isDirectory) return;
  Deno.chmodSync(path, 0o700);
  for (const { name } of Deno.readDirSync(path)) makeRemovable(join(path, name));
}

/** Removes whatever is at `path`, read-only folders included. It follows no link. */
export function removeEntry(path: string): void {
  try {
    Deno.removeSync(path, { recursive: true });
  } catch (error) {
    if (isMissing(error)) return;
    if (!(error instanceof Deno.errors.PermissionDenied)) throw asFailure(error, `remove ${path}`);
    makeRemovable(path);
    Deno.removeSync(path, { recursive: true });
  }
}

export function isEmptyFolder(path: string): boolean {
  return Array.from(Deno.readDirSync(path)).length === 0;
}

/** Where history keeps what the action with this token displaced. */
export function keptPath(token: string, { historyFolder }: Pick<JobContext, "historyFolder">): string {
  return join(historyFolder, "kept", token);
}
