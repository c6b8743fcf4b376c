/** Reads git's index, versions 2 to 4 with SHA-1 ids, as gitformat-index(5) describes it. */
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { orUndefined } from "../base/failure.ts";

const [CHANGED, MODIFIED, INODE, MODE, SIZE, ID, FLAGS, NAME] = [0, 8, 20, 24, 36, 40, 60, 62];
const EXTENDED = 0x4000;
/** Assumed unchanged, extended (skipped, or only intended), or one side of a conflict. */
const SPECIAL = 0xf000;

/** One entry, valid until the next is yielded. Its facts are those of the file when git last read it. */
export class IndexEntry {
  name = "";
  at = 0;

  readonly #view: DataView;

  constructor(readonly bytes: Buffer) {
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  get id(): string {
    return this.bytes.toString("hex", this.at + ID, this.at + FLAGS);
  }
  /** Where its id lies in `bytes`. */
  get idAt(): number {
    return this.at + ID;
  }
  get size(): number {
    return this.#number(SIZE);
  }
  /** In milliseconds. */
  get modified(): number {
    return this.#number(MODIFIED) * 1000 + Math.floor(this.#number(MODIFIED + 4) / 1e6);
  }
  /** In milliseconds, to a whole second. */
  get changed(): number {
    return this.#number(CHANGED) * 1000;
  }
  get flags(): number {
    return this.#view.getUint16(this.at + FLAGS);
  }
  /** All that is not a cache of the file's facts. */
  get staged(): string {
    const more = this.flags & EXTENDED ? this.bytes.readUInt16BE(this.at + NAME) : 0;
    return `${this.#number(MODE)} ${this.id} ${this.flags & SPECIAL} ${more} ${this.name}\0`;
  }

  describes(file: { size: number; modified: number; changed: number; inode: number | null }): boolean {
    return (this.flags & SPECIAL) === 0 && this.size === file.size && file.inode !== null &&
      this.#number(INODE) === file.inode >>> 0 && this.changed === file.changed - file.changed % 1000 &&
      this.modified === file.modified;
  }

  #number(field: number): number {
    return this.#view.getUint32(this.at + field);
  }
}

export const entryCount = (bytes: Buffer): number => bytes.readUInt32BE(8);

/** Throws if the bytes are not such an index. */
export function* indexEntries(bytes: Buffer): Generator<IndexEntry, void> {
  const version = bytes.readUInt32BE(4);
  if (bytes.toString("latin1", 0, 4) !== "DIRC" || version < 2 || version > 4) {
    throw new Error("not an index");
  }
  const entry = new IndexEntry(bytes);
  // Version 4 names an entry by what it shares with the one before, counted in bytes.
  const previous = Buffer.alloc(version === 4 ? 1 << 16 : 0);
  let length = 0;
  for (let left = entryCount(bytes), at = 12; left > 0; left--) {
    entry.at = at;
    const { flags } = entry;
    let start = at + NAME + (flags & EXTENDED ? 2 : 0);
    if (version === 4) {
      let dropped = 0;
      for (let byte; (dropped += (byte = bytes.readUInt8(start++)) & 0x7f, byte & 0x80);) {
        dropped = (dropped + 1) * 128;
      }
      length -= dropped;
    }
    let end = version === 4 ? start : start + (flags & 0xfff);
    while (bytes.readUInt8(end) !== 0) end++;
    if (version === 4) length += bytes.copy(previous, length, start, end);
    entry.name = version === 4 ? previous.toString("utf8", 0, length) : bytes.toString("utf8", start, end);
    if (Math.min(version === 4 ? length : end - start, 0xfff) !== (flags & 0xfff)) {
      throw new Error("not an index");
    }
    yield entry;
    at = version === 4 ? end + 1 : at + ((end - at + 8) & ~7);
  }
}

/** Equal for two indexes that stage the same. One that cannot be read is known by all of its bytes. */
export function stagedDigest(bytes: Buffer): string {
  const staged = orUndefined(() => Array.from(indexEntries(bytes), (entry) => entry.staged).join(""));
  return createHash("sha256").update(staged ?? bytes).digest("hex");
}
