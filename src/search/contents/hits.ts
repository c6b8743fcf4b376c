/** What a search reports of one text, whether that is a file's or a document's. */
import type { Found } from "../walk_slice.ts";
import type { Lines, Match } from "./lines.ts";
import { compilePattern, type Pattern, type PatternRequest } from "./pattern.ts";

export interface MatchRequest extends PatternRequest {
  readonly output: "lines" | "files" | "count";
  readonly context: number;
  readonly limit: number;
}

export interface ShownLine {
  readonly number: number;
  /** In a document, what stands in for the number, such as "page 3". */
  readonly place?: string;
  readonly text: string;
}

/** One matching line, or for the other outputs one matching file. */
export interface Hit extends Found {
  readonly count: number;
  readonly line?: ShownLine;
  /** Lines of context that no earlier hit has shown. */
  readonly around?: readonly ShownLine[];
}

/** The slices of one search follow each other, and need its pattern compiled only once. */
export class LastPattern {
  #key = "";
  #pattern: Pattern | undefined;

  of(request: PatternRequest): Pattern {
    const key = `${request.literal} ${request.caseSensitive} ${request.pattern}`;
    if (!this.#pattern || key !== this.#key) this.#pattern = compilePattern(request);
    this.#key = key;
    return this.#pattern;
  }
}

function lineHits(relative: string, lines: Lines, matches: readonly Match[], context: number): Hit[] {
  let position = 0, number = 1, shownUntil = 0;
  return matches.map(({ start, at }, i) => {
    for (; position < start; position = lines.after(position)) number++;
    const around: ShownLine[] = [];
    for (let n = 1, before = start; n <= context && before > shownUntil; n++) {
      before = lines.startOf(before - 1);
      around.unshift({ number: number - n, text: lines.shown(before) });
    }
    shownUntil = lines.after(start);
    for (let n = 1; n <= context && shownUntil < (matches[i + 1]?.start ?? lines.text.length); n++) {
      around.push({ number: number + n, text: lines.shown(shownUntil) });
      shownUntil = lines.after(shownUntil);
    }
    return { relative, count: 1, line: { number, text: lines.shown(start, at) }, around };
  });
}

/** `room` is how many more lines are wanted. */
export function hitsIn(
  relative: string,
  lines: Lines,
  { compiled, output, context, room }: Pick<MatchRequest, "output" | "context"> & {
    compiled: Pattern;
    room: number;
  },
): Hit[] {
  const matches = lines.matches(compiled, { lines: room, files: 1, count: Infinity }[output]);
  if (output === "lines") return lineHits(relative, lines, matches, context);
  return matches.length > 0 ? [{ relative, count: matches.length }] : [];
}
