/** A text under replacement, which remembers what it has kept so that a diff need not find that out. */
import { Failure } from "../../base/failure.ts";

export const MAX_REPLACEMENTS = 1_000_000;
const MAX_ADDED_CHARACTERS = 128 * 1024 * 1024;

export type Splice = readonly [start: number, end: number, text: string];
/** A run of characters that both the old and the new text hold. */
export type Kept = readonly [oldStart: number, newStart: number, length: number];

export interface EditedText {
  readonly text: string;
  readonly kept: readonly Kept[];
  /** How many replacements were made. */
  readonly count: number;
}

export const unedited = (text: string): EditedText => ({ text, kept: [[0, 0, text.length]], count: 0 });

export function requireModestEdit(replacements: number, addedCharacters: number, where: string): void {
  if (replacements <= MAX_REPLACEMENTS && addedCharacters <= MAX_ADDED_CHARACTERS) return;
  throw new Failure("limit", `That edit of ${where} makes over a million replacements or 128 MB of text.`);
}

/** `splices` are in order, and do not overlap. */
export function withSplices({ text, kept, count }: EditedText, splices: readonly Splice[]): EditedText {
  const pieces: string[] = [], stillKept: Kept[] = [];
  let from = 0, shift = 0, next = 0;
  for (const [start, end, added] of [...splices, [text.length, text.length, ""] as const]) {
    for (let run; (run = kept[next]) && run[1] < start; next++) {
      const [oldStart, at, length] = run;
      const [first, last] = [Math.max(at, from), Math.min(at + length, start)];
      if (first < last) stillKept.push([oldStart + first - at, first + shift, last - first]);
      if (at + length > start) break;
    }
    pieces.push(text.slice(from, start), added);
    shift += added.length - (end - start);
    from = end;
  }
  return { text: pieces.join(""), kept: stillKept, count: count + splices.length };
}
