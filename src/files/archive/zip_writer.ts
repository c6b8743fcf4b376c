/**
 * Writes zip's headers around what `node:zlib` packs. zip.js sets up several web streams for each member, which
 * takes many times as long as packing a small one. The fields are those of PKWARE's APPNOTE.TXT, section 4.3.
 */
import { Buffer } from "node:buffer";
import { constants, crc32, deflateRawSync } from "node:zlib";

export const [STORED, DEFLATE] = [0, 8];

const SIGNATURE = {
  local: 0x04034b50,
  descriptor: 0x08074b50,
  central: 0x02014b50,
  end64: 0x06064b50,
  locator64: 0x07064b50,
  end: 0x06054b50,
};
const FLAG = { descriptor: 0x8, utf8: 0x800 };
const EXTRA = { zip64: 0x1, unixTime: 0x5455 };
const VERSION = { deflate: 20, zip64: 45, madeOnUnix: 0x300 };
const DOS_FOLDER = 0x10;
/** In a field of this width, these say that the value is in a Zip64 record. */
const [MAX_16, MAX_32] = [0xffff, 0xffffffff];
/** Deflate can add a little to a file, and the header must say in advance whether the sizes need Zip64. */
const LARGE_BYTES = 0xff000000;
/** 1 January 1980, the earliest. Office gives it to every part. */
const FIRST_DOS_TIME = 0x21 << 16;

export interface Member {
  /** A folder's ends with a slash. */
  readonly name: string;
  /** A number is a date and time as zip stores them. */
  readonly modified?: Date | number;
  /** Unix's, with the type of file. */
  readonly mode?: number;
}

/** A member's content as it lies in the archive. */
export interface Packed {
  readonly bytes: Uint8Array;
  readonly method: number;
  /** These two are of the unpacked content. */
  readonly checksum: number;
  readonly size: number;
}

interface Header extends Member, Omit<Packed, "bytes"> {
  readonly packedSize: number;
  readonly offset: number;
  readonly isLarge: boolean;
  /** The checksum and the sizes follow the content. */
  readonly isStreamed: boolean;
}

export function stored(bytes: Uint8Array): Packed {
  return { bytes, method: STORED, checksum: crc32(bytes), size: bytes.length };
}

export function deflated(bytes: Uint8Array): Packed {
  return bytes.length === 0
    ? stored(bytes)
    : { ...stored(bytes), bytes: deflateRawSync(bytes), method: DEFLATE };
}

export class ZipWriter {
  readonly #directory: Uint8Array[] = [];
  #offset = 0;

  constructor(private readonly output: (bytes: Uint8Array) => void) {}

  add(member: Member, { bytes, ...content }: Packed = stored(new Uint8Array())): void {
    const header = { ...this.#header(member, content), packedSize: bytes.length };
    this.#write(localHeader(header));
    this.#write(bytes);
    this.#directory.push(centralHeader(header));
  }

  /** For content that is too large to hold. It has at most `size` bytes. */
  stream(member: Member, size: number, chunks: Iterable<Uint8Array>): void {
    const header = { ...this.#header(member, { method: DEFLATE, checksum: 0, size }), isStreamed: true };
    header.size = 0;
    this.#write(localHeader(header));
    const start = this.#offset;
    for (const chunk of chunks) {
      // Flushed blocks end on a byte, so that the pieces join into one deflate stream.
      this.#write(deflateRawSync(chunk, { finishFlush: constants.Z_SYNC_FLUSH }));
      header.checksum = crc32(chunk, header.checksum);
      header.size += chunk.length;
    }
    this.#write(deflateRawSync(new Uint8Array()));
    header.packedSize = this.#offset - start;
    const width = header.isLarge ? 8 : 4;
    this.#write(record(
      [4, SIGNATURE.descriptor],
      [4, header.checksum],
      [width, header.packedSize],
      [width, header.size],
    ));
    this.#directory.push(centralHeader(header));
  }

  close(): void {
    const [start, count] = [this.#offset, this.#directory.length];
    this.#write(Buffer.concat(this.#directory));
    this.#write(endOfDirectory(count, start, this.#offset));
  }

  #header(member: Member, content: Omit<Packed, "bytes">) {
    const isLarge = content.size >= LARGE_BYTES;
    return { ...member, ...content, packedSize: 0, offset: this.#offset, isLarge, isStreamed: false };
  }

  #write(bytes: Uint8Array): void {
    this.output(bytes);
    this.#offset += bytes.length;
  }
}

