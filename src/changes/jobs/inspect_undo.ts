/** Works out an undo before approval: its actions, merges, conflicts and diffs. It changes nothing. */
import type { FileDiff } from "../../approval/request.ts";
import { asFailure } from "../../base/failure.ts";
import type { JobContext } from "../../workers/job.ts";
import { shownPath } from "../action_summary.ts";
import { type FileAction, inverse, isImplied, pathsIn, type Rewrite } from "../file_action.ts";
import { PathSet } from "../path_set.ts";
import { DryRun } from "./dry_run.ts";
import { type Inspection, summarise } from "./inspect.ts";
import { PlannedContents } from "./planned_contents.ts";
import { type PastAction, replacedBy, stateOf, withoutAppended, writtenBy } from "./versions.ts";

/** A larger file has a diff only if it is merged, or if one was recorded. */
const MAX_COMPARED_BYTES = 4 << 20;
/** Later files are listed without their diffs. */
const MAX_DIFF_CHARACTERS = 8_000_000;

export interface UndoRequest {
  /** In the order of reverting. */
  readonly reverted: readonly PastAction[];
  /** The actions on the same paths that came after the first of those and stay, oldest first. */
  readonly later: readonly PastAction[];
  /** Gives the diffs from the past to now, and not from now to the past. */
  readonly forward?: boolean;
}

export interface Conflict {
  /** A sentence that names the path. */
  readonly message: string;
  /** The changes in the way. None if it was done by hand. */
  readonly changeIds: readonly string[];
}

interface Merge {
  readonly bytes: Uint8Array;
  readonly patch: string | undefined;
}

export interface UndoInspection {
  /** One step for each reverted action. */
  readonly inspection: Inspection;
  /** By the number of the step. */
  readonly merges: ReadonlyMap<number, Merge>;
  readonly conflicts: readonly Conflict[];
  readonly diffs: readonly FileDiff[];
  /** Files with one action and no diff here, for which the recorded diff may be shown. */
  readonly uncompared: readonly string[];
}

class UndoRun {
  readonly dryRun: DryRun;
  readonly contents: PlannedContents;
  readonly merges = new Map<number, Merge>();
  readonly conflicts: Conflict[] = [];
  readonly #conflicting = new PathSet();
  readonly #merged = new Set<string>();
  readonly #byPath: Map<string, PastAction[]>;

  constructor(private readonly request: UndoRequest, private readonly context: JobContext) {
    this.dryRun = new DryRun(context, true);
    const hidden = request.reverted.flatMap(({ action: { closed, bytes, before, after } }) =>
      closed !== undefined && bytes > 0 ? [before ?? [], after ?? []].flat() : []
    );
    this.contents = new PlannedContents(this.dryRun.tree, new Set(hidden), context);
    this.#byPath = Map.groupBy([...request.reverted, ...request.later], ({ action }) => action.path);
  }

