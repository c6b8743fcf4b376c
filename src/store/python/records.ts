/** Reads the JSON Lines files of the Python server, which several processes wrote with no lock. */
import type * as z from "zod";
import { orUndefined } from "../../base/failure.ts";
import { decodeText, formatOf } from "../../base/text.ts";

export interface Records<T> {
  readonly records: T[];
  /** The lines, counted from 1, that hold something other than a record. */
  readonly unreadable: number[];
}

interface Piece {
  readonly line: number;
  readonly json: string;
}

/** A string, a brace or a line break: all that it takes to find where the objects of an array end. */
const ARRAY_TOKEN = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|[{}\n]/g;

export function parseRecords<T>(bytes: Uint8Array, schema: z.ZodType<T>): Records<T> {
  // Decoded leniently, so that a torn character costs its own line and not the file.
  const text = new TextDecoder(formatOf(bytes).encoding).decode(bytes);
  const isTorn = (json: string) => damaged && json.includes("\ufffd");
  const damaged = text.includes("\ufffd") && decodeText(bytes) === undefined;
  const parse = (json: string) => schema.safeParse(isTorn(json) ? undefined : valueOf(json));
  const result: Records<T> = { records: [], unreadable: [] };
  for (const { line, json } of piecesOf(text.split(/\r\n?|\n/))) {
    const whole = parse(json);
    const parts = whole.success ? [whole] : runTogether(json).map(parse);
    for (const part of parts) if (part.success) result.records.push(part.data);
    if (parts.some(({ success }) => !success)) result.unreadable.push(line);
  }
  return result;
}

/** A write that a crash cut short or zeroed shares a line with the next. Each record starts with the same key. */
function runTogether(line: string): string[] {
  const [opening] = /\{"\w+":/.exec(line) ?? [];
  return opening === undefined ? [line] : line.split(new RegExp(`(?=${RegExp.escape(opening)})`));
}

function valueOf(json: string): unknown {
  return orUndefined(() => JSON.parse(json));
}

/** Early versions wrote one array, and later ones appended lines to it, whether it was closed or not. */
function* piecesOf(lines: readonly string[]): Generator<Piece> {
  const opensWithArray = /^\s*\[\s*([{\]]|$)/.test(lines.find((line) => line.trim() !== "") ?? "");
  const firstRecord = lines.findIndex((line) => line.startsWith("{") && valueOf(line) !== undefined);
  const arrayEnd = !opensWithArray ? 0 : firstRecord < 0 ? lines.length : firstRecord;
  yield* arrayElements(lines.slice(0, arrayEnd).join("\n"));
  for (const [index, json] of lines.entries()) {
    if (index >= arrayEnd && json.trim() !== "") yield { line: index + 1, json };
  }
}

function* arrayElements(text: string): Generator<Piece> {
  let depth = 0, line = 1;
  let open = { line, index: 0 };
  for (const { 0: token, index } of text.matchAll(ARRAY_TOKEN)) {
    if (token === "\n") line++;
    else if (token === "{" && depth++ === 0) open = { line, index };
    else if (token === "}" && depth > 0 && --depth === 0) {
      yield { line: open.line, json: text.slice(open.index, index + 1) };
    }
  }
  if (depth > 0) yield { line: open.line, json: text.slice(open.index) };
}
