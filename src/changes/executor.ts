/** Applies approved actions and records them in history. A lock lets only one server do so at a time. */
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { asFailure, attempting, Failure } from "../base/failure.ts";
import { KeyedMutex } from "../base/keyed_mutex.ts";
import { isPresent } from "../base/presence.ts";
import type { Call } from "../gate/call.ts";
import { type Runtime, runtimeOf } from "../gate/runtime.ts";
import { Attributes } from "../platform/attributes.ts";
import { runningServers } from "../store/servers.ts";
import type { JobInput, JobName, JobOutput, StagingFolder } from "../workers/job.ts";
import type { JobOptions } from "../workers/pool.ts";
import { checkpointBytes, placeOf } from "./checkpoints/places.ts";
import { completeDraft } from "./drafts.ts";
import { type FileAction, inverse, isIrreversible, pathsIn, refusalOf } from "./file_action.ts";
import { type ActionRecord, type ChangeHeader, History, type Patch } from "./history.ts";
import { ACROSS_VOLUMES, type Attempt, expectedMethod } from "./jobs/attempt.ts";

const MINUTE_MS = 60_000;
const MIN_RETENTION_MS = 60 * MINUTE_MS;
const COLLECT_EVERY_MS = 5 * MINUTE_MS;
const LOCK_TIMEOUT_MS = 45_000;
/** Stopping these jobs half-way would be worse than waiting for them. */
const UNINTERRUPTIBLE = { timeoutMs: Infinity, signal: undefined };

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

function newToken(): string {
  return crypto.randomUUID().replaceAll("-", "").slice(-16);
}

/** A change in progress. */
export class OpenChange {
  /** The actions that have happened, in order. */
  readonly done: ActionRecord[] = [];

  constructor(
    private readonly call: Call,
    private readonly history: History,
    readonly header: ChangeHeader,
  ) {}

