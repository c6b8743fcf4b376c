import { afterSeconds } from "../../base/timers.ts";
import type { Settings } from "../../config/settings.ts";
import { Gate } from "../../gate/gate.ts";
import type { Runtime } from "../../gate/runtime.ts";
import type { SliceRequest } from "../walk_slice.ts";
import type { LiveIndex } from "./live_index.ts";
import { idOf, type IndexScope } from "./scope.ts";
import type { StoredIndexes, Which } from "./stored.ts";

/** A walk that takes less work than this is not worth an index. */
const MS_WORTH_INDEXING = 40;
/** Reading this many files takes about a millisecond, which is not worth an update. */
const MISSES_WORTH_UPDATING = 32;
/** An update that added nothing, as on a FAT drive, is not tried again for this many times as long as it took. */
const REST_FACTOR = 20;
/** A full index starts over once replaced records take this share of it. */
const MAX_WASTE = 0.25;
/** See `#drop`. */
const COLLECTING_BYTES = 256 * 1024 * 1024;

/** What the manager needs to know of a walk that has ended. */
export interface Walked {
  /** The time that its slices took. */
  readonly ms: number;
  /** See `IndexReader.missed`. */
  readonly missed: number;
  /** It found enough before it had seen the whole tree. */
  readonly endedEarly: boolean;
}

/** What a walk's next slice gets, given how long its slices have taken so far. */
export type IndexSource = (ms: number) => Promise<Pick<SliceRequest, "index" | "isLarge">>;

/** An index, with what is known of the scopes in it by their ids. */
interface Held {
  readonly index: LiveIndex;
  /** The time before which each scope that has been built is not built again. */
  readonly built: Map<string, number>;
}

/** Decides when the index is loaded, built and dropped. That affects only speed: its answers are always current. */
export class IndexManager {
  #held: Held | undefined;
  #stored: { readonly settings: Settings; readonly opening: Promise<StoredIndexes | undefined> } | undefined;
  readonly #queued = new Map<string, IndexScope>();
  #building: Promise<void> | undefined;
  readonly #calls = new Set<Promise<unknown>>();
  #idle: ReturnType<typeof setTimeout> | undefined;
  #closed = false;

  constructor(private readonly runtime: Runtime) {}

  /** Runs a walk of `scope`, and afterwards updates the index if that looks worth it. */
  async serve(scope: IndexScope, walk: (source: IndexSource) => Promise<Walked | undefined>): Promise<void> {
    if (this.#held && this.#held.index.settings !== this.runtime.settings) this.#drop();
    let view = this.#held?.index.view(scope.level);
    const isLarge = this.#held?.built.has(idOf(scope));
    let loading: Promise<void> | undefined;
    const hasStore = scope.level === "contents";
    // The tree's own file loads while the workers start.
    const own = hasStore ? this.#load(scope, "own").catch(() => undefined) : undefined;
    const walking = walk(async (ms) => {
      // Reading files meanwhile would only hold up the loading. The first slice may have been enough, though.
      const index = ms > 0 ? await own : undefined;
      view ??= index?.view(scope.level);
      // A walk that ends sooner would lose more time to loading than it could gain.
      if (hasStore && ms > MS_WORTH_INDEXING) {
        await (loading ??= this.#load(scope, "any").then((index) =>
          void (view ??= index?.view(scope.level))
        ));
      }
      return { index: view, isLarge };
    });
    this.#calls.add(walking);
    try {
      const walked = await walking;
      const isNew = !this.#held?.built.has(idOf(scope));
      const isLong = walked && (walked.ms > MS_WORTH_INDEXING || walked.endedEarly);
      if (isLong && (isNew || walked.missed >= MISSES_WORTH_UPDATING)) this.request(scope);
    } finally {
      this.#calls.delete(walking);
      this.#dropWhenIdle();
    }
  }

