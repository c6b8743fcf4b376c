/** The worker that holds the trees, and the file watches that keep them current. They start and end together. */
import { setImmediate, setTimeout as delay } from "node:timers/promises";
import { orUndefined } from "../../base/failure.ts";
import { KeyedMutex } from "../../base/keyed_mutex.ts";
import { isPresent } from "../../base/presence.ts";
import { MIB } from "../../config/sections/fields.ts";
import type { Settings } from "../../config/settings.ts";
import type { Runtime } from "../../gate/runtime.ts";
import { FileWatches } from "../../platform/file_watches.ts";
import { isWatchable } from "../../platform/inotify.ts";
import type { ScopedWorker } from "../../workers/scoped_worker.ts";
import { type ChangeHeader, History } from "../history.ts";
import { keptPath } from "../jobs/disk.ts";
import type { Advance } from "./advance.ts";
import type { Recorded } from "./jobs/actions.ts";
import type { Limits } from "./jobs/checkpoint.ts";
import type { Scanned } from "./jobs/scans.ts";
import type { TableData } from "./jobs/tracked_table.ts";
import { makeHistoryFolders, placeOf } from "./places.ts";
import type { TreeName } from "./running.ts";
import { Surveyor } from "./surveyor.ts";

/** Only a slow disk or a network folder takes this long within the other limits. */
const CHECKPOINT_TIMEOUT_MS = 20_000;
/** With fewer to look at, sharing them among workers gains nothing. */
const MIN_SURVEYED_FOLDERS = 100;
/** Setting the watches of a large tree keeps the main thread busy, so the command gets a head start. */
const HEAD_START_MS = 250;
const UNINTERRUPTIBLE = { timeoutMs: Infinity };

export interface OpenTree extends TreeName {
  /** See `History.position`. Undefined until the first scan. */
  position?: number;
  /** A large repository has one. */
  table?: TableData;
  unwatchedFolders?: number;
  /** It has all the watches that it can get, and was looked at since. */
  isVerified?: boolean;
}

export interface ScanOptions {
  /** A folder that the command is not known to work in is worth less effort. */
  readonly brief?: boolean;
  readonly inAdvance?: Advance;
  /** Records what differs. The header is asked for only if something does. */
  readonly record?: { readonly tokenPrefix: string; header(recorded: Recorded): ChangeHeader };
}

type Effort = "full" | "in advance" | "brief";

/** How much a first scan may read and copy. */
export function effortOf({ brief, inAdvance }: ScanOptions): Effort {
  if (brief) return "brief";
  return inAdvance?.isSure === false ? "in advance" : "full";
}

export class Scanner {
  readonly settings: Settings;
  readonly #history: History;
  readonly #worker: ScopedWorker;
  readonly #surveyor: Surveyor;
  readonly #watches: Promise<FileWatches | undefined> | undefined;
  readonly #mutex = new KeyedMutex();
  /** Each tree's last scan, while no watch has fired since. */
  readonly #quiet = new Map<string, Scanned>();
  /** A watch fires once, so these are kept until a scan has got them to the worker. */
  #fired: readonly number[] | "unknown" = [];
  #addingWatches: Promise<void> | undefined;
  #closing: Promise<void> | undefined;

  constructor(private readonly runtime: Runtime, { watch }: { watch: boolean }) {
    const { settings } = runtime;
    this.settings = settings;
    this.#history = new History(runtime.store);
    this.#worker = runtime.workers.dedicated();
    this.#surveyor = new Surveyor(runtime, this.#worker);
    if (watch && settings.config.search.watch_files) this.#watches = FileWatches.open(settings.host.os);
  }

  get alive(): boolean {
    return this.#worker.alive;
  }

  /** Whether a scan after `watchesAdded` would make the next much quicker. */
  canVerify({ unwatchedFolders = 0, isVerified }: OpenTree): boolean {
    return this.#watches !== undefined && !isVerified && unwatchedFolders >= MIN_SURVEYED_FOLDERS;
  }

  async watchesAdded(): Promise<void> {
    await this.#addingWatches;
  }

