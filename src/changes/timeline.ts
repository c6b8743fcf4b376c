/**
 * History as it may be shown: a change is left out whole if the policy now hides any path in it.
 *
 * `list({ limit, before, search, path, since })` pages through the changes. Each has its `project`, which as
 * `path` lists that project alone, and its `files`, any of which can be undone alone. To undo, see `undo.ts`.
 */

import type { FileDiff } from "../approval/request.ts";
import { Failure } from "../base/failure.ts";
import { momentText } from "../base/moments.ts";
import { entryAt } from "../base/presence.ts";
import { counted, visibleLine } from "../base/wording.ts";
import type { Call } from "../gate/call.ts";
import { type Runtime, runtimeOf } from "../gate/runtime.ts";
import { repositoryRoot } from "../git/root.ts";
import { isWithin } from "../platform/paths.ts";
import type { PathPolicy } from "../policy/paths.ts";
import { damagedStores } from "../store/damage.ts";
import { shownFolder } from "./action_summary.ts";
import {
  describeAction,
  isImplied,
  isIrreversible,
  pathsIn,
  pathsNamedIn,
  refusalOf,
} from "./file_action.ts";
import { type ActionRecord, type ChangeRecord, History, type Patch } from "./history.ts";
import { keptPath } from "./jobs/disk.ts";
import { commonFolder, PathSet } from "./path_set.ts";
import type { Staying } from "./undo_selection.ts";
import { UnrecordedCommands, type UnrecordedRun } from "./unrecorded.ts";

export type { UnrecordedRun };

export interface ChangeSummary extends ChangeRecord {
  /** `permanent`: history could not keep what it replaced. */
  readonly state: "applied" | "undone" | "partly undone" | "permanent";
  /** The change that last reverted it. */
  readonly undoneBy: string | undefined;
  /** It only reverts earlier changes. */
  readonly isUndo: boolean;
  /** What it did, a line each. In a change that is partly undone, those lines end in "(undone)". */
  readonly actions: readonly string[];
  /** The files and folders that it changed, without hidden ones and git's own. A move is listed by its destination. */
  readonly files: readonly { readonly path: string; readonly undone: boolean }[];
  /** The repository that holds its first file, or else the allowed folder, or else the folder of its files. */
  readonly project: string;
}

export interface ChangeQuery {
  readonly limit: number;
  /** For paging: the id of the last change on the page before. */
  readonly before?: string;
  /** Only changes at or under this real path, or to a folder that holds it. */
  readonly path?: string;
  /** Only changes with this text in a path, in any letter case. */
  readonly search?: string;
  readonly since?: number;
}

/** Implied parent folders do not count in deciding whether a change is undone. */
const isExplicit = ({ action }: ActionRecord): boolean => !isImplied(action);

