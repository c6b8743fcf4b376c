import { distance } from "fastest-levenshtein";

/** Comparing is quadratic in length, so only this much of a line, and of a file, takes part. */
const MAX_COMPARED = 200;
const MAX_LINES = 100_000;
const MAX_SHOWN_LINES = 40;
const ANCHORS = 3;
const MIN_SIMILARITY = 0.5;

const normalized = (line: string): string =>
  line.slice(0, MAX_COMPARED * 2).trim().replace(/\s+/g, " ").slice(0, MAX_COMPARED);

const bare = (text: string): string => text.replace(/\s/g, "");

function similarity(wanted: string, line: string): number {
  if (line.includes(wanted)) return wanted === "" && line !== "" ? 0 : 1;
  return 1 - distance(wanted, line) / Math.max(wanted.length, line.length);
}

/** The lines of `text` most like `sought`, worded for an error, or undefined if none come close. */
export function nearestMatch(text: string, sought: string): string | undefined {
  const lines = text.split(/\r?\n/, MAX_LINES);
  const normalizedLines = lines.map(normalized);
  const wanted = sought.trim().split("\n", MAX_SHOWN_LINES).map(normalized);
  const anchors = [...wanted.entries()].sort(([, a], [, b]) => b.length - a.length).slice(0, ANCHORS);
  const scoreAt = (start: number) =>
    wanted.reduce((sum, line, i) => sum + similarity(line, normalizedLines[start + i] ?? ""), 0) /
    wanted.length;
  let best = { start: -1, score: MIN_SIMILARITY };
  for (const [position, anchor] of anchors) {
    const scores = normalizedLines.map((line) => similarity(anchor, line));
    const start = Math.max(0, scores.indexOf(scores.reduce((a, b) => Math.max(a, b))) - position);
    if (scoreAt(start) > best.score) best = { start, score: scoreAt(start) };
  }
  if (best.start < 0) return undefined;
  const shown = lines.slice(best.start, best.start + wanted.length).map((line) =>
    line.slice(0, MAX_COMPARED * 2)
  );
  const how = bare(shown.join("")).includes(bare(sought)) ? ", and differs only in white space" : "";
  return `The nearest match is at line ${best.start + 1}${how}:\n${shown.join("\n")}`;
}
