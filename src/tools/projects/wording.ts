import { basename, relative } from "node:path";
import { counted, grouped, visibleLine } from "../../base/wording.ts";
import type { Inspection } from "./git.ts";
import type { Report, Survey } from "./status.ts";

export interface Row {
  readonly name: string;
  readonly state: "error" | "pending" | "clean" | "plain";
  /** The branch, and what else is worth knowing although it needs no action. */
  readonly head: string;
  readonly summary: string;
}

/** A line for each folder of a survey. Under one `base` they are named from there, else by their full paths. */
export function rowsOf({ reports, others }: Survey, base: string | undefined): Row[] {
  const nameOf = (path: string) =>
    visibleLine(base === undefined ? path : relative(base, path) || basename(path));
  const submodules = new Set(
    [...reports.values()].flatMap((report) => "status" in report ? report.status.submodules : []),
  );
  const rows = [...reports.values()].map((report): Row => {
    const name = nameOf(report.path);
    if ("error" in report) return { name, state: "error", head: "", summary: `error: ${report.error}` };
    const kind = submodules.has(report.path) ? "submodule" : report.isWorktree && "worktree";
    const work = [
      report.unfinished && `${report.unfinished} in progress`,
      ...pendingWork(report.status, reports),
    ]
      .filter(Boolean).join(", ");
    const head = [...headOf(report.status), kind].filter(Boolean).join(", ");
    return {
      name,
      state: work ? "pending" : "clean",
      head: `[${visibleLine(head)}]`,
      summary: work || "clean",
    };
  });
  const plain = others.map((path): Row => ({
    name: nameOf(path),
    state: "plain",
    head: "",
    summary: "not a repository",
  }));
  return [...rows, ...plain].sort((a, b) => a.name < b.name ? -1 : 1);
}

function headOf({ branch, commit, upstream, distance }: Inspection): string[] {
  if (branch === undefined) return [`detached at ${commit?.slice(0, 7)}`];
  if (commit === undefined) return [branch, "no commits"];
  if (upstream === undefined) return [branch, "no upstream"];
  return distance ? [branch] : [branch, `upstream ${upstream} is gone`];
}

function pendingWork(status: Inspection, reports: Survey["reports"]): string[] {
  const { uncommitted, conflicts, distance, disabledFilters, submodules, unpublished } = status;
  const caveat = disabledFilters.length > 0
    ? ` (compared without its filter ${disabledFilters.join(", ")})`
    : "";
  const unsettled = submodules.filter((path) => isUnsettled(reports.get(path), reports)).length;
  return [
    uncommitted > 0 && `${grouped(uncommitted)} uncommitted${caveat}`,
    conflicts > 0 && counted(conflicts, "conflict"),
    distance?.ahead && `${grouped(distance.ahead)} to push`,
    unpublished > 0 && `${counted(unpublished, "commit")} on no remote`,
    distance?.behind && `${grouped(distance.behind)} to pull`,
    unsettled > 0 && `changes in ${counted(unsettled, "submodule")}`,
  ].filter((part) => typeof part === "string");
}

/** A submodule with no report is one that is not checked out. */
function isUnsettled(report: Report | undefined, reports: Survey["reports"]): boolean {
  if (report === undefined) return false;
  return "error" in report || report.status.uncommitted > 0 ||
    report.status.submodules.some((path) => isUnsettled(reports.get(path), reports));
}

export function table(rows: readonly Row[]): string {
  const width = rows.reduce((widest, { name }) => Math.max(widest, name.length), 0);
  return rows.map(({ name, head, summary }) =>
    `  ${[name.padEnd(width), head, summary].filter(Boolean).join("  ")}`
  )
    .join("\n");
}
