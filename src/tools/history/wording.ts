import type { FileDiff } from "../../approval/request.ts";
import { momentText } from "../../base/moments.ts";
import { counted, visibleLine } from "../../base/wording.ts";
import type { ChangeSummary, UnrecordedRun } from "../../changes/timeline.ts";

const LISTED_ACTIONS = 3;
const MAX_LEADING_ACTIONS = 50;

function heading({ id, at, tool, title, state, undoneBy, interrupted }: ChangeSummary): string {
  const standing = undoneBy
    ? `${state} by ${undoneBy}`
    : state !== "applied" && (state === "permanent" ? "cannot be undone" : state);
  const remarks = [interrupted && "interrupted", standing].filter(Boolean).join("; ");
  return `${id}  ${momentText(at)}  ${tool}  ${visibleLine(title)}${remarks && `  (${remarks})`}`;
}

const indented = (line: string): string => `  ${visibleLine(line)}`;

/** `run` has an entry for each path of one command. */
function unrecordedLines(run: readonly UnrecordedRun[]): string[] {
  const { at = 0, title = "" } = run[0] ?? {};
  const paths = run.slice(0, LISTED_ACTIONS).map(({ path, hadCheckpoint }) =>
    `${hadCheckpoint ? "changed, but left out:" : "no checkpoint of"} ${path}`
  );
  const more = run.length > LISTED_ACTIONS ? [`… ${counted(run.length - LISTED_ACTIONS, "more path")}`] : [];
  return [
    `(no id)  ${momentText(at)}  ${visibleLine(title)}  (cannot be undone)`,
    ...[...paths, ...more].map(indented),
  ];
}

/** Both lists are newest first. */
export function changeList(
  changes: readonly ChangeSummary[],
  unrecorded: readonly UnrecordedRun[][] = [],
): string {
  if (changes.length + unrecorded.length === 0) return "No changes.";
  const left = [...unrecorded];
  const newerThan = (time: number) => {
    const count = left.findIndex(([first]) => (first?.at ?? 0) < time);
    return left.splice(0, count < 0 ? left.length : count).flatMap(unrecordedLines);
  };
  return changes.flatMap((change) => {
    const more = change.actions.length - LISTED_ACTIONS;
    const actions = more > 1
      ? [...change.actions.slice(0, LISTED_ACTIONS), `… ${counted(more, "more action")}`]
      : change.actions;
    return [...newerThan(change.at), heading(change), ...actions.map(indented)];
  }).concat(newerThan(0)).join("\n");
}

export function changeInFull(change: ChangeSummary & { readonly diffs: readonly FileDiff[] }): string {
  const diffs = change.diffs.map(({ path, patch }) =>
    `\n--- ${visibleLine(path)}\n+++ ${visibleLine(path)}\n${patch.replace(/\n$/, "")}`
  );
  const actions = change.actions.map(indented);
  // A long list would push every diff off the first page.
  const parts = actions.length > MAX_LEADING_ACTIONS && diffs.length > 0
    ? [indented(`${counted(actions.length, "action")}, listed after the diffs`), ...diffs, "", ...actions]
    : [...actions, ...diffs];
  return [heading(change), ...parts].join("\n");
}