  /** Indexes a tree, or updates its index, in the background. */
  request(scope: IndexScope): void {
    const id = idOf(scope);
    if (performance.now() < (this.#held?.built.get(id) ?? 0)) return;
    this.#queued.getOrInsert(id, scope);
    this.#building ??= this.#buildQueued().finally(() => {
      this.#building = undefined;
      this.#dropWhenIdle();
    });
  }

  /** Resolves when nothing is left to index. */
  async settled(): Promise<void> {
    await this.#building;
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#queued.clear();
    await this.#drop();
  }

  /** That also removes the files of an earlier policy. */
  #openStored(): Promise<StoredIndexes | undefined> {
    const { settings, recordRedactor } = this.runtime;
    if (this.#stored?.settings === settings) return this.#stored.opening;
    const opening = import("./stored.ts").then(async ({ StoredIndexes }) => {
      const stored = new StoredIndexes(settings, recordRedactor.key ?? "");
      await stored.tidy();
      return stored.isOn ? stored : undefined;
    });
    this.#stored = { settings, opening };
    return opening;
  }

  /** Undefined if there is to be no index. */
  async #hold(): Promise<Held | undefined> {
    const { runtime, runtime: { settings } } = this;
    if (settings.config.search.index_max_mb === 0) return undefined;
    const [{ LiveIndex }, stored] = await Promise.all([import("./live_index.ts"), this.#openStored()]);
    if (this.#closed || settings !== runtime.settings) return undefined;
    if (this.#held && this.#held.index.settings !== settings) this.#drop();
    this.#held ??= { index: new LiveIndex(runtime, stored), built: new Map() };
    this.#dropWhenIdle();
    return this.#held;
  }

  /** The index, if something was stored for `scope`. A scope that has been built has been loaded too. */
  async #load(scope: IndexScope, which: Which): Promise<LiveIndex | undefined> {
    if (this.#held?.built.has(idOf(scope))) return undefined;
    const isStored = (await this.#openStored())?.best(scope, which);
    const index = isStored && (await this.#hold())?.index;
    return index && await index.load(scope) ? index : undefined;
  }

  async #buildQueued(): Promise<void> {
    // Let the call that asked for the index send its answer first.
    await new Promise((resolve) => setTimeout(resolve));
    const afterCalls = async () => {
      await this.runtime.service(Gate).giveWay();
      await Promise.allSettled(this.#calls);
    };
    for (const [id, scope] of this.#queued) {
      try {
        await afterCalls();
        if (this.#needsRoom(id, scope)) await this.#drop();
        const held = await this.#hold(), started = performance.now();
        const hasAdded = await held?.index.build(scope, afterCalls);
        const now = performance.now();
        held?.built.set(id, hasAdded ? 0 : now + (now - started) * REST_FACTOR);
      } catch {
        // The folder has gone or the index was dropped. Searches run without it, and report their own errors.
      } finally {
        this.#queued.delete(id);
      }
    }
  }

  /** Records are never freed one by one, so a full index makes room by starting over. */
  #needsRoom(id: string, { level }: IndexScope): boolean {
    const held = this.#held;
    if (!held?.index.table.isFull) return false;
    const isForAnother = level === "contents" && held.built.size > 0 && !held.built.has(id);
    return isForAnother || held.index.table.waste > MAX_WASTE;
  }

  #dropWhenIdle(): void {
    clearTimeout(this.#idle);
    if (this.#closed || !this.#held) return;
    const { index_idle_seconds } = this.runtime.settings.config.search;
    const isIdle = () => this.#calls.size === 0 && !this.#building;
    this.#idle = afterSeconds(index_idle_seconds, () => isIdle() && this.#drop());
  }

  async #drop(): Promise<void> {
    const closing = this.#held?.index.close();
    clearTimeout(this.#idle);
    this.#held = undefined;
    await closing;
    // V8 does not count shared memory, so an idle thread would never free it. A large buffer starts a collection.
    if (closing && !this.#closed) setTimeout(() => void new ArrayBuffer(COLLECTING_BYTES));
  }
}
