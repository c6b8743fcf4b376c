/** Many actions in few lines, for prompts and results. */
import { dirname } from "node:path";
import { counted, grouped } from "../base/wording.ts";
import { describeAction, type FileAction, isImplied } from "./file_action.ts";
import { commonFolder, upFrom } from "./path_set.ts";

/** Up to this many actions are simply listed. */
const MAX_LISTED = 10;
const MAX_FOLDERS = 8;

/** A hidden entry is shown as the folder that holds it. */
export const shownPath = ({ closed, path }: FileAction): string => closed ?? path;

export const shownFolder = (action: FileAction): string =>
  shownPath(action) === action.path ? dirname(action.path) : shownPath(action);

function effectOf(action: FileAction): string {
  if (action.op === "chmod" || action.op === "refs") return "edited";
  if (action.op === "objects") return "restored";
  if (action.op === "delete" || action.op === "rmdir") return "deleted";
  if (action.op === "rewrite") return action.offset === 0 && !action.spliced ? "overwritten" : "edited";
  if (action.op === "create" && action.source.type === "kept") return "restored";
  return action.op === "move" ? "moved" : "new";
}

export const destroys = (action: FileAction): boolean =>
  action.op === "delete" || effectOf(action) === "overwritten";

const explicit = (actions: readonly FileAction[]) => actions.filter((action) => !isImplied(action));

/** "1 overwritten, 30 new". */
function counts(actions: readonly FileAction[]): string {
  const ordered = actions.toSorted((a, b) => Number(destroys(b)) - Number(destroys(a)));
  return [...Map.groupBy(ordered, effectOf)].map(([effect, { length }]) => `${grouped(length)} ${effect}`)
    .join(", ");
}

/** "31 entries: 1 overwritten, 30 new", if there are several. */
export function countByEffect(actions: readonly FileAction[]): string[] {
  const named = explicit(actions);
  return named.length > 1 ? [`${grouped(named.length)} entries: ${counts(named)}`] : [];
}

/** Groups by the deepest level of folders that gives few enough groups, or else by the first that gives several. */
function byFolder(actions: readonly FileAction[]): [string, FileAction[]][] {
  const lineOf = new Map(actions.map((action) => [action, [...upFrom(shownFolder(action))].reverse()]));
  const depth = lineOf.values().reduce((most, { length }) => Math.max(most, length), 0);
  let groups = [[...actions]];
  for (let level = 0; level < depth; level++) {
    const finer = [
      ...Map.groupBy(actions, (action) => lineOf.get(action)?.slice(0, level + 1).at(-1)).values(),
    ];
    if (finer.length > MAX_FOLDERS && groups.length > 1) break;
    groups = finer;
  }
  return groups.map((group) => [commonFolder([...new Set(group.map(shownFolder))]), group]);
}

/** A line for each folder, such as "in /repo/src: 40 edited". Empty if the actions are few enough to list. */
export function countByFolder(actions: readonly FileAction[]): string[] {
  const named = explicit(actions);
  if (named.length <= MAX_LISTED) return [];
  const groups = byFolder(named).sort(([, a], [, b]) =>
    Number(b.some(destroys)) - Number(a.some(destroys)) || b.length - a.length
  );
  const lines = groups.slice(0, MAX_FOLDERS).map(([folder, group]) => `in ${folder}: ${counts(group)}`);
  const rest = groups.slice(MAX_FOLDERS);
  if (rest.length === 0) return lines;
  const where = `${counted(rest.length, "more folder")} under ${
    commonFolder(groups.map(([folder]) => folder))
  }`;
  return [...lines, `in ${where}: ${counts(rest.flatMap(([, group]) => group))}`];
}

/** Each action if they are few, and otherwise their counts. */
export function summariseActions(actions: readonly FileAction[]): string[] {
  const folders = countByFolder(actions);
  if (folders.length > 0) return [...countByEffect(actions), ...folders];
  return (actions.length > MAX_LISTED && explicit(actions).length > 0 ? explicit(actions) : actions)
    .map(describeAction);
}
