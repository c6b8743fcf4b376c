import { Buffer } from "node:buffer";
import { fstatSync } from "node:fs";
import { decodeText, formatOf } from "../../base/text.ts";
import { fill } from "../../platform/open_file.ts";

const MAX_SEARCHED_BYTES = 10 * 1024 * 1024;
/** Most files end within this, and never need their size asked. */
const FIRST_READ_BYTES = 256 * 1024;
/** Files are checked this many bytes at a time. */
const BLOCK_BYTES = 16;
const SPACE = 0x20;

export type Unsearchable = "large" | "binary";

/** An ASCII file stays as bytes, which are valid until the next read. Most never need to become a string. */
export type FileText = Buffer | {
  readonly text: string;
  /** Some bytes did not decode, and stand as `?`. The rest can still be searched. */
  readonly lossy?: boolean;
};

/** Copying ASCII is several times quicker than decoding it, and gives the same text. */
export const textOf = (read: FileText): string => "text" in read ? read.text : read.toString("latin1");

export const isLossy = (read: FileText): boolean => "text" in read && read.lossy === true;

/** Reads files whole, into one buffer. */
export class TextReader {
  /** The file that was last read starts here. */
  readonly view = new DataView(new ArrayBuffer(MAX_SEARCHED_BYTES + BLOCK_BYTES));
  readonly #buffer = Buffer.from(this.view.buffer);
  readonly #words = new Int32Array(this.view.buffer);

  /** `encoding` is a WHATWG name. A byte order mark wins over it. */
  read(descriptor: number, encoding = "utf-8"): FileText | Unsearchable {
    let length = fill(descriptor, this.#buffer, 0, FIRST_READ_BYTES);
    if (length === FIRST_READ_BYTES) {
      length = fstatSync(descriptor).size > MAX_SEARCHED_BYTES
        ? Infinity
        : fill(descriptor, this.#buffer, length);
    }
    if (length > MAX_SEARCHED_BYTES) return "large";
    const bytes = this.#buffer.subarray(0, length);
    if (encoding === "utf-8" && this.#isPlain(length)) return bytes;
    const text = decodeText(bytes, formatOf(bytes, encoding));
    if (text !== undefined) return text.includes("\0") ? "binary" : { text };
    if (bytes.includes(0)) return "binary";
    const partly = new TextDecoder(formatOf(bytes, encoding).encoding).decode(bytes);
    return { text: partly.replaceAll("\ufffd", "?"), lossy: true };
  }

  /** Whether the file is ASCII without a NUL: only then is no top bit set in a byte, or in that byte less one. */
  #isPlain(length: number): boolean {
    for (let i = 0; i < BLOCK_BYTES; i++) this.#buffer[length + i] = SPACE;
    const words = this.#words, ones = 0x01010101;
    let bits = 0;
    for (let i = 0; i * 4 < length; i += 4) {
      const a = words[i] ?? 0, b = words[i + 1] ?? 0, c = words[i + 2] ?? 0, d = words[i + 3] ?? 0;
      bits |= a | b | c | d | a - ones | b - ones | c - ones | d - ones;
    }
    return (bits & 0x80808080) === 0;
  }
}
