/** PDFium silently skips what it cannot unpack, and the reader should learn that text may be missing. */
import { Buffer } from "node:buffer";
import { constants, inflateSync } from "node:zlib";
import { errorCode } from "../../base/failure.ts";

/** How much is unpacked in search of damage. */
const SAMPLE_BYTES = 32 * 1024 * 1024;
const DEFLATED = /\/Filter\s*\[?\s*\/Fl(ateDecode)?\b/;
const NO_TEXT = /\/Subtype\s*\/Image\b|\/EmbeddedFile\b/;

export function hasBrokenStream(bytes: Uint8Array): boolean {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const source = file.toString("latin1");
  // The streams of a file that opens with the empty password are unreadable from here, not broken.
  if (source.includes("/Encrypt")) return false;
  const keywords = /\bobj\b|\bstream\r?\n/g;
  let left = SAMPLE_BYTES;
  for (let object = 0, match; left > 0 && (match = keywords.exec(source));) {
    const [dictionary, start] = [source.slice(object, match.index), keywords.lastIndex];
    object = start;
    if (match[0] === "obj") continue;
    const end = source.indexOf("endstream", start);
    if (end < 0) return true;
    object = keywords.lastIndex = end;
    if (end - start <= 2 || !DEFLATED.test(dictionary) || NO_TEXT.test(dictionary)) continue;
    try {
      left -=
        inflateSync(file.subarray(start, end), { maxOutputLength: left, finishFlush: constants.Z_SYNC_FLUSH })
          .length;
    } catch (error) {
      return errorCode(error) !== "ERR_BUFFER_TOO_LARGE";
    }
  }
  return false;
}
