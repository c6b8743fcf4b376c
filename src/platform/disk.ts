/** The few questions that the policy has about files. It does no I/O itself, so it is handed these. */
import { orUndefined } from "../base/failure.ts";
import { entryAt, isPresent } from "../base/presence.ts";

export type FileFacts = Pick<
  Deno.FileInfo,
  "isFile" | "isDirectory" | "size" | "nlink" | "dev" | "ino" | "ctime" | "mtime"
>;

/** What is missing, or may not be looked at, is undefined or empty. */
export const DISK = {
  /** A link stands for itself. */
  facts: (path: string): FileFacts | undefined => entryAt(path),
  targetFacts: (path: string): FileFacts | undefined => orUndefined(() => Deno.statSync(path)),
  isPresent,
  text: (path: string): string | undefined => orUndefined(() => Deno.readTextFileSync(path)),
  list: (folder: string): readonly Deno.DirEntry[] => orUndefined(() => [...Deno.readDirSync(folder)]) ?? [],
};

export type Disk = typeof DISK;

/** Whether every change to the file came before `time`, allowing for the coarse clock of its file system. */
export function isUnchangedSince({ ctime, mtime }: FileFacts, time: number): boolean {
  const changed = (ctime ?? mtime)?.getTime() ?? Infinity;
  return changed + (changed % 1000 === 0 ? 2000 : 20) < time;
}

export const identityOf = ({ dev, ino }: FileFacts): string => `${dev}:${ino}`;

export const hasOtherNames = (facts: FileFacts | undefined): facts is FileFacts =>
  facts !== undefined && facts.isFile && (facts.nlink ?? 1) > 1 && facts.ino !== null;