  /** After a failure the tree must be dropped. Its journal still holds what was last recorded. */
  async scan(tree: OpenTree, { brief = false, inAdvance, record }: ScanOptions = {}): Promise<Scanned> {
    const history = this.#history;
    const { folder, name } = tree;
    const historyFolder = this.settings.locations.history;
    makeHistoryFolders(historyFolder, placeOf(historyFolder, "running"));
    const isFirst = tree.position === undefined;
    return await this.#mutex.runAlone(async () => {
      const watches = await this.#watches;
      let position = history.position();
      const fired = watches && this.#collectFired(watches);
      if (fired?.length !== 0) this.#quiet.clear();
      const last = this.#quiet.get(name);
      if (last?.quiet?.every(isPresent)) {
        tree.position = position;
        return last;
      }
      const elsewhere = record ? history.after(tree.position ?? position).map(({ action }) => action) : [];
      const maxKeptBytes = this.settings.config.history.max_bytes;
      const limits = this.#limits(
        folder,
        isFirst ? effortOf({ brief, inAdvance }) : "full",
        watches !== undefined,
      );
      const options = {
        ...isFirst ? { timeoutMs: CHECKPOINT_TIMEOUT_MS, signal: inAdvance?.signal } : UNINTERRUPTIBLE,
        needed: inAdvance?.needed,
      };
      let survey;
      if (isFirst && !brief) {
        const first = await this.#surveyor.first({ folder, name }, limits, options);
        [tree.table, survey] = [first?.table, first?.survey];
      } else if (
        tree.table && (fired === "unknown" || (tree.unwatchedFolders ?? 0) >= MIN_SURVEYED_FOLDERS)
      ) {
        survey = await this.#surveyor.again(tree.table, fired === "unknown", options);
      }
      const scanned = await this.#worker.run("checkpoint.scan", {
        tree: { folder, name },
        limits,
        fired,
        survey,
        position,
        record: record && { tokenPrefix: record.tokenPrefix, maxKeptBytes, elsewhere },
      }, options);
      this.#fired = [];
      tree.unwatchedFolders = scanned.unwatchedFolders;
      tree.isVerified = !scanned.wantsWatches;
      const { recorded } = scanned;
      if (record && recorded?.actions.length) {
        history.addFinished(record.header(recorded), this.#withLinksKept(recorded));
        position = history.position();
        await this.#worker.run("checkpoint.finish", { tree: { folder, name }, position }, UNINTERRUPTIBLE);
      }
      tree.position = position;
      this.#quiet.set(name, { ...scanned, recorded: undefined, addedBytes: 0 });
      if (scanned.wantsWatches && watches && !scanned.gap) {
        const waitMs = isFirst && tree.table && inAdvance?.isNeeded !== false ? HEAD_START_MS : 0;
        this.#addingWatches ??= this.#addWatches(watches, waitMs).catch(() => {});
      }
      return scanned;
    });
  }

  load(tree: TreeName): Promise<number> {
    return this.#mutex.runAlone(() => this.#worker.run("checkpoint.load", tree, UNINTERRUPTIBLE));
  }

  async drop({ folder, name }: TreeName, { keepJournal = false } = {}): Promise<void> {
    this.#quiet.delete(name);
    const input = { tree: { folder, name }, keepJournal };
    await this.#mutex.runAlone(() => this.#worker.run("checkpoint.drop", input)).catch(() => {});
  }

  /** It may be called again. */
  close(): Promise<void> {
    this.#worker.end();
    return this.#closing ??= this.#mutex.runAlone(async () => await (await this.#watches)?.close());
  }

  #collectFired(watches: FileWatches): readonly number[] | "unknown" {
    const [earlier, now] = [this.#fired, watches.fired()];
    return this.#fired = earlier === "unknown" || now === "unknown" ? "unknown" : earlier.concat(now);
  }

  #limits(folder: string, effort: Effort, isWatched: boolean): Limits {
    const { max_bytes, checkpoint_max_files, checkpoint_max_file_bytes } = this.settings.config.history;
    return {
      maxEntries: Math.min(checkpoint_max_files, effort === "brief" ? 5000 : Infinity),
      maxFileBytes: checkpoint_max_file_bytes,
      maxSkippedEntries: isWatched ? 10_000 : 1000,
      maxCopiedBytes: Math.min(max_bytes / 2, (effort === "full" ? 1024 : 64) * MIB),
      maxReadBytes: { "full": 2048, "in advance": 256, "brief": 64 }[effort] * MIB,
      localDevice: orUndefined(() => this.#localDevice(folder)),
    };
  }

  /** Only Linux tells the type of a file system. Elsewhere, the one that holds history counts as local. */
  #localDevice(folder: string): number | undefined {
    const { host, locations } = this.settings;
    if (host.os !== "linux") return Deno.statSync(locations.history).dev;
    return isWatchable(folder) ? Deno.statSync(folder).dev : undefined;
  }

  /** Workers may not make links. */
  #withLinksKept({ actions, leftOut }: Recorded): Recorded["actions"] {
    const context = { historyFolder: this.settings.locations.history };
    return actions.filter(({ link, token, action }) => {
      try {
        if (link !== undefined) Deno.symlinkSync(link, keptPath(token, context), { type: "file" });
        return true;
      } catch (error) {
        // Windows lets few people make one.
        if (this.settings.host.os !== "windows") throw error;
        leftOut.push(action.closed ?? action.path);
      }
    });
  }

  /** In short steps, between which scans run. */
  async #addWatches(watches: FileWatches, waitMs: number): Promise<void> {
    if (waitMs > 0) await delay(waitMs, undefined, { ref: false });
    const isAllowed = (folder: string) => this.runtime.paths.rootOf(folder) !== undefined;
    const step = async () => {
      const entries = await this.#worker.run("checkpoint.toWatch", undefined);
      // Before the next scan, which may want more.
      if (entries.length === 0) this.#addingWatches = undefined;
      else await this.#worker.run("checkpoint.watching", watches.add(entries, isAllowed));
      return entries.length > 0;
    };
    do await setImmediate(); while (await this.#mutex.runAlone(step));
  }
}