  async revert(past: PastAction, step: number): Promise<FileAction> {
    let action = inverse(past);
    let conflict = this.#conflictOf(action);
    if (typeof conflict === "string" && action.op === "rewrite") {
      const merged = await this.#merge(past, action, step);
      if (merged) conflict = this.#conflictOf(merged);
    }
    if (typeof conflict !== "string") action = conflict;
    else if (!pathsIn(action).some((path) => this.#conflicting.covers(path))) {
      this.#conflicting.add(action.path);
      const message = shownPath(action) === action.path
        ? conflict
        : `A hidden entry in ${shownPath(action)} was changed since.`;
      this.conflicts.push({ message, changeIds: await this.#inTheWay(past) });
    }
    this.contents.follow(action, this.merges.get(step)?.bytes);
    this.dryRun.simulate(action);
    return action;
  }

  /** Why the action cannot be made, or else the action as checked. */
  #conflictOf(action: FileAction): string | FileAction {
    // The dry run cannot compare a merged file with a size and a time.
    if (this.#merged.has(action.path) && action.before?.startsWith("stat:")) {
      return `${action.path} was changed since.`;
    }
    try {
      return this.dryRun.check(action);
    } catch (error) {
      const { kind, message } = asFailure(error);
      if (kind !== "conflict") throw error;
      return message;
    }
  }

  #current(path: string): Uint8Array | undefined {
    return this.dryRun.tree.find(path) && this.contents.at(path)();
  }

  #writtenBy(past: PastAction, current: Uint8Array): Promise<Uint8Array | undefined> {
    return writtenBy(past, { others: this.#byPath.get(past.action.path) ?? [], current }, this.context);
  }

  /** `version` of a file with the edits of `past` taken out. Undefined if they cannot be. */
  async #without(past: PastAction, version: Uint8Array): Promise<Uint8Array | undefined> {
    const { action, patch } = past;
    if (action.op !== "rewrite" || action.closed !== undefined) return undefined;
    const { mergeText } = await import("./merge.ts");
    if (action.offset === 0) {
      const [old, base] = [replacedBy(past, this.context), await this.#writtenBy(past, version)];
      return old && base && mergeText(base, old, version);
    }
    if (action.replaced > 0) return undefined;
    const cut = (bytes: Uint8Array) => withoutAppended({ action, patch }, bytes, this.context);
    // Later edits may have shifted what was appended, so it is first sought in the version that they began with.
    const next = this.request.later.find(({ action: other, id }) =>
      id > past.id && other.path === action.path && other.op === "rewrite" && other.offset === 0
    );
    const base = next && replacedBy(next, this.context);
    const old = base && await cut(base);
    return old ? mergeText(base, old, version) : await cut(version);
  }

  async #merge(past: PastAction, { path }: Rewrite, step: number): Promise<Rewrite | undefined> {
    const current = this.#current(path);
    const bytes = current && await this.#without(past, current);
    if (!current || !bytes) return undefined;
    this.#merged.add(path);
    this.merges.set(step, { bytes, patch: this.contents.diff(path, [() => current, () => bytes]) });
    return {
      ...{ op: "rewrite", path, kind: "file", files: 1, source: { type: "given" }, keep: true } as const,
      ...{ offset: 0, spliced: true, bytes: bytes.length, replaced: current.length },
      ...{ before: stateOf(current), after: stateOf(bytes) },
    };
  }

  /** Tries the merge on each later version of the file, to find where it first fails. */
  async #inTheWay(past: PastAction): Promise<string[]> {
    const paths = new PathSet(pathsIn(past.action));
    const later = this.request.later.filter(({ action }) =>
      !isImplied(action) && pathsIn(action).some((path) => paths.overlaps(path))
    );
    const current = this.#current(past.action.path);
    const areEdits = [past, ...later].every(({ action }) => action.op === "rewrite" && action.offset === 0);
    if (!current || !areEdits || past.action.closed !== undefined) {
      return [...new Set(later.map(({ changeId }) => changeId))];
    }
    for (const other of later) {
      const before = replacedBy(other, this.context);
      if (before && !await this.#without(past, before)) return [];
      const after = await this.#writtenBy(other, current);
      if (!after || !await this.#without(past, after)) return [other.changeId];
    }
    return [];
  }
}

export async function inspectUndo(request: UndoRequest, context: JobContext): Promise<UndoInspection> {
  const run = new UndoRun(request, context);
  const steps = [];
  for (const [step, past] of request.reverted.entries()) {
    context.checkpoint();
    steps.push({ actions: [await run.revert(past, step)] });
  }
  const { contents, dryRun, merges, conflicts } = run;
  const diffs: FileDiff[] = [];
  const uncompared: string[] = [];
  let room = MAX_DIFF_CHARACTERS;
  for (const [path, { now, planned, actions }] of [...contents.files].sort(([a], [b]) => a < b ? -1 : 1)) {
    context.checkpoint();
    if (room < 0) break;
    const patch = contents.diff(path, request.forward ? [planned, now] : [now, planned], MAX_COMPARED_BYTES);
    if (patch) diffs.push({ path, patch });
    else if (patch === undefined && actions === 1) uncompared.push(path);
    room -= patch?.length ?? 0;
  }
  return { inspection: summarise(steps, dryRun, context), merges, conflicts, diffs, uncompared };
}
