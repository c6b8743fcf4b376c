/** Finds, without changing anything, what would stop a move or a delete half-way. */
import { dirname, join } from "node:path";
import { errorCode } from "../../base/failure.ts";
import { entryAt } from "../../base/presence.ts";
import type { JobContext } from "../../workers/job.ts";

/**
 * Deno has no `access`, so this goes by owner and mode, and says no only where that is certain.
 * A group's rights count as ours, since they also stand for an ACL's.
 */
export class Rights {
  readonly #user: number | null | undefined;
  /** Some network file systems show one owner for all, whoever may write. */
  readonly #rootOwner: number | null | undefined;

  constructor(near: string, { historyFolder, paths }: JobContext) {
    // Workers may not ask who they are.
    this.#user = entryAt(historyFolder)?.uid;
    this.#rootOwner = entryAt(paths.rootOf(near) ?? historyFolder)?.uid;
  }

  /** Its entries cannot be added, renamed or removed, and only its owner can change that. */
  isLocked(folder: Deno.FileInfo): boolean {
    return this.#isForeign(folder) && ((folder.mode ?? 0) & 0o022) === 0;
  }

  isUnreadable(file: Deno.FileInfo): boolean {
    return this.#isForeign(file) && ((file.mode ?? 0) & 0o044) === 0;
  }

  #isForeign({ uid }: Deno.FileInfo): boolean {
    // Root may do anything, and Windows gives no owner.
    return !!this.#user && uid !== this.#user && uid !== this.#rootOwner;
  }
}

/** Whether no rename leads from one existing folder to the other. */
export function areOnTwoVolumes(from: string, to: string): boolean {
  if (entryAt(from)?.dev !== entryAt(to)?.dev) return true;
  // Two mounts of one device count too. Linux says so before it finds that there is nothing to rename.
  const absent = `.personal-mcp-${crypto.randomUUID()}`;
  try {
    Deno.renameSync(join(from, absent), join(to, absent));
  } catch (error) {
    return errorCode(error) === "EXDEV";
  }
  return false;
}

/** The nearest folder above `path` that exists. */
export function existingParent(path: string): string {
  const folder = dirname(path);
  return folder === path || entryAt(folder) ? folder : existingParent(folder);
}

export const lockedReason = (folder: string): string =>
  `${folder} belongs to another user. Take it over with \`sudo chown -R\` first`;
