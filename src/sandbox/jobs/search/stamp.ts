/** Tells from `lstat` that an entry has not changed. No program can set a change time, as it can `mtime`. */

/** Deno gives change times in whole seconds, and FAT keeps only even ones. */
const SETTLING_MS = 3000;

export class Stamp {
  readonly size: number;
  readonly modified: number;
  readonly device: number;
  readonly #inode: number | null;
  readonly #changed: number;
  /** A further change would get a later change time. Until then, an equal stamp proves nothing. */
  readonly settled: boolean;

  constructor(path: string) {
    const now = Date.now();
    const info = Deno.lstatSync(path);
    this.size = info.size;
    this.modified = info.mtime?.getTime() ?? 0;
    this.device = info.dev;
    this.#inode = info.ino;
    this.#changed = info.ctime?.getTime() ?? 0;
    this.settled = this.#changed > 0 && this.#changed + SETTLING_MS < now;
  }

  isSameEntry(later: Stamp): boolean {
    return this.#inode === later.#inode && this.device === later.device;
  }

  provesUnchanged(later: Stamp): boolean {
    return this.settled && this.isSameEntry(later) && this.#changed === later.#changed &&
      this.size === later.size && this.modified === later.modified;
  }
}
