/** History as it may be shown: a change is left out whole if the policy now hides any path in it. */
import type { FileDiff } from "../approval/request.ts";
import { Failure } from "../base/failure.ts";
import type { Call } from "../gate/call.ts";
import { type Runtime, runtimeOf } from "../gate/runtime.ts";
import { isWithin } from "../platform/paths.ts";
import type { PathPolicy } from "../policy/paths.ts";
import {
  describeAction,
  type FileAction,
  isImplied,
  isIrreversible,
  pathsIn,
  refusalOf,
} from "./file_action.ts";
import { type ActionRecord, type ChangeRecord, History, type Patch } from "./history.ts";

export interface ChangeSummary extends ChangeRecord {
  /** `permanent`: history could not keep what it replaced. */
  readonly state: "applied" | "undone" | "partly undone" | "permanent";
  /** The change that last reverted it. */
  readonly undoneBy: string | undefined;
  /** It only reverts earlier changes. */
  readonly isUndo: boolean;
  /** What it did, a line each. */
  readonly actions: readonly string[];
}

export interface ChangeQuery {
  readonly limit: number;
  /** For paging: the id of the last change on the page before. */
  readonly before?: string;
  /** Only changes at or under this real path, or to a folder that holds it. */
  readonly path?: string;
  readonly since?: number;
}

/** Implied parent folders do not count in deciding whether a change is undone. */
const isExplicit = ({ action }: ActionRecord): boolean => !isImplied(action);

function firstOfEachLineage(records: readonly ActionRecord[]): ActionRecord[] {
  return [...new Map(records.toReversed().map((record) => [record.lineage, record])).values()];
}

export class Timeline {
  readonly #history: History;

  /** Without `paths` nothing is hidden. That is only for the command line and the console. */
  constructor(private readonly runtime: Runtime, private readonly paths: PathPolicy | undefined) {
    this.#history = new History(runtime.store);
  }

