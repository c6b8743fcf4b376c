/** PDF.js unpacks without a limit, and passes over what it cannot unpack. So the streams are tried first. */
import { Buffer } from "node:buffer";
import { constants, inflateSync } from "node:zlib";
import { errorCode } from "../base/failure.ts";
import type { JobContext } from "../workers/job.ts";
import { inflatesTooFar, MAX_INFLATED_BYTES } from "./document.ts";

const NEVER_UNPACKED = /\/Subtype\s*\/Image\b|\/EmbeddedFile\b/;
const LEADING_DEFLATES = /\/Filter\s*\[?((?:\s*\/Fl(?:ateDecode)?\b)+)/;

/** Refuses a compression bomb, and returns how many streams are broken. */
export function checkStreams(bytes: Uint8Array, context: JobContext): number {
  const source = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");
  let left = MAX_INFLATED_BYTES;
  let broken = 0;
  for (const { dictionary, start, end } of streamsIn(source)) {
    context.checkpoint();
    if (NEVER_UNPACKED.test(dictionary)) continue;
    const layers = LEADING_DEFLATES.exec(dictionary)?.[1]?.match(/\//g)?.length ?? 0;
    let data = bytes.subarray(start, end);
    try {
      for (let layer = 0; layer < layers && data.length > 2; layer++) {
        data = inflateSync(data, { maxOutputLength: Math.max(1, left), finishFlush: constants.Z_SYNC_FLUSH });
        left -= data.length;
      }
    } catch (error) {
      if (errorCode(error) === "ERR_BUFFER_TOO_LARGE") throw inflatesTooFar();
      broken++;
    }
  }
  // The streams of a file that opens with the empty password are unreadable from here, not broken.
  return source.includes("/Encrypt") ? 0 : broken;
}

function* streamsIn(source: string): Generator<{ dictionary: string; start: number; end: number }> {
  const keywords = /\bobj\b|\bstream\r?\n/g;
  let object = 0;
  for (let match = keywords.exec(source); match; match = keywords.exec(source)) {
    if (match[0] === "obj") {
      object = match.index;
      continue;
    }
    const start = keywords.lastIndex;
    const closing = source.indexOf("endstream", start);
    const end = closing < 0 ? source.length : closing;
    yield { dictionary: source.slice(object, match.index), start, end };
    object = keywords.lastIndex = end;
  }
}
