/**
 * An undo is a change like any other, whose actions are the inverses of earlier ones. It is made by calling
 * `history_undo` through the gate:
 *
 * - `{ id }` undoes one change, and `{ id, paths: [file] }` one file of it.
 * - `{ since }` goes back to an ISO time, or to before the change with that id.
 * - `{ since, paths: [project] }` does so within one project or folder.
 *
 * Its preview has one diff for each file, however many changes touched it, and a warning for each thing that
 * cannot be taken back. `reviewChanges` gives the same as data, without asking and without failing on a conflict.
 */
import { basename, dirname, join } from "node:path";
import type { FileDiff } from "../approval/request.ts";
import { Failure, orUndefined } from "../base/failure.ts";
import { counted } from "../base/wording.ts";
import { type Call, NotApplied } from "../gate/call.ts";
import { Effect } from "../gate/effect.ts";
import { reads } from "../gate/path_effects.ts";
import type { Runtime } from "../gate/runtime.ts";
import type { Plan } from "../gate/tool.ts";
import { absolutePath } from "../platform/paths.ts";
import { realPath } from "../platform/real_path.ts";
import { ActionPlan, finalConflict } from "./action_plan.ts";
import { summariseActions } from "./action_summary.ts";
import { describeAction, inverse, isImplied, pathsIn } from "./file_action.ts";
import type { ActionRecord } from "./history.ts";
import type { Conflict, UndoRequest } from "./jobs/inspect_undo.ts";
import { changeJob, type PlannedAction } from "./open_change.ts";
import { PathSet } from "./path_set.ts";
import { Timeline, timelineOf } from "./timeline.ts";
import { selectUndo, type Staying, type Undoing, type UndoTarget } from "./undo_selection.ts";

const MAX_NAMED = 5;
const MAX_LINES = 20;

function fewOf(items: readonly string[], most: number, noun: string): string[] {
  return items.length > most + 1
    ? [...items.slice(0, most), counted(items.length - most, `more ${noun}`)]
    : [...items];
}

export function describeStaying(staying: readonly Staying[]): string[] {
  const lines = staying.map(({ changeId, paths, reason }) => {
    const where = paths.length === 0 ? "" : ` (${fewOf(paths, 2, "path").join(", ")})`;
    return changeId === undefined ? `${reason}${where}.` : `${changeId}${where}: ${reason}.`;
  });
  return fewOf(lines, MAX_LINES, "change").map((line) => `Stays, and cannot be undone: ${line}`);
}

function describeConflict({ message, changeIds }: Conflict): string {
  const cause = changeIds.length === 0
    ? "It was edited by hand, or by something that history does not record."
    : `In the way: ${fewOf(changeIds, MAX_NAMED, "change").join(", ")}.`;
  return `${message} ${cause}`;
}

/** History knows a path by its real folder and its own name, which may be a link's. */
function recordedPaths(typed: string, { server }: Call): string[] {
  const { roots } = server.paths.rules;
  const path = absolutePath(typed, server.settings.host, roots.length === 1 ? roots[0] : undefined);
  const real = [() => join(realPath(dirname(path)), basename(path)), () => realPath(path)];
  return [path, ...real.flatMap((resolve) => orUndefined(resolve) ?? [])];
}

/** `paths` has the spellings of each path that was asked for. Throws if one of them has nothing to undo. */
function findUndoing(call: Call, target: UndoTarget, paths: string[][] | undefined): Undoing {
  const undoing = selectUndo(timelineOf(call), { ...target, paths: paths?.flat() }, call.paths);
  const { records, staying } = undoing;
  const touched = new PathSet([
    ...records.filter(({ action }) => !isImplied(action)).flatMap(({ action }) => pathsIn(action)),
    ...staying.flatMap(({ paths }) => paths),
  ]);
  const idle = paths?.find((spellings) => !spellings.some((path) => touched.overlaps(path)))?.[0];
  if (records.length > 0 && idle === undefined) return undoing;
  const where = idle === undefined ? "" : ` at ${idle}`;
  const when = target.since === undefined ? "in that change" : "in that time";
  const lead = idle === undefined && staying.length > 0
    ? "Nothing was undone."
    : `There is nothing to undo${where} ${when}.`;
  throw new Failure("input", [lead, ...describeStaying(staying)].join("\n"));
}

/** Finds what to revert, and checks each path against the policy as it is now. */
export function undoes(target: UndoTarget): Effect<Undoing> {
  return new Effect("write", async (call) => {
    const paths = target.paths?.map((typed) => recordedPaths(typed, call));
    try {
      return findUndoing(call, target, paths);
    } catch (error) {
      // A hidden file may be named only to take back what a command did to it.
      for (const typed of target.paths ?? []) await call.check(reads(typed));
      throw error;
    }
  });
}

/** A run of added lines and the removed lines after it, each with any "\ No newline" marker. */
const ADDED_THEN_REMOVED = /(?<=\n)((?:\+[^\n]*\n(?:\\[^\n]*\n)?)+)((?:[-\\][^\n]*\n)*)/g;

