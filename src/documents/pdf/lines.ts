/** Groups a page's words into lines, and cuts each line at its wide gaps. Distances are in font sizes. */
import { emphasisOf, joined, type Run, textRun } from "../blocks.ts";
import type { Word } from "./words.ts";

const LIST_MARKER = /^([•◦▪■□●○‣·*–\ue000-\uf8ff]|\(?([a-z]|[ivx]+|\d+)\)|([a-z]|[ivx]+|\d+)\.)$/i;

const DOT_LEADER = /\.(?: ?\.){5,}/g;

export interface Line {
  readonly angle: number;
  /** Those of its largest word. */
  baseline: number;
  size: number;
  readonly words: Word[];
}

/** Words that belong together, such as a line of prose or the content of a table's cell. */
export interface Span {
  readonly line: Line;
  readonly words: readonly Word[];
  readonly left: number;
  readonly right: number;
}

export function gapBetween(a: Pick<Word, "left" | "right">, b: Pick<Word, "left" | "right">): number {
  return Math.max(b.left - a.right, a.left - b.right);
}

export function linesOf(words: readonly Word[]): Line[] {
  const lines: Line[] = [];
  for (const word of words) {
    const line = lines.at(-1);
    if (line === undefined || !continues(line, word)) {
      lines.push({ angle: word.angle, baseline: word.baseline, size: word.size, words: [word] });
      continue;
    }
    if (word.size > line.size * 1.05) Object.assign(line, { baseline: word.baseline, size: word.size });
    line.words.push(word);
  }
  return lines;
}

function continues(line: Line, word: Word): boolean {
  const size = Math.max(line.size, word.size);
  return line.angle === word.angle && Math.abs(word.baseline - line.baseline) < 0.62 * size &&
    // A word beside an initial that is several lines high starts a line of its own.
    (size < 2.2 * Math.min(line.size, word.size) || Math.abs(word.baseline - line.baseline) < 0.1 * size);
}

export function spanOf(line: Line, words: readonly Word[]): Span {
  const left = words.reduce((least, word) => Math.min(least, word.left), Infinity);
  return { line, words, left, right: words.reduce((most, word) => Math.max(most, word.right), -Infinity) };
}

/** Cuts where `isWide` says so of the gap before a word. */
export function cut(
  { line, words }: Pick<Span, "line" | "words">,
  isWide: (gap: number, i: number) => boolean,
): Span[] {
  const groups: Word[][] = [];
  words.forEach((word, i) => {
    const before = words[i - 1];
    if (!before || isWide(gapBetween(before, word) / line.size, i)) groups.push([]);
    groups.at(-1)?.push(word);
  });
  return groups.map((group) => spanOf(line, group));
}

export function spansOf(line: Line): Span[] {
  const { words, size } = line;
  // Justified text stretches all of its spaces alike.
  const spaces = words.flatMap((word, i) =>
    i > 0 && word.space === "written" ? [gapBetween(words[i - 1] ?? word, word) / size] : []
  );
  const usual = spaces.length < 2 ? 0 : spaces.reduce((least, gap) => Math.min(least, gap), 1.5);
  return cut(
    { line, words },
    (gap, i) =>
      gap > 0.9 && !(words[i]?.space === "written" && gap < 1.2 * usual) &&
      !(i === 1 && gap < 3 && LIST_MARKER.test(words[0]?.text ?? "") &&
        !/^[-\d(\p{Sc}]/u.test(words[1]?.text ?? "")),
  );
}

/** A raised or lowered word is marked, so that a footnote's number does not join the amount before it. */
export function textOf({ line, words }: Span): Pick<Run, "plain" | "marked"> {
  const main = words.reduce((largest, word) => word.size > largest.size * 1.05 ? word : largest);
  const { plain, marked } = joined(words.flatMap((word, i) => {
    const before = words[i - 1];
    const shift = (word.baseline - main.baseline) / main.size;
    const small = word.size < 0.9 * main.size;
    const rise = shift > (small ? 0.12 : 0.25) ? 1 : small && shift < -0.04 ? -1 : 0;
    const gap = before ? gapBetween(before, word) / line.size : 0;
    // PDFium also infers a space where only the baseline moves.
    const moved = before && Math.abs(before.baseline - word.baseline) > 0.04 * line.size;
    const spaced = before && (word.space === "written" || gap > 0.15 || word.space === "inferred" && !moved);
    const run = textRun(word.text, emphasisOf({ rise }));
    return spaced ? [textRun(" "), run] : [run];
  }));
  return { plain: plain.replace(DOT_LEADER, "…"), marked: marked.replace(DOT_LEADER, "…") };
}
