import type { FileDiff } from "../../approval/request.ts";
import { momentText } from "../../base/moments.ts";
import { counted, visibleLine } from "../../base/wording.ts";
import type { ChangeSummary } from "../../changes/timeline.ts";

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

export function changeList(changes: readonly ChangeSummary[]): string {
  if (changes.length === 0) return "No changes.";
  return changes.flatMap((change) => {
    const more = change.actions.length - LISTED_ACTIONS;
    const actions = more > 1
      ? [...change.actions.slice(0, LISTED_ACTIONS), `… ${counted(more, "more action")}`]
      : change.actions;
    return [heading(change), ...actions.map(indented)];
  }).join("\n");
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
