/** An undo is a change like any other, whose actions are the inverses of earlier ones. */
import { Failure } from "../base/failure.ts";
import { counted } from "../base/wording.ts";
import { type Call, NotApplied } from "../gate/call.ts";
import { Effect } from "../gate/effect.ts";
import type { Plan } from "../gate/tool.ts";
import { ActionPlan, lastingConflict } from "./action_plan.ts";
import { changeJob, reverting, type Work } from "./executor.ts";
import { describeAction, isLost, pathsIn } from "./file_action.ts";
import type { ActionRecord } from "./history.ts";
import { type Timeline, timelineOf } from "./timeline.ts";

const MAX_NAMED_CHANGES = 5;

/** With neither, the latest change that stands. */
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
      if (isLost(record.action)) {
        throw new Failure(
          "input",
          `${record.changeId} cannot be undone: history could not keep what it replaced.`,
        );
      }
      const { action } = reverting(record);
      const leaving = action.op === "move"
        ? action.from
        : ["delete", "rmdir"].includes(action.op) && action.path;
      for (const path of pathsIn(action)) {
        const reason = call.paths.refusal(
          path,
          path === leaving ? "delete" : "write",
          action.kind === "folder",
        );
        if (reason !== undefined) throw new Failure("refused", `Access denied: ${path}: ${reason}`);
      }
    }
    return { changeIds, records };
  });
}

/** The hunks that take a file back to where `patch` started. */
export function reversedPatch(patch: string): string {
  const lines: string[] = [];
  let added: string[] = [];
  let last = lines;
  for (const line of patch.split("\n")) {
    if (line[0] === "+") (last = lines).push(`-${line.slice(1)}`);
    else if (line[0] === "-") (last = added).push(`+${line.slice(1)}`);
    else if (line[0] === "\\") last.push(line);
    else {
      for (const held of added) lines.push(held);
      added = [];
      (last = lines).push(line.replace(/^@@ -(\S+) \+(\S+) @@/, "@@ -$2 +$1 @@"));
    }
  }
  return [...lines, ...added].join("\n");
}

function refusedOver({ message }: Failure): Failure {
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
  const inverses = records.map(reverting);
  const inspection = await changeJob(call, "change.inspectUndo", inverses.map(({ action }) => action)).catch(
    (error) => {
      throw error instanceof Failure && error.kind === "conflict" ? refusedOver(error) : error;
    },
  );
  const work = records.map((record, i): Work => {
    const patch = timeline.patchOf(record);
    return {
      action: inspection.steps[i]?.actions[0] ?? reverting(record).action,
      descent: inverses[i]?.descent,
      patch: patch && { ...patch, text: reversedPatch(patch.text) },
    };
  });
  const named = ids.length <= MAX_NAMED_CHANGES ? ids.join(", ") : counted(ids.length, "change");
  const original = ids.length === 1 ? timeline.titleOf(named) : undefined;
  const plan = new ActionPlan(call, {
    title: original === undefined ? `Undo ${named}` : titleOfUndo(named, original),
    diffs: work.flatMap(({ action: { path }, patch }) => patch ? [{ path, patch: patch.text }] : []),
    basis: records.map(({ token }) => token).join(),
    inspection,
    steps: [work],
  });
  return {
    preview: plan.preview,
    approval: plan.approval,
    async apply() {
      await plan.apply().catch((error) => {
        // A second look could not see more than the first, so planning again is no use.
        const isConflict = error instanceof NotApplied && error.kind === "conflict";
        throw isConflict ? lastingConflict(error) : error;
      });
      return [`Undid ${named}:`, ...work.map(({ action }) => describeAction(action))].join("\n");
    },
  };
}
