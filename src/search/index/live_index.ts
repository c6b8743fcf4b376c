import { resolve } from "node:path";
import { sha256 } from "../../base/digest.ts";
import { MIB } from "../../config/sections/fields.ts";
import type { Settings } from "../../config/settings.ts";
import { WALK_ROOT } from "../../files/walk/entry.ts";
import type { Runtime } from "../../gate/runtime.ts";
import { FileWatches } from "../../platform/file_watches.ts";
import { hidesMappedWrites, MappedFiles } from "../../platform/mapped_files.ts";
import { PARALLEL_JOBS } from "../../workers/pool.ts";
import type { Pack } from "./build.ts";
import { Keeper } from "./keeper.ts";
import type { IndexLevel, IndexView } from "./reader.ts";
import { blockIn, type Key, Kind } from "./records.ts";
import type { IndexScope } from "./scope.ts";
import type { StoredIndexes } from "./stored.ts";
import { WritableTable } from "./table.ts";
import { NO_TICKET, stateOf, Tickets } from "./tickets.ts";

const STARTS_PER_SURVEY = 64;
/** The other cores are left to the person. */
const BUILDING_JOBS = Math.max(1, PARALLEL_JOBS >> 1);
/** A long build is stored after this long, and then after twice as long each time, as the server may not last. */
const FIRST_SAVE_MS = 2000;

/** One update of one scope. */
interface Build {
  readonly scope: IndexScope;
  /** Where the current records of its entries are. */
  readonly current: Set<number>;
  /** Awaited before each step. It throws once the index has been closed. */
  turn(): Promise<void>;
  /** How many records and watches it has added. */
  added: number;
}

/** One server's table of records, and the file watches that keep it current. They start and end together. */
export class LiveIndex {
  readonly table: WritableTable;
  readonly settings: Settings;
  readonly #seed: Key;
  readonly #keeper: Keeper | undefined;
  readonly #mapped = new Set<number | null>();
  #watching: Promise<void> | undefined;
  #tickets: Tickets | undefined;
  #maps: MappedFiles | undefined;
  #closed = false;

  constructor(private readonly runtime: Runtime, stored: StoredIndexes | undefined) {
    this.settings = runtime.settings;
    this.table = new WritableTable(this.settings.config.search.index_max_mb * MIB);
    this.#keeper = stored && new Keeper(this.table, stored);
    // The seed is secret, so that nobody can choose two names with one key.
    const digest = sha256(`index ${runtime.recordRedactor.key}`);
    this.#seed = { high: parseInt(digest.slice(0, 8), 16) | 0, low: parseInt(digest.slice(8, 16), 16) | 0 };
  }

