import { Buffer } from "node:buffer";
import { Failure } from "../../base/failure.ts";
import { decodeLossy, decodeText, formatOf, looksBinary, type TextFormat } from "../../base/text.ts";
import { byteSize, counted, grouped } from "../../base/wording.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import type { Redacted } from "../../policy/redactor.ts";
import { SECRET_REACH } from "../../policy/secret_patterns.ts";
import type { JobContext } from "../../workers/job.ts";
import { adviceOnUnreadKind } from "../document_kind.ts";
import { isBinary, refuseFalseUtf16, undecodable, wholeTextOf } from "./decoding.ts";
import { type Bytes, LineFinder, type LineRange, type Window } from "./line_window.ts";
import { MAX_HASHED_BYTES, RegularFile } from "./regular_file.ts";

/** A cut at a byte count can split a character, which is never longer than this. */
const MAX_CHARACTER_BYTES = 4;
const MIN_ROOM = 64;
const [MIN_HOLE, HOLE_STEP, MAX_HOLE] = [256, 1 << 20, 1 << 30];

export interface TextRequest extends LineRange {
  readonly path: CheckedPath;
  readonly encoding?: string;
  /** Refuse a larger file. 0 is no limit. */
  readonly maxSizeMb?: number;
}

export interface TextSlice {
  readonly text: Redacted;
  /** What was left out, and how to get it. */
  readonly note?: string;
}

type Encoded = { readonly bytes: Bytes; readonly format: TextFormat };

const inMemory = (bytes: Uint8Array): Bytes => ({
  size: bytes.length,
  slice: (start, end) => bytes.subarray(start, end),
});

function noteOn({ start, end, lines, cut }: Window, range: LineRange, size: number): string | undefined {
  if (start === size && size > 0 && range.tail === undefined) {
    return "There is nothing there: the file ends earlier.";
  }
  if (cut === undefined) return undefined;
  if (range.tail !== undefined) {
    const shown = cut === "inside" ? "end of the last line fits" : `last ${counted(lines, "line")} fit`;
    return `Only the ${shown} in one result, from byte ${start}. Read what is before with byte_offset.`;
  }
  const rest = `${byteSize(size - end)} of the file is left`;
  if (cut === "inside") return `Cut inside a long line; ${rest}. Continue with byte_offset=${end}.`;
  if (range.byteOffset !== undefined) return `Cut here; ${rest}. Continue with byte_offset=${end}.`;
  const next = (range.offset ?? 1) + lines;
  return `Cut after line ${grouped(next - 1)}; ${rest}. Continue with offset=${next}.`;
}

/** Undefined if the lines are not text. */
function sliceOf(source: Encoded, range: LineRange, context: JobContext): TextSlice | undefined {
  const { bytes, format } = source;
  const finder = new LineFinder(bytes, format.encoding, context);
  const found = finder.window(range);
  const looseStart = range.byteOffset !== undefined || (found.cut === "inside" && range.tail !== undefined);
  const looseEnd = found.cut === "inside" && range.tail === undefined;
  const shifts = (loose: boolean) =>
    Array.from({ length: loose ? MAX_CHARACTER_BYTES / finder.unit : 1 }, (_, i) => i * finder.unit);
  for (const start of shifts(looseStart).map((shift) => found.start + shift)) {
    for (const end of shifts(looseEnd).map((shift) => found.end - shift)) {
      const text = decodeText(bytes.slice(start, end), format);
      if (text === undefined) continue;
      // The surroundings are only searched for secrets, so they may decode loosely.
      const around = (from: number, to: number) => decodeLossy(bytes.slice(from, to), format.encoding);
      const reach = SECRET_REACH * finder.unit;
      refuseFalseUtf16(bytes.slice(Math.max(0, start - reach), end + reach), format);
      const before = around(Math.max(0, start - reach), start);
      const all = before + text + around(end, Math.min(bytes.size, end + reach));
      if (text.includes("\0") && looksBinary(all)) return undefined;
      return {
        text: context.redactor.redactSlice(all, before.length, before.length + text.length),
        note: noteOn({ ...found, start, end }, range, bytes.size),
      };
    }
  }
  return undefined;
}

