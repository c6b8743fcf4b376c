/** Keeps the result of a large batch or edit short. */
import { dirname } from "node:path";
import { counted, grouped, visibleLine } from "../../../base/wording.ts";
import { fittingStart } from "../../../gate/overflow.ts";

const MAX_LINES = 12;
export const MAX_PROBLEMS = 30;
/** A longer diff is left to `dry_run` and `history_diff`. */
export const MAX_REPORTED_DIFF = 4000;

/** The diff of a change that was made. The caller wrote the change, so the start is enough to check it by. */
export function shortDiff(patch: string): string {
  const diff = patch.replace(/\n$/, "");
  if (diff.length <= MAX_REPORTED_DIFF) return diff;
  return `${fittingStart(diff, MAX_REPORTED_DIFF).replace(/\n$/, "")}\n[the diff goes on: see history_diff]`;
}

/** A line for each of a few entries. Many are counted by folder. */
export function listedOrByFolder(entries: readonly { path: string; line: string }[]): string[] {
  if (entries.length <= MAX_LINES) return entries.map(({ line }) => line);
  const folders = [...Map.groupBy(entries, ({ path }) => dirname(path))].sort(([, a], [, b]) =>
    b.length - a.length
  );
  const rest = folders.splice(MAX_LINES).map(([, { length }]) => length);
  const lines = folders.map(([folder, { length }]) => `${grouped(length)} in ${visibleLine(folder)}`);
  if (rest.length === 0) return lines;
  return [...lines, `${grouped(rest.reduce((a, b) => a + b))} in ${counted(rest.length, "other folder")}`];
}

export function firstProblems(problems: readonly string[]): string[] {
  const more = problems.length - MAX_PROBLEMS;
  return [...problems.slice(0, MAX_PROBLEMS), ...more > 0 ? [`… and ${grouped(more)} more`] : []];
}
