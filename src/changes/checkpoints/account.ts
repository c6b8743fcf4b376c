/** What a command changed, and the words for it. */
import { relative } from "node:path";
import { counted, grouped, visibleLine } from "../../base/wording.ts";
import type { ChangedEntry } from "./jobs/actions.ts";

const MAX_NAMED = 5;

export type { ChangedEntry };

export interface CommandChanges {
  /** One, unless it ran in the background. None if nothing that can be undone changed. */
  readonly changeIds: readonly string[];
  /** A path comes up once for each time that it was found changed. Nothing in a skipped folder is listed. */
  readonly entries: readonly ChangedEntry[];
  /** What it changed that cannot be undone. */
  readonly leftOut: readonly string[];
  /** Another command was running in the same folder, so either may have the other's changes. */
  readonly overlapped: boolean;
  /** Why `entries` may be incomplete. */
  readonly failure: string | undefined;
}

function named(paths: readonly string[], folder: string): string {
  const names = [...new Set(paths)].map((path) => {
    const short = relative(folder, path);
    return visibleLine(short === "" || short.startsWith("..") ? path : short);
  });
  const more = names.length > MAX_NAMED ? ` and ${grouped(names.length - MAX_NAMED)} more` : "";
  return names.slice(0, MAX_NAMED).join(", ") + more;
}

/** The title says what is left out, so that an undo does. */
export function titleOf(title: string, leftOut: readonly string[], folder: string): string {
  return leftOut.length === 0 ? title : `${title} [undo leaves out ${named(leftOut, folder)}]`;
}

export function leftOutIn(title: string): string | undefined {
  return / \[undo leaves out (.*)\]$/.exec(title)?.[1];
}

/** The lines that end a result, each after a line break. Paths are given from `folder`. */
export function accountOf(
  { changeIds, entries, leftOut, overlapped, failure }: CommandChanges,
  folder: string,
): string {
  const kept = entries.filter(({ undoable }) => undoable);
  const count = (isFolder: boolean) =>
    new Set(
      kept.filter(({ isGit, kind }) => !isGit && (kind === "folder") === isFolder).map(({ path }) => path),
    ).size;
  const total = (field: "added" | "removed") => kept.reduce((sum, entry) => sum + entry[field], 0);
  const [added, removed] = [total("added"), total("removed")];
  const lines = added + removed > 0 ? ` (+${grouped(added)} −${grouped(removed)})` : "";
  const what = [
    count(false) > 0
      ? counted(count(false), "file") + lines
      : count(true) > 0 && counted(count(true), "folder"),
    kept.some(({ isGit }) => isGit) && "git's state",
  ].filter(Boolean).join(" and ");
  return [
    failure !== undefined && `Not in history yet: ${failure} It is tried again before the next command.`,
    leftOut.length > 0 &&
    `Changed, but left out of history, so it cannot be undone: ${named(leftOut, folder)}`,
    overlapped && "Another command ran here at the same time, so their changes may be mixed.",
    changeIds.length > 0 && `Changed ${what || "files"} ${changeIds.map((id) => `[change ${id}]`).join(" ")}`,
  ].filter(Boolean).map((line) => `\n${line}`).join("");
}
