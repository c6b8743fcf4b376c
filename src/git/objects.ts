/** Reads blobs from git's loose objects and packs, as gitformat-pack(5) describes them. It needs no repository. */
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { readFileSync, readSync } from "node:fs";
import process from "node:process";
import { withFile } from "../platform/open_file.ts";

const [OFFSET_DELTA, ID_DELTA] = [6, 7];
const [FANOUT, IDS, ID_BYTES] = [8, 1032, 20];
const MAX_HEADER_BYTES = 32;
/** Git writes no longer chain, so a longer one is a loop. */
const MAX_DELTA_DEPTH = 4096;

/** Loading zlib takes 40 ms, and a checkpoint needs it only once something has changed. */
const inflateSync = (bytes: Uint8Array, options: { maxOutputLength: number }): Buffer =>
  process.getBuiltinModule("node:zlib").inflateSync(bytes, options);

/** The id that git gives a file with this content. */
export function blobId(bytes: Uint8Array): string {
  return createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
}

export function readLooseObject(path: string, maxBytes: number): Buffer {
  const bytes = inflateSync(readFileSync(path), { maxOutputLength: maxBytes + MAX_HEADER_BYTES });
  return bytes.subarray(bytes.indexOf(0) + 1);
}

function applyDelta(base: Buffer, delta: Buffer): Buffer {
  let at = 0;
  const size = () => {
    let value = 0;
    for (let scale = 1, byte = 0x80; byte & 0x80; scale *= 128) {
      value += ((byte = delta.readUInt8(at++)) & 0x7f) * scale;
    }
    return value;
  };
  size();
  const result = Buffer.alloc(size());
  for (let filled = 0; at < delta.length;) {
    const command = delta.readUInt8(at++);
    const field = (firstBit: number, count: number) => {
      let value = 0;
      for (let i = 0; i < count; i++) {
        if (command & (1 << (firstBit + i))) value += delta.readUInt8(at++) * 256 ** i;
      }
      return value;
    };
    if (command & 0x80) {
      const from = field(0, 4);
      filled += base.copy(result, filled, from, from + (field(4, 3) || 0x10000));
    } else filled += delta.copy(result, filled, at, at += command);
  }
  return result;
}

export class Pack {
  readonly #index: Buffer;
  /** Several times as fast as a buffer's own methods. */
  readonly #view: DataView;
  readonly #count: number;

  /** `stem` is its path without `.pack` or `.idx`. Throws unless the index has version 2 and SHA-1 ids. */
  constructor(private readonly stem: string) {
    const index = this.#index = readFileSync(`${stem}.idx`);
    this.#view = new DataView(index.buffer, index.byteOffset, index.length);
    this.#count = index.readUInt32BE(IDS - 4);
    const largeOffsets = (index.length - IDS - this.#count * (ID_BYTES + 8) - 2 * ID_BYTES) / 8;
    if (index.readUInt32BE(4) !== 2 || !(largeOffsets >= 0 && largeOffsets <= this.#count)) {
      throw new Error("not a pack index");
    }
  }

  /** The id is in hexadecimal, or else lies in the bytes from `at` on. */
  has(id: string | Uint8Array, at = 0): boolean {
    return this.#find(id, at) >= 0;
  }

  read(id: string): Buffer {
    return withFile(`${this.stem}.pack`, (descriptor) => {
      const deltas: Buffer[] = [];
      for (let offset = this.#offsetOf(id); deltas.length < MAX_DELTA_DEPTH;) {
        const { bytes, base } = this.#entryAt(descriptor, offset);
        if (base === undefined) return deltas.reduceRight(applyDelta, bytes);
        deltas.push(bytes);
        offset = base;
      }
      throw new Error("the pack's deltas form a loop");
    });
  }

  #find(id: string | Uint8Array, at = 0): number {
    const [view, index] = [this.#view, this.#index];
    const bytes = typeof id === "string" ? Buffer.from(id, "hex") : id;
    if (typeof id === "string" && bytes.length !== ID_BYTES) return -1;
    const first = bytes[at] ?? 0;
    let low = first === 0 ? 0 : view.getUint32(FANOUT + 4 * (first - 1));
    for (let high = view.getUint32(FANOUT + 4 * first); low < high;) {
      const middle = (low + high) >>> 1, other = IDS + middle * ID_BYTES;
      let order = 0;
      for (let i = 1; order === 0 && i < ID_BYTES; i++) {
        order = (index[other + i] ?? 0) - (bytes[at + i] ?? 0);
      }
      if (order === 0) return middle;
      if (order < 0) low = middle + 1;
      else high = middle;
    }
    return -1;
  }

  #offsetOf(id: string): number {
    const position = this.#find(id);
    if (position < 0) throw new Error(`the pack lacks ${id}`);
    const offsets = IDS + this.#count * (ID_BYTES + 4);
    const offset = this.#index.readUInt32BE(offsets + 4 * position);
    if (offset < 2 ** 31) return offset;
    return Number(this.#index.readBigUInt64BE(offsets + 4 * this.#count + 8 * (offset - 2 ** 31)));
  }

  /** A whole object, or a delta and the offset of its base. */
  #entryAt(descriptor: number, offset: number): { bytes: Buffer; base: number | undefined } {
    const slice = (start: number, length: number) => {
      const bytes = Buffer.alloc(length);
      return bytes.subarray(0, readSync(descriptor, bytes, 0, length, start));
    };
    const header = slice(offset, MAX_HEADER_BYTES);
    let at = 0, byte = header.readUInt8(at++), size = byte & 15, base: number | undefined;
    const type = (byte >> 4) & 7;
    for (let scale = 16; byte & 0x80; scale *= 128) size += ((byte = header.readUInt8(at++)) & 0x7f) * scale;
    if (type === ID_DELTA) base = this.#offsetOf(header.toString("hex", at, at += ID_BYTES));
    if (type === OFFSET_DELTA) {
      let back = 0;
      while ((back += (byte = header.readUInt8(at++)) & 0x7f, byte & 0x80)) back = (back + 1) * 128;
      base = offset - back;
    }
    // A pack does not say how long the compressed data is. This is more than zlib ever needs.
    const compressed = slice(offset + at, size + (size >> 2) + 1024);
    return { bytes: inflateSync(compressed, { maxOutputLength: size + 1 }), base };
  }
}