const folded = (text: string): string => text.normalize("NFC").toLowerCase().replaceAll("\\", "/");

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
  list({ limit, before, path, search = "", since = 0 }: ChangeQuery): ChangeSummary[] {
    const found: ChangeSummary[] = [];
    const sought = folded(search.trim());
    const matches = (record: ActionRecord) =>
      (path === undefined || this.#touches(record, path)) &&
      (sought === "" || pathsIn(record.action).some((own) => folded(own).includes(sought)));
    const repositories = new Map<string, string | undefined>();
    for (const [id, records] of this.#history.newestFirst(before)) {
      if (found.length >= limit || (records.at(-1)?.at ?? 0) < since) break;
      if (records.some(matches) && this.#mayShow(records)) {
        found.push(this.#summary(id, records, repositories));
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

  /** The path for which the policy leaves a change out, if it does. */
  whyHidden(id: string): { path: string; refusal: string } | undefined {
    return this.#firstHidden(this.#history.actionsOf(id));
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
  latestUndoable(paths?: readonly string[]): string {
    const isWanted = (record: ActionRecord) =>
      isExplicit(record) && !record.inverted && (paths?.some((path) => this.#touches(record, path)) ?? true);
    for (const [id, records] of this.#history.newestFirst()) {
      if (this.#inEffect(records).some(isWanted) && this.#mayShow(records)) return id;
    }
    throw new Failure("input", `There is nothing to undo${paths ? " at those paths" : ""}.`);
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

  /**
   * Like `toUndo`, for everything from a time or a change on. A change that began earlier is undone whole.
   * `staying` has the changes of that time that are hidden or have expired, if they are at or under `paths`.
   */
  toUndoSince(
    since: number | string,
    paths?: readonly string[],
  ): { records: ActionRecord[]; staying: Staying[] } {
    const last = typeof since === "string" ? this.#recordsOf(since).at(-1) : undefined;
    const time = typeof since === "number" ? since : last?.at ?? 0;
    const changes = this.#changesWhile((record) => last ? record.id >= last.id : record.at >= time);
    const hidden = new Set(changes.filter((own) => !this.#mayShow(own)).map(([first]) => first?.changeId));
    const inEffect = this.#inEffect(changes.flat().sort((a, b) => a.id - b.id));
    const wanted = paths && new PathSet(paths);
    const isWanted = (path: string) => wanted?.overlaps(path) ?? true;
    const closed = new Set(
      inEffect.filter(({ changeId, action }) => hidden.has(changeId) && pathsIn(action).some(isWanted))
        .map(({ changeId }) => changeId),
    );
    const reason = `${
      counted(closed.size, "change")
    } touched paths that are hidden or outside the allowed folders`;
    return {
      records: inEffect.filter(({ changeId }) => !hidden.has(changeId)),
      staying: [
        ...closed.size > 0 ? [{ paths: [], reason }] : [],
        ...last ? [] : this.#expiredSince(time, isWanted),
        ...this.unrecordedSince(time, paths),
      ],
    };
  }

  /** What commands did from `time` on, at or under `paths`, that is in no change. */
  unrecordedSince(time: number, paths?: readonly string[]): Staying[] {
    return this.#unrecorded(time, paths).map(({ title, path, hadCheckpoint }) => {
      const command = `\`${visibleLine(title)}\``;
      const reason = hadCheckpoint
        ? `history left out what ${command} did`
        : `${command} ran without a checkpoint`;
      return { paths: [path], reason };
    });
  }

  /**
   * The commands without a change that belong on a page of `list`, newest first, each as one entry for each
   * path. `oldest` is the page's last change, if there are older ones.
   */
  unrecordedOnPage(
    { limit, before, path, search = "", since = 0 }: ChangeQuery,
    oldest?: ChangeSummary,
  ): UnrecordedRun[][] {
    const until = (before === undefined ? undefined : this.#history.change(before)?.at) ?? Infinity;
    const found = this.#unrecorded(Math.max(since, oldest?.at ?? 0), path === undefined ? undefined : [path]);
    return [
      ...Map.groupBy(
        found.filter((each) => each.at < until && folded(each.path).includes(folded(search.trim()))),
        ({ run }) => run,
      ).values(),
    ].slice(0, limit);
  }

  #unrecorded(time: number, paths: readonly string[] | undefined): UnrecordedRun[] {
    const wanted = paths && new PathSet(paths);
    return new UnrecordedCommands(this.runtime.store).since(time).filter(({ path }) =>
      (wanted?.overlaps(path) ?? true) && this.paths?.withoutHiding.refusal(path, "read", true) === undefined
    );
  }

  /** Whether what the action displaced has been removed from history's folder by hand. */
  hasLost({ action, token }: ActionRecord): boolean {
    const historyFolder = this.runtime.settings.locations.history;
    const isKept = action.op === "objects" || ("keep" in action && action.keep);
    return isKept && !entryAt(keptPath(token, { historyFolder }));
  }

  /** The actions in effect that came after the first of `records`, on the same paths. Oldest first. */
  laterThan(records: readonly ActionRecord[]): ActionRecord[] {
    const first = records.at(-1)?.id ?? Infinity;
    const own = new Set(records.map(({ lineage }) => lineage));
    const paths = new PathSet(records.filter(isExplicit).flatMap(({ action }) => pathsIn(action)));
    const later = this.#changesWhile(({ id }) => id > first).flat().filter(({ id, lineage, action }) =>
      id > first && !own.has(lineage) && pathsIn(action).some((path) => paths.overlaps(path))
    );
    return this.#inEffect(later.sort((a, b) => a.id - b.id)).reverse();
  }

  /** The newest changes, hidden ones too, as long as their last action passes the test. */
  #changesWhile(test: (last: ActionRecord) => boolean): ActionRecord[][] {
    const changes: ActionRecord[][] = [];
    for (const [, records] of this.#history.newestFirst()) {
      const last = records.at(-1);
      if (last && !test(last)) break;
      changes.push(records);
    }
    return changes;
  }

  #expiredSince(time: number, isWanted: (path: string) => boolean): Staying[] {
    const rows = this.runtime.store.all<{ id: number; changeId: string; at: number; path: string }>(
      `SELECT id, change_id AS changeId, at, path FROM expired_actions WHERE at >= ? ORDER BY id DESC`,
      time,
    );
    const reason = "it has expired from history";
    const staying = rows.filter(({ path }) => isWanted(path)).map(({ changeId, path }): Staying =>
      this.paths?.refusal(path, "read", false) === undefined
        ? { changeId, paths: [path], reason }
        : { paths: [], reason: "changes to hidden or other folders have expired from history" }
    );
    const lost = damagedStores(this.runtime.store.locations).findLast(({ lost }) => lost.includes("history"));
    if (lost && lost.at >= time) {
      staying.push({
        paths: [],
        reason: `all changes before ${momentText(lost.at)} were lost with a damaged store`,
      });
    }
    const oldest = this.runtime.store.get<{ id: number; at: number }>(
      "SELECT id, at FROM expired_actions ORDER BY id LIMIT 1",
    );
    if (oldest === undefined || oldest.id === 1 || oldest.at < time) return staying;
    return [...staying, { paths: [], reason: `all changes before ${momentText(oldest.at)} have expired` }];
  }

  /** The last action of each lineage in `records` that has not been undone, newest first. */
  #inEffect(records: readonly ActionRecord[]): ActionRecord[] {
    return firstOfEachLineage(records).flatMap((first) => {
      const latest = this.#history.latestOf(first);
      return latest.inverted === first.inverted ? [latest] : [];
    }).sort((a, b) => b.id - a.id);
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
    return records.length > 0 && this.#firstHidden(records) === undefined;
  }

  #firstHidden(records: readonly ActionRecord[]): { path: string; refusal: string } | undefined {
    for (const { action } of records) {
      for (const path of pathsNamedIn(action)) {
        // A bulk folder such as node_modules cannot be read, but may be deleted or moved by name.
        const refusal = this.paths && refusalOf(action, path, "read", this.paths) &&
          refusalOf(action, path, "write", this.paths);
        if (refusal !== undefined) return { path, refusal };
      }
    }
  }

  #touches(record: ActionRecord, path: string): boolean {
    const { os } = this.runtime.paths.rules;
    return pathsIn(record.action).some((own) =>
      isWithin(own, path, os) || (isExplicit(record) && isWithin(path, own, os))
    );
  }

  #projectOf(records: readonly ActionRecord[], repositories?: Map<string, string | undefined>): string {
    const folders = [...new Set(records.map(({ action }) => shownFolder(action)))];
    const [first = ""] = folders;
    const root = this.runtime.paths.rootOf(first);
    return repositoryRoot(first, root === undefined ? undefined : this.runtime.paths, repositories) ?? root ??
      commonFolder(folders);
  }

  #summary(
    id: string,
    records: readonly ActionRecord[],
    repositories?: Map<string, string | undefined>,
  ): ChangeSummary {
    const change = this.#history.change(id);
    if (change === undefined) throw new Failure("input", `${id} has just expired.`);
    const relevant = firstOfEachLineage(records.some(isExplicit) ? records.filter(isExplicit) : records)
      .reverse();
    const undoneBy = new Map(relevant.flatMap((record) => {
      const latest = this.#history.latestOf(record);
      return latest.inverted === record.inverted ? [] : [[record, latest] as const];
    }));
    const unreverted = records.some(({ action }) => isIrreversible(action)) ? "permanent" : "applied";
    const state = undoneBy.size === 0
      ? unreverted
      : undoneBy.size === relevant.length
      ? "undone"
      : "partly undone";
    const files = [
      ...Map.groupBy(
        relevant.filter(({ action }) => action.closed === undefined),
        ({ action }) => action.path,
      ),
    ]
      .map(([path, own]) => ({ path, undone: own.every((record) => undoneBy.has(record)) }));
    return {
      ...change,
      state,
      // An undo that failed has rolled itself back.
      undoneBy: [...undoneBy.values()].sort((a, b) => b.id - a.id).find(({ changeId }) => changeId !== id)
        ?.changeId,
      isUndo: records.every(({ inverted }) => inverted),
      actions: records.map((record) =>
        describeAction(record.action) + (state === "partly undone" && undoneBy.has(record) ? " (undone)" : "")
      ),
      files,
      project: this.#projectOf(relevant, repositories),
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
