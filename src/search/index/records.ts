/**
 * The index is made of records, each about one file or folder. They lie end to end in blocks of bytes, in the
 * same form in a message, in shared memory and on disk.
 */
import { Stamp } from "../../platform/stamp.ts";

export const enum Kind {
  /** A folder's names. */
  Listing,
  /** The same, where one of them is hidden or secret, or they are too many to store. */
  UnstoredListing,
  /** A file whose content has not been looked at. */
  Size,
  /** A file that every search must read. */
  Unsigned,
  Signed,
  Binary,
  Large,
}

export const isListing = (kind: Kind): boolean => kind <= Kind.UnstoredListing;

export interface Key {
  readonly high: number;
  readonly low: number;
}

/** A 64-bit hash of `text`, which goes on from another. */
export function keyOf(text: string, { high, low }: Key): Key {
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    high = Math.imul(high ^ code, 0x9e3779b1);
    low = Math.imul(low + code, 0x85ebca6b);
    high ^= high >>> 15;
    low ^= low >>> 13;
  }
  return { high, low };
}

/** Places and lengths are counted in units of this many bytes. */
export const UNIT = 8;
/** The most in a stored block. Adding one to the table holds up the main thread for about a millisecond. */
export const BLOCK_BYTES = 1024 * 1024;
/** The 32-bit words that start a record. Its stamp follows, and then its payload. */
const enum Word {
  High,
  Low,
  Ticket,
  /** The payload's length in bytes, and below it the `Kind`. */
  Shape,
}
const KIND_BITS = 3;
const STAMP = 2;
const PAYLOAD = STAMP + Stamp.NUMBERS;
const NO_PAYLOAD = new Uint8Array();

const unitsFor = (payloadBytes: number): number => PAYLOAD + Math.ceil(payloadBytes / UNIT);

export const fitsBlock = (payload: Uint8Array): boolean => unitsFor(payload.length) * UNIT <= BLOCK_BYTES;

/** A view of records. `at` is the place where one starts. */
export class Records {
  readonly bytes: Uint8Array;
  readonly #words: Int32Array;
  readonly #numbers: Float64Array;

  constructor(buffer: ArrayBufferLike) {
    this.bytes = new Uint8Array(buffer);
    this.#words = new Int32Array(buffer);
    this.#numbers = new Float64Array(buffer);
  }

  key(at: number): Key {
    return { high: this.#word(at, Word.High), low: this.#word(at, Word.Low) };
  }

  hasKey(at: number, { high, low }: Key): boolean {
    return this.#word(at, Word.High) === high && this.#word(at, Word.Low) === low;
  }

  kind(at: number): Kind {
    return this.#word(at, Word.Shape) & (1 << KIND_BITS) - 1;
  }

  /** See `Tickets`. */
  ticket(at: number): number {
    return this.#word(at, Word.Ticket);
  }

  setTicket(at: number, ticket: number): void {
    this.#words[at * 2 + Word.Ticket] = ticket;
  }

  /** Taken before the entry was read. */
  stamp(at: number): Stamp {
    return Stamp.readFrom(this.#numbers, at + STAMP);
  }

  isUnchanged(at: number, now: Deno.FileInfo): boolean {
    return Stamp.provesUnchangedAt(this.#numbers, at + STAMP, now);
  }

  /** In bytes, as is its length. */
  payloadStart(at: number): number {
    return (at + PAYLOAD) * UNIT;
  }

  payloadLength(at: number): number {
    return this.#word(at, Word.Shape) >>> KIND_BITS;
  }

  units(at: number): number {
    return unitsFor(this.payloadLength(at));
  }

  /** Copies a record from elsewhere to `at`. */
  copy(at: number, source: Records, from: number): void {
    this.bytes.set(source.bytes.subarray(from * UNIT, (from + source.units(from)) * UNIT), at * UNIT);
  }

  write(at: number, { key, kind, stamp, ticket = 0, payload = NO_PAYLOAD }: NewRecord): void {
    this.#words.set([key.high, key.low, ticket, payload.length << KIND_BITS | kind], at * 2);
    stamp.writeTo(this.#numbers, at + STAMP);
    this.bytes.set(payload, this.payloadStart(at));
  }

  #word(at: number, word: Word): number {
    return this.#words[at * 2 + word] ?? 0;
  }
}

/** Records that lie end to end, from the place `start` up to `end`. */
export interface Block {
  readonly records: Records;
  readonly start: number;
  readonly end: number;
}

export function blockIn(buffer: ArrayBuffer): Block {
  return { records: new Records(buffer), start: 0, end: buffer.byteLength / UNIT };
}

export interface NewRecord {
  readonly key: Key;
  readonly kind: Kind;
  readonly stamp: Stamp;
  readonly ticket?: number;
  readonly payload?: Uint8Array;
}

export function blockOf(records: readonly NewRecord[]): ArrayBuffer {
  const units = records.reduce((sum, { payload }) => sum + unitsFor(payload?.length ?? 0), 0);
  const buffer = new ArrayBuffer(units * UNIT);
  const block = new Records(buffer);
  let at = 0;
  for (const record of records) {
    block.write(at, record);
    at += block.units(at);
  }
  return buffer;
}