  /** Newest first. */
  list({ limit, before, path, since = 0 }: ChangeQuery): ChangeSummary[] {
    const found: ChangeSummary[] = [];
    for (const [id, records] of this.#newestFirst(before)) {
      if (found.length >= limit || (records.at(-1)?.at ?? 0) < since) break;
      if (path === undefined || records.some((record) => this.#touches(record, path))) {
        found.push(this.#summary(id, records));
      }
    }
    return found;
  }

  /** A change with the diffs that were approved for it. Without an id, the latest. */
  show(id = this.list({ limit: 1 })[0]?.id): ChangeSummary & { readonly diffs: readonly FileDiff[] } {
    if (id === undefined) throw new Failure("input", "No file has been changed yet.");
    const records = this.#recordsOf(id);
    const diffs = records.flatMap((record) => {
      const patch = this.patchOf(record);
      return patch ? [{ path: record.action.path, patch: patch.text }] : [];
    });
    return { ...this.#summary(id, records), diffs };
  }

  titleOf(id: string): string | undefined {
    return this.#history.change(id)?.title;
  }

  /** A patch made while secret scanning was off may hold part of a key that can no longer be recognised. */
  patchOf({ id }: ActionRecord): Patch | undefined {
    const patch = this.#history.patchOf(id);
    return patch?.redacted || this.runtime.redactor.key === undefined ? patch : undefined;
  }

  /** The latest change that is in effect and is not an undo, so that repeated undos step back in time. */
  latestUndoable(): string {
    for (const [id, records] of this.#newestFirst()) {
      if (this.#inEffect(records).some((record) => isExplicit(record) && !record.inverted)) return id;
    }
    throw new Failure("input", "There is nothing to undo.");
  }

  /** The actions to revert to undo a change, last first. */
  toUndo(id: string): ActionRecord[] {
    const records = this.#recordsOf(id);
    const inEffect = this.#inEffect(records);
    if (inEffect.some(isExplicit) || (inEffect.length > 0 && !records.some(isExplicit))) return inEffect;
    const { undoneBy } = this.#summary(id, records);
    throw new Failure(
      "input",
      `${id} is already undone${undoneBy ? `, by ${undoneBy}. Undo that to redo it` : ""}.`,
    );
  }

  /** Like `toUndo`, for everything from `time` on. A change that began earlier is undone whole. */
  toUndoSince(time: number): ActionRecord[] {
    const records: ActionRecord[][] = [];
    for (const [, ofChange] of this.#newestFirst()) {
      if ((ofChange.at(-1)?.at ?? 0) < time) break;
      records.push(ofChange);
    }
    const inEffect = this.#inEffect(records.flat().sort((a, b) => a.id - b.id));
    if (!inEffect.some(isExplicit)) throw new Failure("input", "There is nothing to undo in that time.");
    return inEffect;
  }

  /** The last action of each lineage in `records` that has not been undone, newest first. */
  #inEffect(records: readonly ActionRecord[]): ActionRecord[] {
    return firstOfEachLineage(records).flatMap((first) => {
      const latest = this.#history.latestOf(first);
      return latest.inverted === first.inverted ? [latest] : [];
    }).sort((a, b) => b.id - a.id);
  }

  *#newestFirst(before?: string): Generator<[string, ActionRecord[]], void> {
    for (const id of this.#history.newestFirst(before)) {
      const records = this.#history.actionsOf(id);
      if (this.#mayShow(records)) yield [id, records];
    }
  }

  #recordsOf(id: string): ActionRecord[] {
    const records = this.#history.actionsOf(id);
    if (this.#mayShow(records)) return records;
    throw new Failure(
      "input",
      `There is no change ${id} in the allowed folders. It may have expired; history_list shows what is kept.`,
    );
  }

  #mayShow(records: readonly ActionRecord[]): boolean {
    const named = (action: FileAction) =>
      action.op === "create" && action.source.type === "copy"
        ? [action.source.path, action.path]
        : pathsIn(action);
    // A bulk folder such as node_modules cannot be read, but may be deleted or moved by name.
    const open = (path: string, action: FileAction) =>
      (["read", "write"] as const).some((access) =>
        !this.paths || refusalOf(action, path, access, this.paths) === undefined
      );
    return records.length > 0 &&
      records.every(({ action }) => named(action).every((path) => open(path, action)));
  }

  #touches(record: ActionRecord, path: string): boolean {
    const { os } = this.runtime.paths.rules;
    return pathsIn(record.action).some((own) =>
      isWithin(own, path, os) || (isExplicit(record) && isWithin(path, own, os))
    );
  }

  #summary(id: string, records: readonly ActionRecord[]): ChangeSummary {
    const change = this.#history.change(id);
    if (change === undefined) throw new Failure("input", `${id} has just expired.`);
    const relevant = firstOfEachLineage(records.some(isExplicit) ? records.filter(isExplicit) : records);
    const undoIds = relevant.flatMap((record) => {
      const latest = this.#history.latestOf(record);
      return latest.inverted === record.inverted ? [] : [latest.changeId];
    });
    const unreverted = records.some(({ action }) => isIrreversible(action)) ? "permanent" : "applied";
    return {
      ...change,
      state: undoIds.length === 0
        ? unreverted
        : undoIds.length === relevant.length
        ? "undone"
        : "partly undone",
      // An undo that failed has rolled itself back.
      undoneBy: undoIds.find((undoId) => undoId !== id),
      isUndo: records.every(({ inverted }) => inverted),
      actions: records.map(({ action }) => describeAction(action)),
    };
  }
}

/** The changes that this call may see. */
export function timelineOf(call: Call): Timeline {
  return new Timeline(runtimeOf(call), call.paths);
}

/** The files that one change touched, without the hidden ones. */
export function filesChangedBy(call: Call, changeId: string): string[] {
  const actions = new History(runtimeOf(call).store).actionsOf(changeId).map(({ action }) => action);
  const paths = new Set(actions.filter((action) => !isImplied(action)).flatMap(pathsIn));
  return [...paths].filter((path) => call.paths.denial(path, false) === undefined).sort();
}
