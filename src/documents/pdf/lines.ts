/** Groups a page's words into lines, and cuts each line at its wide gaps. Distances are in font sizes. */
import { emphasisOf, joined, type Run, textRun } from "../blocks.ts";
import type { Word } from "./words.ts";

const LIST_MARKER = /^([•◦▪■□●○‣·*–\ue000-\uf8ff]|\(?([a-z]|[ivx]+|\d+)\)|([a-z]|[ivx]+|\d+)\.)$/i;

const DOT_LEADER = /\.(?: ?\.){5,}/g;

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
/** Lines are sorted into bands of this height, and only so many neighbours are tried, to keep the work linear. */
const BAND_POINTS = 8;
const MAX_COMPARED = 40;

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
    if (line && continues(line, word)) add(line, word);
    else lines.push({ angle: word.angle, baseline: word.baseline, size: word.size, words: [word] });
  }
  return withLateWords(lines).map(inOrder);
}

function add(line: Line, word: Word): void {
  if (word.size > line.size * 1.05) Object.assign(line, { baseline: word.baseline, size: word.size });
  line.words.push(word);
}

function continues(line: Line, word: Word, neighbour = line.words.at(-1) ?? word): boolean {
  const size = Math.max(line.size, word.size);
  const shift = Math.abs(word.baseline - line.baseline) / size;
  // Only a mark on a word lies far off the baseline. An initial that is several lines high is no such word.
  const mayShift = gapBetween(neighbour, word) < 0.5 * size && size < 2.2 * Math.min(line.size, word.size);
  return line.angle === word.angle && shift < (mayShift ? 0.62 : 0.25);
}

/** A footnote's mark or a symbol may be drawn long after the line in which it stands. */
function withLateWords(lines: readonly Line[]): Line[] {
  const band = ({ baseline }: Line) => Math.round(baseline / BAND_POINTS);
  const bands = new Map<number, Line[]>();
  return lines.filter((line) => {
    const [word, another] = line.words;
    const touches = (earlier: Line) =>
      word &&
      earlier.words.slice(0, MAX_COMPARED).some((neighbour) =>
        Math.abs(gapBetween(neighbour, word)) < 0.3 * earlier.size && continues(earlier, word, neighbour)
      );
    const near = another
      ? []
      : [-1, 0, 1].flatMap((step) => bands.get(band(line) + step)?.slice(-MAX_COMPARED) ?? []);
    const home = near.find(touches);
    if (home && word) add(home, { ...word, space: "none" });
    else bands.getOrInsert(band(line), []).push(line);
    return !home;
  });
}

/** From left to right, unless the words run the other way or lie on top of each other. */
function inOrder(line: Line): Line {
  const words = line.words.toSorted((a, b) => a.left - b.left);
  const keep = words.some((word, i) =>
    RIGHT_TO_LEFT.test(word.text) || word.left < (words[i - 1]?.right ?? -Infinity) - 0.3 * line.size
  );
  return keep ? line : { ...line, words };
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

/** Each line's spans. */
export function spansOf(lines: readonly Line[]): Span[][] {
  const spaces = lines.flatMap(({ words }) => words.slice(1));
  // Most programs write a space between words and none between cells. TeX writes none at all.
  const writesSpaces = spaces.filter(({ space }) => space === "written").length > spaces.length / 3;
  return lines.map((line) => {
    const { words } = line;
    if (isJustified(line)) return [spanOf(line, words)];
    const isListItem = LIST_MARKER.test(words[0]?.text ?? "") && !/^[-\d(\p{Sc}]/u.test(words[1]?.text ?? "");
    return cut(
      { line, words },
      (gap, i) =>
        gap > (i === 1 && isListItem ? 3 : writesSpaces && words[i]?.space !== "written" ? 0.45 : 0.9),
    );
  });
}

/** A line of running text whose spaces are all stretched alike. */
function isJustified({ words, size }: Line): boolean {
  const gaps = words.slice(1).map((word, i) => gapBetween(words[i] ?? word, word) / size).filter((gap) =>
    gap > 0.15
  );
  return gaps.length > 1 && gaps.every((gap) => Math.abs(gap - (gaps[0] ?? 0)) < 0.15) &&
    words.filter(({ text }) => /^\p{Ll}|^\p{L}{4}/u.test(text)).length > words.length / 2 &&
    words.some(({ text }) => /^\p{Ll}/u.test(text));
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
    const spaced = before &&
      (word.space === "written" && Math.abs(gap) > 0.03 || gap > 0.15 ||
        word.space === "inferred" && !moved && Math.abs(gap) > 0.03);
    const run = textRun(word.text, emphasisOf({ rise }));
    return spaced ? [textRun(" "), run] : [run];
  }));
  return { plain: plain.replace(DOT_LEADER, "…"), marked: marked.replace(DOT_LEADER, "…") };
}
