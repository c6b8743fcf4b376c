import { fstatSync } from "node:fs";
import { composed, decodeLossy, formatOf, isValidText, looksBinary } from "../../base/text.ts";
import { fill } from "../../platform/open_file.ts";

const MAX_SEARCHED_BYTES = 10 * 1024 * 1024;
/** Most files end within this, and never need their size asked. */
const FIRST_READ_BYTES = 256 * 1024;

export type Unsearchable = "large" | "binary";

export interface SearchedText {
  readonly text: string;
  /** The text, and after it its composed form if that differs. What is not in here cannot match. */
  readonly spellings: string;
  /** Some bytes did not decode, and stand as U+FFFD. */
  readonly lossy: boolean;
}

/** Reads files whole, into one buffer. */
export class TextReader {
  readonly #buffer = new Uint8Array(MAX_SEARCHED_BYTES + 1);

  /** The bytes last until the next read. */
  bytesOf(descriptor: number): Uint8Array | "large" {
    let length = fill(descriptor, this.#buffer, 0, FIRST_READ_BYTES);
    if (length === FIRST_READ_BYTES) {
      length = fstatSync(descriptor).size > MAX_SEARCHED_BYTES
        ? Infinity
        : fill(descriptor, this.#buffer, length);
    }
    return length > MAX_SEARCHED_BYTES ? "large" : this.#buffer.subarray(0, length);
  }
}

/** `encoding` is a WHATWG name. A byte order mark wins over it. */
export function searchedText(bytes: Uint8Array, encoding = "utf-8"): SearchedText | "binary" {
  const format = formatOf(bytes, encoding);
  const text = decodeLossy(bytes, format.encoding);
  if (looksBinary(text)) return "binary";
  const other = composed(text);
  return {
    text,
    spellings: other === text ? text : `${text}\n${other}`,
    lossy: text.includes("\ufffd") && !isValidText(bytes, format),
  };
}
