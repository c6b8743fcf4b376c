import type { Call } from "../../gate/call.ts";
import type { Plan } from "../../gate/tool.ts";
import { History } from "../history.ts";
import { timelineOf } from "../timeline.ts";
import { planUndo } from "../undo.ts";
import { selectUndo } from "../undo_selection.ts";
import { runtimeOf } from "../../gate/runtime.ts";

export interface Reverted {
  /** The change that took the paths back. Undoing it brings back what the command wrote. */
  readonly changeId: string;
  /** That undo, for all of the paths or only some, with its diffs and the approval that it needs. */
  plan(call: Call, paths?: readonly string[]): Promise<Plan>;
}

/**
 * Takes back, at once and unasked, what a recorded change did at or under `paths`. History keeps their new
 * content. Give it a call that has not been cancelled. It throws on a conflict, and then changes nothing.
 */
export async function revertPaths(
  call: Call,
  id: string,
  paths: readonly string[],
): Promise<Reverted | undefined> {
  const undoing = selectUndo(timelineOf(call), { id, paths }, call.paths);
  const [first] = undoing.records;
  if (first === undefined) return undefined;
  await (await planUndo(call, undoing)).apply();
  const { changeId } = new History(runtimeOf(call).store).latestOf(first);
  return {
    changeId,
    plan: (later, only) =>
      planUndo(later, selectUndo(timelineOf(later), { id: changeId, paths: only }, later.paths)),
  };
}
