/** Takes a change's actions through their stages, and records each stage in history. See `jobs/attempt.ts`. */
import { asFailure, orUndefined } from "../base/failure.ts";
import type { Call } from "../gate/call.ts";
import { runtimeOf } from "../gate/runtime.ts";
import { Attributes } from "../platform/attributes.ts";
import type { JobInput, JobName, JobOutput } from "../workers/job.ts";
import type { JobOptions } from "../workers/pool.ts";
import { completeDraft } from "./drafts.ts";
import { type FileAction, inverse, isIrreversible, pathsIn, pathsNamedIn } from "./file_action.ts";
import type { ActionRecord, ChangeHeader, History, Patch } from "./history.ts";
import { type ACROSS_VOLUMES, type Attempt, expectedMethod } from "./jobs/attempt.ts";
import { describeLeftover, leftoversOf } from "./leftovers.ts";

/** Stopping these jobs half-way would be worse than waiting for them. */
export const UNINTERRUPTIBLE = { timeoutMs: Infinity, signal: undefined };
const MAX_BATCH_ACTIONS = 200;
const MAX_BATCH_BYTES = 8 << 20;

/** An action that is ready to apply, with the data that is not part of its stored JSON. */
export interface PlannedAction {
  readonly action: FileAction;
  readonly bytes?: Uint8Array;
  readonly patch?: Patch;
  readonly reverts?: ActionRecord;
}

/** Runs a `change.*` job. Tools cannot call these. */
export function changeJob<N extends Extract<JobName, `change.${string}`>>(
  call: Call,
  name: N,
  input: JobInput<N>,
  options?: JobOptions,
): Promise<JobOutput<N>> {
  return runtimeOf(call).workers.run(name, input, call.jobOptions(options));
}

export function newToken(): string {
  return crypto.randomUUID().replaceAll("-", "").slice(-16);
}

/** The space that an action needs while it waits in a batch. Infinite if it must be applied alone. */
function batchBytes(action: FileAction): number {
  if (action.kind !== "file" || isIrreversible(action)) return Infinity;
  if (action.op === "rewrite") return action.offset === 0 ? action.bytes + action.replaced : Infinity;
  return ["create", "move", "delete"].includes(action.op) ? action.bytes : Infinity;
}

/** Runs of actions on small files, of which none reads or changes a path that another does. */
function* batchesOf(all: readonly PlannedAction[]): Generator<PlannedAction[], void> {
  let batch: PlannedAction[] = [];
  const taken = new Set<string>();
  let bytes = 0;
  for (const planned of all) {
    const keys = pathsNamedIn(planned.action).map((path) => path.normalize("NFC").toLowerCase());
    const more = batchBytes(planned.action);
    const isFull = batch.length === MAX_BATCH_ACTIONS || bytes + more > MAX_BATCH_BYTES;
    if (isFull || keys.some((key) => taken.has(key))) {
      yield batch;
      [batch, bytes] = [[], 0];
      taken.clear();
    }
    batch.push(planned);
    for (const key of keys) taken.add(key);
    bytes += more;
  }
  yield batch;
}

export type AroundActions = <T>(paths: readonly string[], work: () => Promise<T>) => Promise<T>;

/** A change in progress. */
export class OpenChange {
  /** The actions that have happened, in order. */
  readonly done: ActionRecord[] = [];

  constructor(
    private readonly call: Call,
    private readonly history: History,
    readonly header: ChangeHeader,
    private readonly around: AroundActions = (_, work) => work(),
  ) {}

