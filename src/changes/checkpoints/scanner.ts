/** The worker that holds the trees, and the file watches that keep them current. They start and end together. */
import { join } from "node:path";
import { setImmediate, setTimeout as delay } from "node:timers/promises";
import { KeyedMutex } from "../../base/keyed_mutex.ts";
import { entryAt, isPresent } from "../../base/presence.ts";
import { MIB } from "../../config/sections/fields.ts";
import type { Settings } from "../../config/settings.ts";
import type { Runtime } from "../../gate/runtime.ts";
import { Git } from "../../git/git.ts";
import { FileWatches } from "../../platform/file_watches.ts";
import type { ScopedWorker } from "../../workers/scoped_worker.ts";
import { type ChangeHeader, History } from "../history.ts";
import { keptPath } from "../jobs/disk.ts";
import type { Recorded } from "./jobs/actions.ts";
import type { Limits } from "./jobs/checkpoint.ts";
import type { Scanned } from "./jobs/scans.ts";
import { makeHistoryFolders, placeOf } from "./places.ts";
import type { TreeName } from "./running.ts";

/** Only a slow disk or a network folder takes this long within the other limits. */
const CHECKPOINT_TIMEOUT_MS = 20_000;
/** With a smaller index, reading every file is quick, and rests on nothing. */
const MIN_TRUSTED_INDEX_BYTES = 400_000;
/** Setting more watches keeps the main thread busy, so the command gets a head start. */
const MANY_WATCHES = 5000;
const HEAD_START_MS = 250;
const UNINTERRUPTIBLE = { timeoutMs: Infinity };

export interface OpenTree extends TreeName {
  /** See `History.position`. Undefined until the first scan. */
  position?: number;
}

export interface ScanOptions {
  /** A folder that the command is not known to work in is worth less effort. */
  readonly brief?: boolean;
  /** Records what differs. The header is asked for only if something does. */
  readonly record?: { readonly tokenPrefix: string; header(recorded: Recorded): ChangeHeader };
}

export class Scanner {
  readonly settings: Settings;
  readonly #history: History;
  readonly #worker: ScopedWorker;
  readonly #watches: Promise<FileWatches | undefined> | undefined;
  readonly #mutex = new KeyedMutex();
  /** Each tree's last scan, while no watch has fired since. */
  readonly #quiet = new Map<string, Scanned>();
  #isAddingWatches = false;

  constructor(private readonly runtime: Runtime, { watch }: { watch: boolean }) {
    const { settings } = runtime;
    this.settings = settings;
    this.#history = new History(runtime.store);
    this.#worker = runtime.workers.dedicated();
    if (watch && settings.config.search.watch_files) this.#watches = FileWatches.open(settings.host.os);
  }

  get alive(): boolean {
    return this.#worker.alive;
  }

  /** After a failure the tree must be dropped. Its journal still holds what was last recorded. */
  async scan(tree: OpenTree, { brief = false, record }: ScanOptions = {}): Promise<Scanned> {
    const history = this.#history;
    const { folder, name } = tree;
    const historyFolder = this.settings.locations.history;
    makeHistoryFolders(historyFolder, placeOf(historyFolder, "running"));
    const isFirst = tree.position === undefined;
    const trustsIndex = isFirst && !brief && await this.#trustsIndex(folder);
    return await this.#mutex.runAlone(async () => {
      const watches = await this.#watches;
      let position = history.position();
      const fired = watches?.fired();
      if (fired?.length !== 0) this.#quiet.clear();
      const last = this.#quiet.get(name);
      if (last?.quiet?.every(isPresent)) {
        tree.position = position;
        return last;
      }
      const elsewhere = record ? history.after(tree.position ?? position).map(({ action }) => action) : [];
      const maxKeptBytes = this.settings.config.history.max_bytes;
      const scanned = await this.#worker.run("checkpoint.scan", {
        tree: { folder, name },
        limits: this.#limits(brief && isFirst, watches !== undefined),
        fired,
        trustsIndex,
        position,
        record: record && { tokenPrefix: record.tokenPrefix, maxKeptBytes, elsewhere },
      }, isFirst ? { timeoutMs: CHECKPOINT_TIMEOUT_MS } : UNINTERRUPTIBLE);
      const { recorded } = scanned;
      if (record && recorded?.actions.length) {
        history.addFinished(record.header(recorded), this.#withLinksKept(recorded));
        position = history.position();
        await this.#worker.run("checkpoint.finish", { tree: { folder, name }, position }, UNINTERRUPTIBLE);
      }
      tree.position = position;
      this.#quiet.set(name, { ...scanned, recorded: undefined, addedBytes: 0 });
      if (scanned.wantedWatches > 0 && watches && !scanned.gap) {
        this.#addWatches(watches, scanned.wantedWatches).catch(() => {});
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

  async close(): Promise<void> {
    this.#worker.end();
    await this.#mutex.runAlone(async () => await (await this.#watches)?.close());
  }

  #limits(brief: boolean, isWatched: boolean): Limits {
    const { max_bytes, checkpoint_max_files, checkpoint_max_file_bytes } = this.settings.config.history;
    return {
      maxEntries: Math.min(checkpoint_max_files, brief ? 5000 : Infinity),
      maxFileBytes: checkpoint_max_file_bytes,
      maxSkippedEntries: isWatched ? 10_000 : 1000,
      maxCopiedBytes: Math.min(max_bytes / 2, (brief ? 64 : 1024) * MIB),
      maxReadBytes: (brief ? 64 : 2048) * MIB,
    };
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

  async #trustsIndex(folder: string): Promise<boolean> {
    if ((entryAt(join(folder, ".git", "index"))?.size ?? 0) < MIN_TRUSTED_INDEX_BYTES) return false;
    const { host } = this.settings;
    if (entryAt(join(host.env("XDG_CONFIG_HOME") || join(host.home, ".config"), "git", "attributes"))) {
      return false;
    }
    const config = await (await Git.find(this.runtime))?.tryText(folder, ["config", "--list"]).catch(() =>
      undefined
    );
    return config !== undefined && !/^core\.(autocrlf(?!=false$)|attributesfile|worktree)/im.test(config);
  }

  /** In short steps, between which scans run. */
  async #addWatches(watches: FileWatches, wanted: number): Promise<void> {
    if (this.#isAddingWatches) return;
    this.#isAddingWatches = true;
    if (wanted > MANY_WATCHES) await delay(HEAD_START_MS, undefined, { ref: false });
    const isAllowed = (folder: string) => this.runtime.paths.rootOf(folder) !== undefined;
    while (this.#isAddingWatches) {
      await setImmediate();
      await this.#mutex.runAlone(async () => {
        const entries = await this.#worker.run("checkpoint.toWatch", undefined);
        if (entries.length === 0) this.#isAddingWatches = false;
        else await this.#worker.run("checkpoint.watching", watches.add(entries, isAllowed));
      });
    }
  }
}