/** Undefined for a patch that was cut at the size limit, which cannot be parsed. */
export async function reversedPatch(patch: string): Promise<string | undefined> {
  const { formatPatch, OMIT_HEADERS, parsePatch, reversePatch } = await import("diff");
  const [note] = /^\\.*\n/.exec(patch) ?? [""];
  const hunks = orUndefined(() => formatPatch(reversePatch(parsePatch(patch)), OMIT_HEADERS));
  if (hunks === undefined) return undefined;
  // The library only swaps the signs, and readers expect removed lines first.
  return note + hunks.replace(ADDED_THEN_REMOVED, "$2$1").replace(/^\n/, "");
}

function undoConflict(conflicts: readonly Conflict[]): Failure {
  const lines = fewOf(conflicts.map(describeConflict), MAX_LINES, "conflict").join("\n");
  const advice =
    "Nothing was undone. Undo what is in the way first, undo only other paths, or put it right by hand.";
  return new Failure("conflict", `Conflict: ${lines}\n${advice}`);
}

function requestFor(timeline: Timeline, records: readonly ActionRecord[]): UndoRequest {
  const withPatch = (record: ActionRecord) => ({ ...record, patch: timeline.patchOf(record)?.text });
  return { reverted: records.map(withPatch), later: timeline.laterThan(records).map(withPatch) };
}

export interface Review {
  readonly changeIds: readonly string[];
  /** What those changes did, oldest first, a line each. */
  readonly actions: readonly string[];
  /** One for each text file that is not hidden, from before the first change to now. */
  readonly diffs: readonly FileDiff[];
  /** What an undo of the same target would leave. */
  readonly staying: readonly Staying[];
  /** Why such an undo would be refused, a sentence for each path. */
  readonly conflicts: readonly string[];
}

/** For the person: all that was changed since a time, such as a grant's start, as one diff. It may be empty. */
export async function reviewChanges(runtime: Runtime, target: UndoTarget): Promise<Review> {
  const timeline = new Timeline(runtime, undefined);
  const { changeIds, records, staying } = selectUndo(timeline, target, runtime.paths);
  const request = { ...requestFor(timeline, records), forward: true };
  const { diffs, conflicts } = await runtime.workers.run("change.inspectUndo", request, {});
  const actions = records.map(({ action }) => describeAction(action)).reverse();
  return { changeIds, actions, diffs, staying, conflicts: conflicts.map(describeConflict) };
}

/** Undoing an undo is titled a redo of what that undid, so that titles do not pile up. */
function titleOfUndo(named: string, title: string): string {
  const [, verb, rest] = /^(Undo|Redo) ((?:part of )?chg_\w+: .*)/s.exec(title) ?? [];
  if (verb === undefined || named.startsWith("part")) return `Undo ${named}: ${title}`;
  return `${verb === "Undo" ? "Redo" : "Undo"} ${rest}`;
}

export async function planUndo(call: Call, undoing: Undoing): Promise<Plan> {
  const { changeIds: ids, records, staying, isPartial } = undoing;
  const timeline = timelineOf(call);
  const { inspection, merges, conflicts, diffs, uncompared } = await changeJob(
    call,
    "change.inspectUndo",
    requestFor(timeline, records),
  );
  if (conflicts.length > 0) throw undoConflict(conflicts);
  const redacted = call.server.redactor.key !== undefined;
  const planned = await Promise.all(records.map(async (record, i): Promise<PlannedAction> => {
    const action = inspection.steps[i]?.actions[0] ?? inverse(record);
    const merge = merges.get(i);
    const recorded = timeline.patchOf(record);
    const text = merge ? merge.patch : recorded && await reversedPatch(recorded.text);
    const patch = text ? { text, redacted: merge ? redacted : recorded?.redacted === true } : undefined;
    return { action, reverts: record, bytes: merge?.bytes, patch };
  }));
  const large = new Set(uncompared.filter((path) => call.paths.refusal(path, "read", false) === undefined));
  const recordedDiffs = planned.flatMap(({ action: { path, closed }, patch }) =>
    patch && closed === undefined && large.has(path) ? [{ path, patch: patch.text }] : []
  );
  const merged = [...new Set(planned.filter(({ bytes }) => bytes).map(({ action }) => action.path))];
  const details = merged.length === 0
    ? []
    : [`Merged, keeping later edits: ${fewOf(merged, MAX_NAMED, "file").join(", ")}`];
  const warnings = describeStaying(staying);
  const all = ids.length <= MAX_NAMED ? ids.join(", ") : counted(ids.length, "change");
  const named = isPartial ? `part of ${all}` : all;
  const original = ids.length === 1 ? timeline.titleOf(all) : undefined;
  const plan = new ActionPlan(call, {
    title: original === undefined ? `Undo ${named}` : titleOfUndo(named, original),
    details,
    warnings,
    diffs: [...diffs, ...recordedDiffs],
    basis: JSON.stringify([
      planned.map(({ reverts, bytes, action }) => [reverts?.token, bytes && action.after]),
      warnings,
    ]),
    inspection,
    steps: [planned],
  });
  return {
    preview: plan.preview,
    approval: plan.approval,
    async apply() {
      await plan.apply().catch((error) => {
        // Planning again would give the same plan, so the conflict is final.
        const isConflict = error instanceof NotApplied && error.kind === "conflict";
        throw isConflict ? finalConflict(error) : error;
      });
      return [
        `Undid ${named}:`,
        ...summariseActions(planned.map(({ action }) => action)),
        ...details,
        ...warnings,
      ].join("\n");
    },
  };
}
