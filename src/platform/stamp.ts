/** Tells from `lstat` that an entry has not changed. No program can set a change time, as it can `mtime`. */

/** Deno gives change times in whole seconds, and a file system's clock may lag. */
const SETTLING_MS = 3000;
/** FAT and exFAT keep no time finer than this, and give the modification time as the change time. */
const FAT_TICK_MS = 10;

type Times = Pick<Deno.FileInfo, "mtime" | "ctime" | "atime" | "birthtime">;
type Facts = Times & Pick<Deno.FileInfo, "size" | "dev" | "ino" | "mode">;

export type StampJson = [number, number, number, number | null, number | null, number, number];

const NO_TIMES = { size: 0, dev: 0, ino: 0, mode: 0, mtime: null, ctime: null, atime: null, birthtime: null };

const orNull = (number = NaN): number | null => Number.isNaN(number) ? null : number;

export class Stamp {
  /** How many numbers `writeTo` takes. */
  static readonly NUMBERS = 7;

  readonly size: number;
  readonly modified: number;
  readonly device: number;
  readonly inode: number | null;
  readonly mode: number | null;
  readonly changed: number;
  /** A further change would get a later change time. Until then, an equal stamp proves nothing. */
  readonly settled: boolean;

  /** A change time before `horizon` is settled. */
  constructor(info: Facts, horizon: number) {
    this.size = info.size;
    this.modified = info.mtime?.getTime() ?? 0;
    this.device = info.dev;
    this.inode = info.ino;
    this.mode = info.mode;
    this.changed = info.ctime?.getTime() ?? 0;
    this.settled = this.changed > 0 && this.changed < horizon;
  }

  static fromJSON([size, modified, dev, ino, mode, changed, settled]: StampJson): Stamp {
    const times = { mtime: new Date(modified), ctime: new Date(changed), atime: null, birthtime: null };
    return new Stamp({ size, dev, ino, mode, ...times }, settled ? Infinity : 0);
  }

  static readFrom(numbers: Float64Array, at: number): Stamp {
    // Going through dates, as the constructor does, would take longer than all else in a check.
    const stamp: { -readonly [K in keyof Stamp]: Stamp[K] } = new Stamp(NO_TIMES, 0);
    stamp.size = numbers[at] ?? 0;
    stamp.modified = numbers[at + 1] ?? 0;
    stamp.device = numbers[at + 2] ?? 0;
    stamp.inode = orNull(numbers[at + 3]);
    stamp.mode = orNull(numbers[at + 4]);
    stamp.changed = numbers[at + 5] ?? 0;
    stamp.settled = numbers[at + 6] === 1;
    return stamp;
  }

  /** `provesUnchanged` for a stamp that has been written. A search asks it of every file, so it makes no objects. */
  static provesUnchangedAt(numbers: Float64Array, at: number, later: Facts): boolean {
    return numbers[at + 6] === 1 && numbers[at] === later.size &&
      numbers[at + 1] === (later.mtime?.getTime() ?? 0) && numbers[at + 2] === later.dev &&
      orNull(numbers[at + 3]) === later.ino && orNull(numbers[at + 4]) === later.mode &&
      numbers[at + 5] === (later.ctime?.getTime() ?? 0);
  }

  writeTo(numbers: Float64Array, at: number): void {
    numbers.set(this.toJSON().map((number) => number ?? NaN), at);
  }

  toJSON(): StampJson {
    return [this.size, this.modified, this.device, this.inode, this.mode, this.changed, Number(this.settled)];
  }

  /** Whether an open file is the one that was stamped, as far as the system tells. */
  isOf({ ino }: { ino: number }): boolean {
    return this.inode === null || this.inode === ino;
  }

  /** A folder with another mode counts as another, since what is in it may now be out of reach. */
  isSameEntry(later: Stamp): boolean {
    return this.inode === later.inode && this.device === later.device && this.mode === later.mode;
  }

  provesUnchanged(later: Stamp): boolean {
    return this.settled && this.isSameEntry(later) && this.changed === later.changed &&
      this.size === later.size && this.modified === later.modified;
  }
}

function hasFineTime({ mtime, atime, birthtime }: Times): boolean {
  return [mtime, atime, birthtime].some((time) => time && time.getTime() % FAT_TICK_MS !== 0);
}

/** Takes stamps. A stamp counts as settled only once a precise time on its device has ruled out FAT. */
export class Stamps {
  readonly #fineDevices = new Set<number>();

  constructor(private readonly look: (path: string) => Facts = Deno.lstatSync) {}

  of(path: string): Stamp {
    const now = Date.now();
    return this.from(this.look(path), now);
  }

  /** `now` is a time from before the look. */
  from(info: Facts, now: number): Stamp {
    if (!this.#fineDevices.has(info.dev)) {
      if (!hasFineTime(info)) return new Stamp(info, 0);
      this.#fineDevices.add(info.dev);
    }
    return new Stamp(info, now - SETTLING_MS);
  }
}
