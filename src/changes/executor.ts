/** Applies approved actions and records them in history. A lock lets only one server do so at a time. */
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { asFailure, attempting, Failure, orUndefined } from "../base/failure.ts";
import { KeyedMutex } from "../base/keyed_mutex.ts";
import { isPresent } from "../base/presence.ts";
import type { Call } from "../gate/call.ts";
import type { Runtime } from "../gate/runtime.ts";
import { runningServers } from "../store/servers.ts";
import type { StagingFolder } from "../workers/job.ts";
import { checkpointBytes, makeHistoryFolders, placeOf } from "./checkpoints/places.ts";
import { pathsIn, refusalOf } from "./file_action.ts";
import { type ChangeHeader, History } from "./history.ts";
import { type AroundActions, newToken, OpenChange, UNINTERRUPTIBLE } from "./open_change.ts";
import { UnrecordedCommands } from "./unrecorded.ts";

const MINUTE_MS = 60_000;
const MIN_RETENTION_MS = 60 * MINUTE_MS;
const COLLECT_EVERY_MS = 5 * MINUTE_MS;
const LOCK_TIMEOUT_MS = 45_000;

export class ChangeExecutor {
  readonly history: History;
  /** Set once a command has run: records what those that are running have changed so far. It never throws. */
  recordCommands: (() => Promise<void>) | undefined;
  /** Set once a confined command has run: keeps an approved action from being taken for that command's. */
  aroundActions: AroundActions | undefined;
  readonly #folder: string;
  readonly #mutex = new KeyedMutex();
  #collectedAt = 0;

  constructor(private readonly runtime: Runtime) {
    this.history = new History(runtime.store);
    this.#folder = runtime.settings.locations.history;
    makeHistoryFolders(this.#folder);
  }

  /** A name for a private folder that workers can write. If this server dies, the next one removes it. */
  stagingFolder(): StagingFolder {
    orUndefined(() => makeHistoryFolders(this.#folder));
    return join(this.#folder, "staging", `${this.runtime.serverId}.${newToken()}`) as StagingFolder;
  }

  async run<T>(call: Call, header: ChangeHeader, work: (change: OpenChange) => Promise<T>): Promise<T> {
    await this.recordCommands?.();
    try {
      return await this.#exclusively(
        call.signal,
        () => work(new OpenChange(call, this.history, header, this.aroundActions)),
      );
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
    new UnrecordedCommands(this.runtime.store).forgetBefore(everything ? now + 1 : oldest);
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
    const { workers } = this.runtime;
    await workers.run("checkpoint.trim", { ...limits, servers, listedAt }, UNINTERRUPTIBLE);
    const holders = this.history.holdingGitObjects();
    if (holders.length === 0) return;
    const sizes = await workers.run(
      "checkpoint.objectBytes",
      holders.map(({ token }) => token),
      UNINTERRUPTIBLE,
    );
    this.history.together(() => holders.forEach(({ id }, i) => this.history.resize(id, sizes[i] ?? 0)));
  }

  async #discardExpired(): Promise<void> {
    const expired = this.history.expired();
    if (expired.length === 0) return;
    await this.runtime.workers.run("change.discard", expired.map(({ token }) => token), UNINTERRUPTIBLE);
    this.history.forget(expired);
  }

  #openLock(): Deno.FsFile {
    const path = join(this.#folder, "lock");
    return attempting(`open ${path}`, () => {
      makeHistoryFolders(this.#folder);
      return Deno.openSync(path, { create: true, write: true, mode: 0o600 });
    });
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
