/** An undo is a change like any other, whose actions are the inverses of earlier ones. */
import { Failure, orUndefined } from "../base/failure.ts";
import { counted } from "../base/wording.ts";
import { type Call, NotApplied } from "../gate/call.ts";
import { Effect } from "../gate/effect.ts";
import type { Plan } from "../gate/tool.ts";
import { ActionPlan, finalConflict } from "./action_plan.ts";
import { changeJob, type PlannedAction } from "./executor.ts";
import { describeAction, inverse, isIrreversible, pathsIn, refusalOf } from "./file_action.ts";
import type { ActionRecord } from "./history.ts";
import { type Timeline, timelineOf } from "./timeline.ts";

const MAX_NAMED_CHANGES = 5;

/** With neither, the latest change that is in effect. */
export interface UndoTarget {
  readonly id?: string;
  readonly since?: number;
}

export interface Undoing {
  readonly changeIds: readonly string[];
  /** The actions to revert, in the order of reverting. */
  readonly records: readonly ActionRecord[];
}

export function findUndoing(timeline: Timeline, { id, since }: UndoTarget): Undoing {
  if (id !== undefined && since !== undefined) throw new Failure("input", "Give an id or a time, not both.");
  if (since === undefined) {
    const changeId = id ?? timeline.latestUndoable();
    return { changeIds: [changeId], records: timeline.toUndo(changeId) };
  }
  const records = timeline.toUndoSince(since);
  return { changeIds: [...new Set(records.map(({ changeId }) => changeId))], records };
}

/** Finds what to revert, and checks each path against the policy as it is now. */
export function undoes(target: UndoTarget): Effect<Undoing> {
  return new Effect("write", (call) => {
    const { changeIds, records } = findUndoing(timelineOf(call), target);
    for (const record of records) {
      if (isIrreversible(record.action)) {
        throw new Failure(
          "input",
          `${record.changeId} cannot be undone: history could not keep what it replaced.`,
        );
      }
      const action = inverse(record);
      const leaving = action.op === "move"
        ? action.from
        : ["delete", "rmdir"].includes(action.op) && action.path;
      for (const path of pathsIn(action)) {
        const reason = refusalOf(action, path, path === leaving ? "delete" : "write", call.paths);
        if (reason !== undefined) throw new Failure("refused", `Access denied: ${path}: ${reason}`);
      }
    }
    return { changeIds, records };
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

function undoConflict({ message }: Failure): Failure {
  const advice = "Nothing was undone. Undo the later changes first, or put it right by hand.";
  return new Failure("conflict", `Conflict: ${message} ${advice}`);
}

/** Undoing an undo is titled a redo of what that undid, so that titles do not pile up. */
function titleOfUndo(id: string, title: string): string {
  const [, verb, rest] = /^(Undo|Redo) (chg_\w+: .*)/s.exec(title) ?? [];
  return verb === undefined ? `Undo ${id}: ${title}` : `${verb === "Undo" ? "Redo" : "Undo"} ${rest}`;
}

export async function planUndo(call: Call, { changeIds: ids, records }: Undoing): Promise<Plan> {
  const timeline = timelineOf(call);
  const inspection = await changeJob(call, "change.inspectUndo", records.map(inverse)).catch((error) => {
    throw error instanceof Failure && error.kind === "conflict" ? undoConflict(error) : error;
  });
  const planned = await Promise.all(records.map(async (record, i): Promise<PlannedAction> => {
    const patch = timeline.patchOf(record);
    const text = patch && await reversedPatch(patch.text);
    const action = inspection.steps[i]?.actions[0] ?? inverse(record);
    return { action, reverts: record, patch: text ? { ...patch, text } : undefined };
  }));
  const named = ids.length <= MAX_NAMED_CHANGES ? ids.join(", ") : counted(ids.length, "change");
  const original = ids.length === 1 ? timeline.titleOf(named) : undefined;
  const plan = new ActionPlan(call, {
    title: original === undefined ? `Undo ${named}` : titleOfUndo(named, original),
    diffs: planned.flatMap(({ action: { path }, patch }) => patch ? [{ path, patch: patch.text }] : []),
    basis: records.map(({ token }) => token).join(),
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
      return [`Undid ${named}:`, ...planned.map(({ action }) => describeAction(action))].join("\n");
    },
  };
}