  /** Applies them in order. If it throws, those in `done` have happened and the others have not. */
  async applyAll(all: readonly PlannedAction[]): Promise<void> {
    for (const batch of batchesOf(all)) {
      const paths = batch.flatMap(({ action }) => pathsIn(action));
      const rest = batch.length > 1 ? await this.around(paths, () => this.#applyTogether(batch)) : batch;
      for (const planned of rest) await this.apply(planned);
    }
  }

  /** Takes each stage once for all. It stops at one that fails or needs more care, and returns the rest. */
  async #applyTogether(batch: readonly PlannedAction[]): Promise<PlannedAction[]> {
    const { call, history } = this;
    call.signal.throwIfAborted();
    const attributes = call.server.service(Attributes);
    const records = history.together(() => batch.map((planned) => this.#begin(planned, undefined)));
    let ready: Attempt[] = [];
    let happened: (FileAction | undefined)[] = [];
    try {
      const attempts = records.map(({ action, token }, i) => ({ action, token, bytes: batch[i]?.bytes }));
      const prepared = await changeJob(call, "change.prepareAll", attempts, UNINTERRUPTIBLE);
      const unfit = prepared.findIndex((each) => !orUndefined(() => completeDraft(each, attributes)));
      const fit = unfit < 0 ? prepared : prepared.slice(0, unfit);
      history.together(() => records.forEach(({ id }, i) => fit[i] && history.ready(id, fit[i])));
      ready = fit;
      happened = await changeJob(call, "change.commitAll", ready, UNINTERRUPTIBLE);
      // No commit began after the one that failed, whatever the files look like.
      ready = ready.slice(0, happened.length + 1);
    } catch { /* Applied alone, the first action meets the same error. */ }
    try {
      for (const { action, token } of records.slice(happened.length)) {
        const attempt = ready[happened.length] ?? { action, token };
        happened.push(await changeJob(call, "change.settle", attempt, UNINTERRUPTIBLE));
      }
    } finally {
      // Rows that could not be settled stay open, for the next change or start.
      const settled = records.slice(0, happened.length);
      const done = settled.flatMap((record, i) => happened[i] ? [{ ...record, action: happened[i] }] : []);
      this.done.push(...done);
      this.#record(() =>
        history.together(() => {
          for (const { id, action } of done) history.done(id, action);
          history.forget(settled.filter((_, i) => !happened[i]));
        })
      );
    }
    return batch.filter((_, i) => !happened[i]);
  }

  #begin({ action, patch, reverts }: PlannedAction, method: Attempt["method"]): ActionRecord {
    const token = newToken();
    const [lineage, inverted] = reverts ? [reverts.lineage, !reverts.inverted] : [token, false];
    return this.history.begin(this.header, { action, token, method, lineage, inverted }, patch);
  }

  /** Either the action is applied and recorded, or this throws and the person's files are unchanged. */
  apply(planned: PlannedAction, cancellable = true): Promise<void> {
    return this.around(pathsIn(planned.action), () => this.#apply(planned, cancellable));
  }

  async #apply(planned: PlannedAction, cancellable: boolean): Promise<void> {
    const { action, bytes } = planned;
    const { call, history, header } = this;
    if (cancellable) call.signal.throwIfAborted();
    const attributes = call.server.service(Attributes);
    const expected = expectedMethod(action);
    const hasAttributes = expected && action.op === "rewrite" && attributes.areOwn(action.path);
    const method = hasAttributes ? undefined : expected;
    const record = this.#begin(planned, method);
    const { token } = record;
    const preparing = cancellable && method === undefined ? { timeoutMs: Infinity } : UNINTERRUPTIBLE;
    let attempt: Attempt = { action, token };
    let happened: FileAction | typeof ACROSS_VOLUMES | undefined;
    try {
      for (let withoutRename = false; typeof happened !== "object"; withoutRename = true) {
        const input = { action, token, method, bytes, withoutRename };
        const prepared = await changeJob(call, "change.prepare", input, preparing);
        happened = prepared.happened;
        if (happened) continue;
        if (!completeDraft(prepared, attributes)) {
          await changeJob(call, "change.settle", attempt, UNINTERRUPTIBLE);
          continue;
        }
        history.ready(record.id, prepared);
        attempt = prepared;
        happened = await changeJob(call, "change.commit", prepared, UNINTERRUPTIBLE);
      }
    } catch (error) {
      happened = await changeJob(call, "change.settle", attempt, UNINTERRUPTIBLE).catch((failure) => {
        // The row stays open, and the next change or start settles it.
        call.server.log.write(
          "WARNING",
          `Could not tidy up after ${header.id}: ${asFailure(failure).message}`,
        );
        throw error;
      });
      if (happened === undefined) {
        this.#record(() => history.forget([record]));
        throw error;
      }
      call.note(`The change was made, but not tidied up: ${asFailure(error).message}`);
    }
    const finished = happened;
    this.done.push({ ...record, action: finished });
    this.#record(() => history.done(record.id, finished));
    if (action.kind !== "folder" || action.op === "mkdir" || action.op === "rmdir") return;
    for (const path of leftoversOf(call.server.settings.locations.history)) {
      if (path.includes(token)) call.note(describeLeftover(path));
    }
  }

  /** Reverts the actions from number `first` on, as far as that is possible. True if all of them were. */
  async rollBack(first: number): Promise<boolean> {
    const applied = this.done.slice(first);
    if (applied.some(({ action }) => isIrreversible(action))) return false;
    try {
      for (const record of applied.toReversed()) {
        await this.apply({ action: inverse(record), reverts: record }, false);
      }
    } catch {
      return false;
    }
    const both = this.done.splice(first);
    // A rolled-back undo has put content back into history under new rows, so those rows must stay.
    if (applied.length > 0 && applied.every(({ token, lineage }) => token === lineage)) {
      this.#record(() => this.history.expire(both.map(({ id }) => id)));
    }
    return true;
  }

  /** The files are already changed. If this write fails, the row stays open and recovery completes it. */
  #record(write: () => void): void {
    try {
      write();
    } catch (error) {
      this.call.note(`History will be completed at the next change: ${asFailure(error).message}`);
    }
  }
}