/** Decoding and placeholders can make text longer than it is on disk, and a second cut would hide lines. */
function fittingSlice(source: Encoded, range: LineRange, context: JobContext): TextSlice | undefined {
  for (let room = range.budget;;) {
    const slice = sliceOf(source, { ...range, budget: room }, context);
    const size = Buffer.byteLength(slice?.text ?? "");
    if (size <= range.budget || room <= MIN_ROOM) return slice;
    room = Math.max(MIN_ROOM, Math.floor(Math.min(room, source.bytes.size) * 0.95 * range.budget / size));
  }
}

/** How many NULs a file starts with. A log that is emptied while its writer has it open starts with a hole. */
function holeIn(bytes: Bytes, { checkpoint }: JobContext): number {
  for (let at = 0, step = MIN_HOLE; at < Math.min(bytes.size, MAX_HOLE); at += step, step = HOLE_STEP) {
    checkpoint();
    const piece = bytes.slice(at, Math.min(bytes.size, at + step));
    if (at > 0 && Buffer.compare(piece, new Uint8Array(piece.length)) === 0) continue;
    const first = piece.findIndex((byte) => byte !== 0);
    if (first >= 0) return at === 0 ? 0 : at + first;
  }
  return 0;
}

/** Some lines of a text file, redacted. The cost is that of what is returned, and of skipping to `offset`. */
export function text(request: TextRequest, context: JobContext): TextSlice {
  const { path, maxSizeMb = 0, budget } = request;
  using file = new RegularFile(path);
  if (maxSizeMb > 0 && file.size > maxSizeMb * 1024 * 1024) {
    throw new Failure("limit", `${path} is ${byteSize(file.size)}, more than max_size_mb (${maxSizeMb}).`);
  }
  const bytes = file.size <= Math.min(budget, 1024 * 1024) ? inMemory(file.slice(0, file.size)) : file;
  const format = formatOf(bytes.slice(0, MAX_CHARACTER_BYTES), request.encoding);
  const fromStart = (request.offset ?? 1) === 1 && request.tail === undefined &&
    request.byteOffset === undefined;
  const hole = fromStart && !format.encoding.startsWith("utf-16") ? holeIn(bytes, context) : 0;
  const slice = fittingSlice({ bytes, format }, hole ? { ...request, byteOffset: hole } : request, context);
  if (slice && hole) {
    return {
      ...slice,
      note: `The file starts with ${counted(hole, "NUL byte")}, left out here. ${slice.note ?? ""}`.trim(),
    };
  }
  if (slice) return slice;
  const { start, end } = new LineFinder(bytes, format.encoding, context).window(request);
  if (!isBinary(bytes.slice(Math.max(0, start - SECRET_REACH), end + SECRET_REACH), format)) {
    throw undecodable(path, format);
  }
  const hash = file.size <= MAX_HASHED_BYTES ? `, SHA256: ${file.sha256(context).slice(0, 16)}` : "";
  return {
    text: context.redactor.redact(`[Binary file, ${file.size} bytes${hash}]`),
    note: adviceOnUnreadKind(path) ??
      'It has NUL bytes. For an image or a sound, use fs_read_media; for UTF-16 text, give encoding="utf-16".',
  };
}

/** The same range of lines, of a text that came from elsewhere, such as a document. */
export function lines({ text, ...range }: LineRange & { text: string }, context: JobContext): TextSlice {
  const bytes = inMemory(new TextEncoder().encode(text.replaceAll("\0", "")));
  return fittingSlice({ bytes, format: { encoding: "utf-8", bom: false } }, range, context) ??
    { text: context.redactor.redact(text) };
}

/** A whole file, unredacted, for a tool that sends it on rather than showing it. */
export function wholeText({ path }: { path: CheckedPath }): string {
  using file = new RegularFile(path);
  return wholeTextOf(file).text;
}