type Field = readonly [bytes: 1 | 2 | 4 | 8, value: number] | Uint8Array;

function record(...fields: Field[]): Uint8Array {
  const lengthOf = (field: Field) => field instanceof Uint8Array ? field.length : field[0];
  const bytes = Buffer.alloc(fields.reduce((sum, field) => sum + lengthOf(field), 0));
  let at = 0;
  for (const field of fields) {
    if (field instanceof Uint8Array) bytes.set(field, at);
    else if (field[0] === 8) bytes.writeBigUInt64LE(BigInt(field[1]), at);
    else bytes.writeUIntLE(field[1], at, field[0]);
    at += lengthOf(field);
  }
  return bytes;
}

/** Local time, in steps of two seconds, from 1980 to 2107. */
function dosTime(date: Date): number {
  const year = Math.min(date.getFullYear() - 1980, 127);
  if (!(year >= 0)) return FIRST_DOS_TIME;
  const day = year << 9 | date.getMonth() + 1 << 5 | date.getDate();
  return (day << 16 | date.getHours() << 11 | date.getMinutes() << 5 | date.getSeconds() >> 1) >>> 0;
}

function extraFields({ modified }: Member, zip64: readonly number[]): Uint8Array {
  const seconds = modified instanceof Date ? Math.floor(modified.getTime() / 1000) : NaN;
  const fields: Field[] = [];
  if (zip64.length > 0) {
    fields.push([2, EXTRA.zip64], [2, 8 * zip64.length], ...zip64.map((value): Field => [8, value]));
  }
  if (seconds === (seconds | 0)) fields.push([2, EXTRA.unixTime], [2, 5], [1, 1], [4, seconds >>> 0]);
  return record(...fields);
}

const versionNeeded = ({ isLarge, offset }: Header): number =>
  isLarge || offset >= MAX_32 ? VERSION.zip64 : VERSION.deflate;

/** What a member's two headers both say, in the same order. */
function commonFields(header: Header, name: Uint8Array, extra: Uint8Array): Field[] {
  const { modified = FIRST_DOS_TIME, isLarge } = header;
  return [
    [2, versionNeeded(header)],
    [2, FLAG.utf8 | (header.isStreamed ? FLAG.descriptor : 0)],
    [2, header.method],
    [4, modified instanceof Date ? dosTime(modified) : modified],
    [4, header.checksum],
    [4, isLarge ? MAX_32 : header.packedSize],
    [4, isLarge ? MAX_32 : header.size],
    [2, name.length],
    [2, extra.length],
  ];
}

function localHeader(header: Header): Uint8Array {
  const name = Buffer.from(header.name);
  const extra = extraFields(header, header.isLarge ? [header.size, header.packedSize] : []);
  return record([4, SIGNATURE.local], ...commonFields(header, name, extra), name, extra);
}

function centralHeader(header: Header): Uint8Array {
  const { size, packedSize, offset, mode } = header;
  const name = Buffer.from(header.name);
  const extra = extraFields(header, [
    ...header.isLarge ? [size, packedSize] : [],
    ...offset >= MAX_32 ? [offset] : [],
  ]);
  const isFolder = header.name.endsWith("/");
  return record(
    [4, SIGNATURE.central],
    [2, VERSION.madeOnUnix | versionNeeded(header)],
    ...commonFields(header, name, extra),
    // No comment, the first disk, and no claim to be text.
    new Uint8Array(6),
    [2, isFolder ? DOS_FOLDER : 0],
    [2, (mode || (isFolder ? 0o40755 : 0o100644)) & MAX_16],
    [4, Math.min(offset, MAX_32)],
    name,
    extra,
  );
}

/** The directory has `count` members, and lies from `start` to `end`. All is on one disk, whose number is 0. */
function endOfDirectory(count: number, start: number, end: number): Uint8Array {
  const usual = record(
    [4, SIGNATURE.end],
    [4, 0],
    [2, Math.min(count, MAX_16)],
    [2, Math.min(count, MAX_16)],
    [4, Math.min(end - start, MAX_32)],
    [4, Math.min(start, MAX_32)],
    [2, 0],
  );
  if (count < MAX_16 && end < MAX_32) return usual;
  const zip64 = record(
    [2, VERSION.zip64],
    [2, VERSION.zip64],
    [8, 0],
    [8, count],
    [8, count],
    [8, end - start],
    [8, start],
  );
  const locator = record([4, SIGNATURE.locator64], [4, 0], [8, end], [4, 1]);
  return record([4, SIGNATURE.end64], [8, zip64.length], zip64, locator, usual);
}
