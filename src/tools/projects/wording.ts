import { basename, relative } from "node:path";
import { counted, grouped, visibleLine } from "../../base/wording.ts";
import type { Inspection } from "./inspect.ts";
import type { Report, Scan } from "./status.ts";

export interface Row {
  readonly name: string;
  readonly state: "error" | "pending" | "clean" | "plain";
  /** The branch, with remarks that need no action, such as "no upstream". */
  readonly head: string;
  readonly summary: string;
}

/** One row for each folder, named relative to `base` if there is one. */
export function rowsOf({ reports, others }: Scan, base: string | undefined): Row[] {
  const nameOf = (path: string) =>
    visibleLine(base === undefined ? path : relative(base, path) || basename(path));
  const submodules = new Set(
    [...reports.values()].flatMap((report) => "status" in report ? report.status.submodules : []),
  );
  const rows = [...reports.values()].map((report): Row => {
    const name = nameOf(report.path);
    if ("error" in report) return { name, state: "error", head: "", summary: `error: ${report.error}` };
    const kind = submodules.has(report.path) ? "submodule" : report.isWorktree && "worktree";
    const unfinished = report.unfinished ? [`${report.unfinished} in progress`] : [];
    const work = [...unfinished, ...pendingWork(report.status, reports)].join(", ");
    const head = `[${visibleLine([...headOf(report.status), kind].filter(Boolean).join(", "))}]`;
    return { name, state: work ? "pending" : "clean", head, summary: work || "clean" };
  });
  const summary = "not a repository";
  const plain = others.map((path): Row => ({ name: nameOf(path), state: "plain", head: "", summary }));
  return [...rows, ...plain].sort((a, b) => a.name < b.name ? -1 : 1);
}

function headOf({ branch, commit, upstream, distance }: Inspection): string[] {
  if (branch === undefined) return [`detached at ${commit?.slice(0, 7)}`];
  if (commit === undefined) return [branch, "no commits"];
  if (upstream === undefined) return [branch, "no upstream"];
  return distance ? [branch] : [branch, `upstream ${upstream} is gone`];
}

function pendingWork(status: Inspection, reports: Scan["reports"]): string[] {
  const { uncommitted, conflicts, distance, disabledFilters, submodules, unpublished } = status;
  const caveat = disabledFilters.length > 0
    ? ` (compared without its filter ${disabledFilters.join(", ")})`
    : "";
  const dirty = submodules.filter((path) => isDirty(reports.get(path), reports)).length;
  return [
    uncommitted > 0 && `${grouped(uncommitted)} uncommitted${caveat}`,
    conflicts > 0 && counted(conflicts, "conflict"),
    distance?.ahead && `${grouped(distance.ahead)} to push`,
    unpublished > 0 && `${counted(unpublished, "commit")} on no remote`,
    distance?.behind && `${grouped(distance.behind)} to pull`,
    dirty > 0 && `changes in ${counted(dirty, "submodule")}`,
  ].filter((part) => typeof part === "string");
}

/** A submodule with no report is one that is not checked out. */
function isDirty(report: Report | undefined, reports: Scan["reports"]): boolean {
  if (report === undefined) return false;
  return "error" in report || report.status.uncommitted > 0 ||
    report.status.submodules.some((path) => isDirty(reports.get(path), reports));
}

export function table(rows: readonly Row[]): string {
  const width = rows.reduce((widest, { name }) => Math.max(widest, name.length), 0);
  return rows.map(({ name, head, summary }) =>
    `  ${[name.padEnd(width), head, summary].filter(Boolean).join("  ")}`
  )
    .join("\n");
}
