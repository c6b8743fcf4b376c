/** Decides which actions an undo reverts, and which must stay. */
import { dirname } from "node:path";
import { Failure } from "../base/failure.ts";
import type { PathPolicy } from "../policy/paths.ts";
import { shownPath } from "./action_summary.ts";
import { leftOutIn } from "./checkpoints/account.ts";
import { type FileAction, inverse, isImplied, isIrreversible, pathsIn, refusalOf } from "./file_action.ts";
import type { ActionRecord } from "./history.ts";
import { PathSet } from "./path_set.ts";
import type { Timeline } from "./timeline.ts";

/** With neither `id` nor `since`, the latest change that is in effect. */
export interface UndoTarget {
  readonly id?: string;
  /** A time, or a change's id. That change is undone too, with all that came after it. */
  readonly since?: number | string;
  /** Only what was done at or under these real paths, such as one file or one project. */
  readonly paths?: readonly string[];
}

/** Part of what was asked for that cannot be taken back. */
export interface Staying {
  /** Missing if the policy hides the change, or if there is none. */
  readonly changeId?: string;
  /** Empty if the reason names them. */
  readonly paths: readonly string[];
  /** Completes "it stays, because …". */
  readonly reason: string;
}

export interface Undoing {
  readonly changeIds: readonly string[];
  /** The actions to revert, in the order of reverting. */
  readonly records: readonly ActionRecord[];
  readonly staying: readonly Staying[];
  /** `paths` left out some of what those changes did. */
  readonly isPartial: boolean;
}

const NOT_KEPT = "history could not keep what it replaced";

const hasContent = ({ action: { op } }: ActionRecord): boolean =>
  ["create", "delete", "move", "rewrite"].includes(op);

/**
 * The actions at or under `paths`, following a file back through its moves, with the folders and
 * git objects that they need.
 * `whole` are the actions on a folder above them, which cannot be reverted in part.
 */
function within(records: readonly ActionRecord[], paths: readonly string[]) {
  const wanted = new PathSet(paths);
  const [chosen, left] = [new PathSet(), new PathSet()];
  const taken = new Set<ActionRecord>();
  const whole = new Set<ActionRecord>();
  for (const record of records) {
    const own = pathsIn(record.action);
    if (own.some((path) => wanted.covers(path))) {
      taken.add(record);
      for (const path of own) for (const set of [wanted, chosen]) set.add(path);
    } else if (hasContent(record)) {
      if (record.action.kind === "folder" && own.some((path) => wanted.reachesInto(path))) whole.add(record);
      for (const path of own) left.add(path);
    }
  }
  const isNeeded = ({ action: { op, path }, action }: ActionRecord) =>
    op === "objects"
      ? chosen.reachesInto(dirname(path))
      : chosen.reachesInto(path) && (op === "rmdir" || (isImplied(action) && !left.reachesInto(path)));
  return {
    records: records.filter((record) => taken.has(record) || whole.has(record) || isNeeded(record)),
    whole,
  };
}

/** Why the policy, as it is now, does not let the action be reverted. */
function whyRefused(record: ActionRecord, policy: PathPolicy): { path: string; reason: string } | undefined {
  const action = inverse(record);
  const leaving = action.op === "move" ? action.from : ["delete", "rmdir"].includes(action.op) && action.path;
  for (const path of pathsIn(action)) {
    const reason = refusalOf(action, path, path === leaving ? "delete" : "write", policy);
    if (reason !== undefined) return { path: action.closed ?? path, reason };
  }
}

/** One entry for each change and reason. */
function gathered(staying: readonly Staying[]): Staying[] {
  return [...Map.groupBy(staying, ({ changeId, reason }) => `${changeId} ${reason}`).values()].map((
    group,
  ) => ({
    reason: "",
    ...group[0],
    paths: [...new Set(group.flatMap(({ paths }) => paths))],
  }));
}

/**
 * What `target` comes to. An undo of one change throws if the policy refuses it. An undo since a time steps
 * past whatever it cannot take back, and lists that in `staying`. `records` may be empty.
 */
export function selectUndo(
  timeline: Timeline,
  { id, since, paths }: UndoTarget,
  policy: PathPolicy,
): Undoing {
  if (id !== undefined && since !== undefined) throw new Failure("input", "Give an id or a time, not both.");
  const { records: all, staying } = since === undefined
    ? { records: timeline.toUndo(id ?? timeline.latestUndoable(paths)), staying: [] }
    : timeline.toUndoSince(since, paths);
  const { records: asked, whole } = paths ? within(all, paths) : { records: all, whole: new Set() };
  const originals = asked.filter(({ token, lineage }) => token === lineage).map(({ changeId }) => changeId);
  for (const changeId of paths && since === undefined ? [] : new Set(originals)) {
    const leftOut = leftOutIn(timeline.titleOf(changeId) ?? "");
    if (leftOut) staying.push({ changeId, paths: [], reason: `history left out what it did to ${leftOut}` });
  }
  // Whoever asks for "the latest" may mean a later command, of which history has nothing.
  if (id === undefined && since === undefined) {
    staying.push(...timeline.unrecordedSince((all[0]?.at ?? 0) + 1, paths));
  }
  const lost = new Set(asked.filter((record) => timeline.hasLost(record)).map(({ changeId }) => changeId));
  const held = new PathSet();
  // A folder on the way is made if it is missing and removed if it is empty, whatever stays in it.
  const isHeld = (action: FileAction) =>
    pathsIn(action).some((path) => isImplied(action) ? held.covers(path) : held.overlaps(path));
  const records = asked.filter((record) => {
    const { action, changeId } = record;
    const refusal = whyRefused(record, policy);
    if (refusal && since === undefined && !whole.has(record)) {
      throw new Failure("refused", `Access denied: ${refusal.path}: ${refusal.reason}`);
    }
    const reason = isIrreversible(action)
      ? NOT_KEPT
      : lost.has(changeId)
      ? "what it replaced has been removed from history's folder"
      : whole.has(record)
      ? "that folder was changed as a whole, so name all of it"
      : refusal?.reason.replace(/\.$/, "") ??
        (isHeld(action) && "a later change to the same path stays");
    if (reason === false) return true;
    if (isImplied(action)) return false;
    for (const path of pathsIn(action)) held.add(path);
    staying.push({ changeId, paths: [shownPath(action)], reason });
    return false;
  });
  const onlyImplied = records.every(({ action }) => isImplied(action)) &&
    all.some(({ action }) => !isImplied(action));
  const changeIds = new Set((onlyImplied ? [] : records).map(({ changeId }) => changeId));
  const ofThose = ({ changeId }: ActionRecord) => changeIds.has(changeId);
  return {
    changeIds: [...changeIds],
    records: records.filter(ofThose),
    staying: gathered(staying),
    isPartial: asked.filter(ofThose).length < all.filter(ofThose).length,
  };
}