  /** Either the action is applied and recorded, or this throws and the person's files are unchanged. */
  async apply({ action, bytes, patch, reverts }: PlannedAction, cancellable = true): Promise<void> {
    const { call, history, header } = this;
    if (cancellable) call.signal.throwIfAborted();
    const attributes = call.server.service(Attributes);
    const expected = expectedMethod(action);
    const hasAttributes = expected && action.op === "rewrite" && attributes.areOwn(action.path);
    const method = hasAttributes ? undefined : expected;
    const token = newToken();
    const [lineage, inverted] = reverts ? [reverts.lineage, !reverts.inverted] : [token, false];
    const record = history.begin(header, { action, token, method, lineage, inverted }, patch);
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

export class ChangeExecutor {
  readonly history: History;
  /** Set once a command has run: records what those that are running have changed so far. It never throws. */
  recordCommands: (() => Promise<void>) | undefined;
  readonly #folder: string;
  readonly #mutex = new KeyedMutex();
  #collectedAt = 0;

  constructor(private readonly runtime: Runtime) {
    this.history = new History(runtime.store);
    this.#folder = runtime.settings.locations.history;
    for (const name of ["kept", "staging"]) {
      Deno.mkdirSync(join(this.#folder, name), { recursive: true, mode: 0o700 });
    }
  }

  /** A name for a private folder that workers can write. If this server dies, the next one removes it. */
  stagingFolder(): StagingFolder {
    return join(this.#folder, "staging", `${this.runtime.serverId}.${newToken()}`) as StagingFolder;
  }

  async run<T>(call: Call, header: ChangeHeader, work: (change: OpenChange) => Promise<T>): Promise<T> {
    await this.recordCommands?.();
    try {
      return await this.#exclusively(call.signal, () => work(new OpenChange(call, this.history, header)));
    } finally {
      await this.recordCommands?.();
      await this.tidy();
    }
  }

  /** Collects if that is due, as it is for the `checkpoints` once much has been added to them. */
  async tidy({ checkpoints = false } = {}): Promise<void> {
    const isDue = checkpoints || Date.now() - this.#collectedAt > COLLECT_EVERY_MS;
    await (isDue ? this.collect() : this.#discardExpired()).catch((error) =>
      this.#warn("collect history", error)
    );
  }

  async recover(): Promise<void> {
    const staging = join(this.#folder, "staging");
    const staged = Array.from(Deno.readDirSync(staging), ({ name }) => name);
    const running = staged.length === 0 ? [] : runningServers(this.runtime.store);
    for (const name of staged.filter((name) => !running.some(({ id }) => name.startsWith(`${id}.`)))) {
      await Deno.remove(join(staging, name), { recursive: true }).catch(() => {});
    }
    if (this.history.open().length === 0) return;
    await this.#mutex.run([this.#folder], async () => {
      using lock = this.#openLock();
      // If another server holds the lock, it has already settled every open action but its own.
      if (lock.tryLockSync(true)) await this.#settleOpenActions();
    });
  }

  /** Removes what has expired, and what is beyond the budget. */
  async collect({ everything = false } = {}): Promise<void> {
    const { max_bytes, max_days } = this.runtime.settings.config.history;
    const now = this.#collectedAt = Date.now();
    const oldest = now - max_days * 24 * 60 * MINUTE_MS;
    this.history.expireOpenBefore(oldest);
    this.history.expireBeyond({
      maxBytes: everything ? 0 : Math.max(max_bytes - checkpointBytes(this.#folder), max_bytes / 2),
      oldest,
      spareSince: everything ? Infinity : now - MIN_RETENTION_MS,
    });
    await this.#discardExpired();
    const trimming = this.#trimCheckpoints({ maxBytes: everything ? 0 : max_bytes / 2, oldest });
    // No call waits for this. The size that it finds counts the next time.
    if (everything) await trimming;
    else trimming.catch((error) => this.#warn("trim checkpoints", error));
  }

  async #trimCheckpoints(limits: { maxBytes: number; oldest: number }): Promise<void> {
    if (!isPresent(placeOf(this.#folder))) return;
    const listedAt = Date.now();
    const servers = runningServers(this.runtime.store).map(({ id }) => id);
    await this.runtime.workers.run("checkpoint.trim", { ...limits, servers, listedAt }, UNINTERRUPTIBLE);
  }

  async #discardExpired(): Promise<void> {
    const expired = this.history.expired();
    if (expired.length === 0) return;
    await this.runtime.workers.run("change.discard", expired.map(({ token }) => token), UNINTERRUPTIBLE);
    this.history.forget(expired);
  }

  #openLock(): Deno.FsFile {
    const path = join(this.#folder, "lock");
    return attempting(`open ${path}`, () => Deno.openSync(path, { create: true, write: true, mode: 0o600 }));
  }

  #exclusively<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    const deadline = Date.now() + LOCK_TIMEOUT_MS;
    return this.#mutex.run([this.#folder], async () => {
      using lock = this.#openLock();
      // A blocking wait could be neither cancelled nor timed.
      for (let pause = 1; !lock.tryLockSync(true); pause = Math.min(pause + 1, 8)) {
        if (Date.now() > deadline) {
          throw new Failure(
            "limit",
            "Another personal-mcp server is still making a change. Try again shortly.",
          );
        }
        await delay(pause, undefined, { signal });
      }
      await this.#settleOpenActions();
      return await work();
    });
  }

  /** With the lock held, an open action can only be one that a dead or failing server left behind. */
  async #settleOpenActions(): Promise<void> {
    const { paths, settings, workers } = this.runtime;
    for (const record of this.history.open()) {
      const reachable = pathsIn(record.action).every((path) =>
        refusalOf(record.action, path, "write", paths) === undefined
      );
      if (!reachable || settings.readOnly) continue;
      try {
        const happened = await workers.run("change.settle", record, UNINTERRUPTIBLE);
        this.history.markInterrupted(record.changeId);
        if (happened) this.history.done(record.id, happened);
        else this.history.forget([record]);
      } catch (error) {
        this.#warn(`recover ${record.changeId}`, error);
      }
    }
  }

  #warn(action: string, error: unknown): void {
    this.runtime.log.write("WARNING", `Could not ${action}: ${asFailure(error).message}`);
  }
}
