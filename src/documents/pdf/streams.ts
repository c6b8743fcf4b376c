/** PDF.js decompresses without a limit and silently skips broken streams, so we try the streams first. */
import { Buffer } from "node:buffer";
import { brotliDecompressSync, constants, inflateSync } from "node:zlib";
import { errorCode } from "../../base/failure.ts";
import type { JobContext } from "../../workers/job.ts";
import { inflatesTooFar, MAX_INFLATED_BYTES } from "../document.ts";

const NEVER_UNPACKED = /\/Subtype\s*\/Image\b|\/EmbeddedFile\b/;
const FILTERS = /\/Filter\s*(\[[^\]]*|\/\w+)/;

type Decoder = (data: Buffer, maxOutputLength: number) => Buffer;

/** The filters that we can undo, by how their full and short names start. */
const DECODERS: readonly (readonly [RegExp, Decoder])[] = [
  [
    /^Fl/,
    (data, maxOutputLength) => inflateSync(data, { maxOutputLength, finishFlush: constants.Z_SYNC_FLUSH }),
  ],
  [/^Brotli/, (data, maxOutputLength) => brotliDecompressSync(data, { maxOutputLength })],
  [/^(ASCIIHex|AHx)/, (data) => Buffer.from(data.toString("latin1").replace(/[^\da-f]/gi, ""), "hex")],
  [/^A(SCII)?85/, fromAscii85],
];
/** Run-length coding makes at most 128 bytes of two. */
const RUN_LENGTH_RATIO = 64;
const DEFLATE_RATIO = 1032;

function fromAscii85(data: Buffer): Buffer {
  const digits = data.toString("latin1").replace(/~[^]*|[^!-uz]/g, "").replaceAll("z", "!!!!!");
  const bytes = Buffer.alloc(Math.ceil(digits.length / 5) * 4);
  for (let at = 0, value = 0; at < bytes.length / 4 * 5; at++) {
    value = (at % 5 && value * 85) + (digits.charCodeAt(at) || 117) - 33;
    if (at % 5 === 4) bytes.writeUInt32BE(value >>> 0, (at - 4) / 5 * 4);
  }
  return bytes;
}

/** How many bytes LZW data stands for. Each code adds a table entry that is one byte longer than its own. */
function lzwLength(data: Buffer): number {
  const lengths = new Uint16Array(4096).fill(1);
  let total = 0;
  for (let bit = 0, next = 258, width = 9; bit + width <= data.length * 8;) {
    const at = bit >> 3, window = (data[at] ?? 0) << 16 | (data[at + 1] ?? 0) << 8 | (data[at + 2] ?? 0);
    const code = window >> 24 - bit % 8 - width & (1 << width) - 1;
    if (code === 257) break;
    bit += width;
    total += lengths[code] ?? 0;
    if (code === 256) next = 258;
    else lengths[next++] = (lengths[code] ?? 0) + 1;
    width = Math.min(12, 32 - Math.clz32(next));
  }
  return total;
}

/** The bytes that a stream's filters produce. From the first that we cannot undo, it is an upper estimate. */
function unpackedSize(data: Buffer, [filter, ...later]: readonly string[], limit: number): number {
  if (filter === undefined || data.length <= 2) return 0;
  const decode = DECODERS.find(([name]) => name.test(filter))?.[1];
  if (decode) {
    const output = decode(data, Math.max(1, limit));
    return output.length + unpackedSize(output, later, limit - output.length);
  }
  if (!/^(LZW|RunLength|RL)/.test(filter)) return unpackedSize(data, later, limit);
  const size = filter.startsWith("LZW") ? lzwLength(data) : data.length * RUN_LENGTH_RATIO;
  return size * DEFLATE_RATIO ** later.length;
}

/** Refuses a compression bomb, and returns how many streams are broken. */
export function checkStreams(bytes: Uint8Array, context: JobContext): number {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const source = file.toString("latin1");
  let left = MAX_INFLATED_BYTES;
  let broken = 0;
  for (const { dictionary, start, end } of streamsIn(source)) {
    context.checkpoint();
    if (NEVER_UNPACKED.test(dictionary)) continue;
    const filters = FILTERS.exec(dictionary)?.[1]?.match(/\w+/g) ?? [];
    try {
      left -= unpackedSize(file.subarray(start, end), filters, left);
    } catch (error) {
      if (errorCode(error) === "ERR_BUFFER_TOO_LARGE") throw inflatesTooFar();
      broken++;
    }
    if (left < 0) throw inflatesTooFar();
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
