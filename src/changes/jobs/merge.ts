/** A three-way merge of text files. It works on their bytes, so encodings and line endings stay as they are. */
import { Buffer } from "node:buffer";
import { diff3Merge, diffIndices } from "node-diff3";
import { formatOf } from "../../base/text.ts";
import { isBinary } from "../../files/read/decoding.ts";

/** The library compares each line with each equal one. This many comparisons take a few seconds. */
const MAX_COMPARISONS = 400_000_000;
/** Its time also grows with the square of the length, so longer texts are merged in parts. */
const MAX_PART_LINES = 2000;
const LINE = /[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g;

/** Swaps the bytes of big-endian UTF-16, which `Buffer` cannot read or write. */
function swapped(bytes: Uint8Array, encoding: string): Buffer {
  return encoding === "utf-16be" ? Buffer.from(bytes).swap16() : Buffer.from(bytes);
}

const unitOf = (encoding: string) => encoding === "utf-8" ? "latin1" : "utf16le";

/** A byte order mark is kept apart, so that adding or removing it does not touch the first line. */
function split(bytes: Uint8Array): { mark: string; lines: string[] } {
  const { encoding, bom } = formatOf(bytes);
  const text = swapped(bytes, encoding).toString(unitOf(encoding));
  const start = bom ? (encoding === "utf-8" ? 3 : 1) : 0;
  return { mark: text.slice(0, start), lines: text.slice(start).match(LINE) ?? [] };
}

/** diff3 also gives up on edits that only adjoin. This applies both, unless they share a line or a gap. */
function mergeAdjoining({ a, o, b }: { a: string[]; o: string[]; b: string[] }): string[] | undefined {
  const edits = [a, b].flatMap((side) => diffIndices(o, side))
    .map(({ buffer1: [start, length], buffer2Content: lines }) => ({ start, end: start + length, lines }))
    .sort((x, y) => x.start - y.start || x.end - y.end);
  const pieces: string[][] = [];
  let last: typeof edits[number] | undefined;
  for (const edit of edits) {
    if (last && (edit.start < last.end || edit.end === last.start)) return undefined;
    pieces.push(o.slice(last?.end ?? 0, edit.start), edit.lines);
    last = edit;
  }
  return [...pieces, o.slice(last?.end ?? 0)].flat();
}

type Sides = readonly [base: string[], a: string[], b: string[]];

/** Cuts the texts at a line near the middle that each has exactly once. */
function halves(sides: Sides): [Sides, Sides] | undefined {
  const [base, a, b] = sides;
  const places = sides.map((lines) => {
    const found = new Map<string, number>();
    lines.forEach((line, i) => found.set(line, found.has(line) ? -1 : i));
    return found;
  });
  const start = base.length >> 1;
  const line = base.slice(start, start + (start >> 1)).find((line) =>
    places.every((found) => (found.get(line) ?? -1) >= 0)
  );
  if (line === undefined) return undefined;
  const [i, j, k] = places.map((found) => found.get(line));
  return [[base.slice(0, i), a.slice(0, j), b.slice(0, k)], [base.slice(i), a.slice(j), b.slice(k)]];
}

function mergeLines([base, a, b]: Sides): string[] | undefined {
  const shortest = Math.min(base.length, a.length, b.length);
  const shared = (i: number) => base.at(i) === a.at(i) && base.at(i) === b.at(i);
  let [head, tail] = [0, 0];
  while (head < shortest && shared(head)) head++;
  while (head + tail < shortest && shared(-1 - tail)) tail++;
  const middle = (lines: string[]) => lines.slice(head, lines.length - tail);
  const sides = [middle(base), middle(a), middle(b)] as const;
  const parts = sides[0].length > MAX_PART_LINES ? halves(sides) : undefined;
  const regions = parts?.map(mergeLines) ?? mergeWhole(sides);
  if (!regions.every((lines) => lines !== undefined)) return undefined;
  return [base.slice(0, head), ...regions, base.slice(base.length - tail)].flat();
}

/** The merged text in pieces, of which a conflict is undefined. */
function mergeWhole([base, a, b]: Sides): (string[] | undefined)[] {
  const equal = Map.groupBy([base, a, b].flat(), (line) => line).values();
  if (equal.reduce((sum, { length }) => sum + (length / 3) ** 2, 0) > MAX_COMPARISONS) return [undefined];
  return diff3Merge(a, base, b).map(({ ok, conflict }) => conflict ? mergeAdjoining(conflict) : ok);
}

/** `base` with the edits of both `a` and `b`. Undefined if they changed the same lines, or are not text. */
export function mergeText(base: Uint8Array, a: Uint8Array, b: Uint8Array): Uint8Array | undefined {
  const { encoding } = formatOf(base);
  const isAlike = (bytes: Uint8Array) =>
    formatOf(bytes).encoding === encoding && !isBinary(bytes, formatOf(bytes)) &&
    (encoding === "utf-8" || bytes.length % 2 === 0);
  if (![base, a, b].every(isAlike)) return undefined;
  const [old, first, second] = [split(base), split(a), split(b)];
  const lines = mergeLines([old.lines, first.lines, second.lines]);
  // A last line without an ending must not run into a line that the other side added.
  if (!lines || lines.slice(0, -1).some((line) => !/[\r\n]$/.test(line))) return undefined;
  const mark = first.mark === old.mark ? second.mark : first.mark;
  return swapped(Buffer.from(mark + lines.join(""), unitOf(encoding)), encoding);
}