  /** The index, once it has heard of every change made before now. */
  view(level: IndexLevel): IndexView {
    this.#tickets?.update();
    if (level === "contents") { for (const inode of this.#maps?.takeNew() ?? []) this.#mapped.add(inode); }
    return this.#view(level);
  }

  /** Resolves to whether anything was stored for `scope`. */
  async load(scope: IndexScope): Promise<boolean> {
    return await this.#keeper?.load(scope) ?? false;
  }

  /** Updates the index in short steps, awaiting `pause` before each. Resolves to whether that added anything. */
  async build(scope: IndexScope, pause: () => Promise<void>): Promise<boolean> {
    const turn = async () => {
      await pause();
      if (this.#closed || this.settings !== this.runtime.settings) throw new Error("The index was dropped.");
    };
    const build: Build = { scope, current: new Set(), turn, added: 0 };
    const isStored = scope.level === "contents" && !hidesMappedWrites(scope.root, this.settings.host.os);
    const keeper = isStored ? this.#keeper : undefined;
    await turn();
    if (scope.level === "contents") this.#maps ??= MappedFiles.open(this.settings.host.os);
    await (this.#watching ??= this.#openWatches());
    using _lock = await keeper?.stored.lock(scope, () => turn().then(() => void keeper.load(scope)));
    await keeper?.load(scope);
    await turn();
    this.view(scope.level);
    const packs = await this.#survey(build);
    const wasFull = this.table.isFull, started = performance.now();
    let saveAfter = FIRST_SAVE_MS;
    await Promise.all(Array.from({ length: BUILDING_JOBS }, async () => {
      for (let pack; this.table.isFull === wasFull && (pack = packs.pop());) {
        await this.#record(build, pack);
        if (performance.now() - started < saveAfter) continue;
        saveAfter *= 2;
        await keeper?.save(scope, this.#storable(build), true);
      }
    }));
    await keeper?.save(scope, this.#storable(build), false);
    return build.added > 0;
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#maps?.close();
    this.#maps = undefined;
    await this.#watching;
    const tickets = this.#tickets;
    this.#tickets = undefined;
    await tickets?.close();
  }

  #view(level: IndexLevel): IndexView {
    const table = this.table.memory;
    return {
      table,
      seed: this.#seed,
      board: this.#tickets?.board,
      mapped: this.#mapped,
      level,
      isFirstUse: this.#watching === undefined,
    };
  }

  async #openWatches(): Promise<void> {
    const { host, config } = this.settings;
    const watches = config.search.watch_files ? await FileWatches.open(host.os) : undefined;
    this.#tickets = watches && new Tickets(watches);
  }

  /** Resolves to the entries that lack a record or a watch. The next to be recorded are last. */
  async #survey(build: Build): Promise<Pack[]> {
    const { scope: { root, options, level }, current } = build;
    const { table } = this;
    const packs: Pack[] = [];
    const rest = [WALK_ROOT];
    for (let waiting = 0; rest.length > 0 && current.size + waiting < table.capacity;) {
      await build.turn();
      const slice = await this.runtime.workers.run("index.survey", {
        root,
        options: { ...options, only: rest.splice(-STARTS_PER_SURVEY).reverse() },
        limit: Infinity,
        index: this.#view(level),
        isFull: table.isFull,
      });
      for (const start of slice.rest.toReversed()) rest.push(start);
      for (const at of slice.current) current.add(at);
      for (const pack of slice.found) waiting += pack.inodes.length, packs.push(pack);
    }
    return packs.reverse();
  }

  async #record(build: Build, { names, devices, inodes }: Pack): Promise<void> {
    const { scope: { root, level }, current } = build;
    const { table, runtime } = this;
    await build.turn();
    const relatives = names.split("\0");
    const tickets = this.#tickets?.issue(
      relatives.map((name, i) => ({
        path: resolve(root, name),
        device: devices[i] ?? -1,
        isFolder: name === WALK_ROOT || name.endsWith("/"),
      })),
      (folder) => runtime.paths.rootOf(folder) !== undefined,
    );
    const entries = relatives.map((name, i) => ({
      name,
      ticket: tickets?.[i] ?? NO_TICKET,
      inode: inodes[i] ?? -1,
    }));
    while (entries.length > 0) {
      const index = this.#view(level);
      const { block, confirmed, done } = await runtime.workers.run("index.record", { root, index, entries });
      for (const [at, ticket] of confirmed) table.records.setTicket(at, ticket);
      for (const at of [...confirmed.map(([at]) => at), ...table.add(blockIn(block))]) {
        current.add(at);
        build.added++;
      }
      entries.splice(0, done);
      await build.turn();
    }
  }

  /** A stored record has no watch, so its stamp alone must prove that it holds. */
  #storable({ current }: Build): Set<number> {
    const { records } = this.table;
    const { board, mapped } = this.view("contents");
    const isStorable = (at: number) => {
      const { settled, inode } = records.stamp(at);
      return records.kind(at) !== Kind.UnstoredListing && settled && !mapped.has(inode) &&
        stateOf(records.ticket(at), board) !== "fired";
    };
    return new Set(current.values().filter(isStorable));
  }
}
