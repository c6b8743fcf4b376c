import { afterSeconds } from "../../base/timers.ts";
import type { Runtime } from "../../gate/runtime.ts";
import { isWithin } from "../../platform/paths.ts";
import type { IndexScope } from "./build.ts";
import { LiveIndex } from "./live_index.ts";
import type { IndexLevel } from "./tree_index.ts";

const LEVELS: readonly IndexLevel[] = ["names", "sizes", "contents"];
const MAX_SCOPES = 64;

/** Decides when the index is built, used and dropped. That affects only speed: its answers are always current. */
export class IndexManager {
  #index: LiveIndex | undefined;
  #indexed: IndexScope[] = [];
  #queued: IndexScope[] = [];
  #building: Promise<void> | undefined;
  #full = false;
  #calls = 0;
  #idle: ReturnType<typeof setTimeout> | undefined;
  #closed = false;

  constructor(private readonly runtime: Runtime) {}

  /** Runs a call's work, with the index if that covers `scope`. */
  async serve<T>(scope: IndexScope, work: (index: LiveIndex | undefined) => Promise<T>): Promise<T> {
    const index = this.#index;
    if (index && (!index.worker.alive || index.settings !== this.runtime.settings)) this.#drop();
    this.#calls++;
    try {
      return await work(this.#indexed.some((known) => this.#covers(known, scope)) ? this.#index : undefined);
    } finally {
      this.#calls--;
      this.#dropWhenIdle();
    }
  }

  /** Indexes a tree, or updates its index, in the background. */
  request(scope: IndexScope): void {
    if (this.#closed || this.runtime.settings.config.search.index_max_mb === 0) return;
    if (this.#queued.some((queued) => this.#covers(queued, scope))) return;
    // Signatures are never freed one by one, so a full index makes room for another tree by starting over.
    const isNew = !this.#indexed.some((known) => this.#covers(known, scope));
    if (this.#full && isNew && scope.level === "contents" && this.#calls === 0) this.#drop();
    this.#queued.push(scope);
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
    await this.#drop();
  }

  async #buildQueued(): Promise<void> {
    const { runtime } = this;

    // Let the call that asked for the index send its answer first.
    await new Promise((resolve) => setTimeout(resolve));
    for (let scope; (scope = this.#queued[0]);) {
      const current = scope;
      try {
        const index = this.#index ??= new LiveIndex(
          runtime.workers.dedicated(),
          runtime.settings,
          runtime.paths,
        );
        const full = await index.build(current);
        if (index !== this.#index) continue;
        this.#full = full;
        this.#indexed = [current, ...this.#indexed.filter((known) => !this.#covers(current, known))]
          .slice(0, MAX_SCOPES);
      } catch {
        // The folder has gone or the index was dropped. Searches run without it, and report their own errors.
      } finally {
        this.#queued = this.#queued.filter((queued) => queued !== current);
      }
    }
  }

  #covers(known: IndexScope, asked: IndexScope): boolean {
    const [had, needed] = [known.options, asked.options];
    return isWithin(asked.root, known.root, this.runtime.settings.host.os) &&
      LEVELS.indexOf(known.level) >= LEVELS.indexOf(asked.level) &&
      (asked.level === "names" || (
        (!had.skip || Boolean(needed.skip)) && (!had.gitIgnore || Boolean(needed.gitIgnore)) &&
        (had.exclude ?? []).every((pattern) => needed.exclude?.includes(pattern))
      ));
  }

  #dropWhenIdle(): void {
    clearTimeout(this.#idle);
    if (this.#closed || !this.#index) return;
    const { index_idle_seconds } = this.runtime.settings.config.search;
    this.#idle = afterSeconds(index_idle_seconds, () => this.#calls === 0 && !this.#building && this.#drop());
  }

  async #drop(): Promise<void> {
    const index = this.#index;
    clearTimeout(this.#idle);
    this.#index = undefined;
    this.#indexed = [];
    this.#queued = [];
    this.#full = false;
    await index?.close();
  }
}
