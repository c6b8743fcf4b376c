import { Buffer, isAscii } from "node:buffer";
import { fstatSync } from "node:fs";
import { decodeText, formatOf } from "../../../platform/text.ts";
import { fill } from "../walk/open_file.ts";

const MAX_SEARCHED_BYTES = 10 * 1024 * 1024;
/** Most files end within this, and never need their size asked. */
const FIRST_READ_BYTES = 256 * 1024;

export type Unsearchable = "large" | "binary";

export interface FileText {
  readonly text: string;
  /** Some bytes did not decode, and stand as `?`. The rest can still be searched. */
  readonly lossy?: boolean;
  /** The same text as bytes, if it is all ASCII. Valid until the next read. */
  readonly ascii: Uint8Array | undefined;
}

/** Reads files whole, into one buffer. */
export class TextReader {
  readonly #buffer = Buffer.from(new ArrayBuffer(MAX_SEARCHED_BYTES + 1));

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
    // Copying ASCII is several times quicker than decoding it, and gives the same text.
    const ascii = encoding === "utf-8" && isAscii(bytes) ? bytes : undefined;
    const text = ascii ? ascii.toString("latin1") : decodeText(bytes, formatOf(bytes, encoding));
    if (text !== undefined) return text.includes("\0") ? "binary" : { text, ascii };
    if (bytes.includes(0)) return "binary";
    const partly = new TextDecoder(formatOf(bytes, encoding).encoding).decode(bytes);
    return { text: partly.replaceAll("\ufffd", "?"), ascii, lossy: true };
  }
}
