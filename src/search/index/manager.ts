import { afterSeconds } from "../../base/timers.ts";
import type { Runtime } from "../../gate/runtime.ts";
import { isWithin } from "../../platform/paths.ts";
import type { IndexScope } from "./build.ts";
import { LiveIndex } from "./live_index.ts";
import type { Subject } from "./tree_index.ts";

const SUBJECTS: readonly Subject[] = ["names", "sizes", "contents"];
const MAX_SCOPES = 64;

/** Decides when the index is built, used and dropped. That bears only on speed: its answers are always current. */
export class IndexManager {
  #index: LiveIndex | undefined;
  #learned: IndexScope[] = [];
  #wanted: IndexScope[] = [];
  #learning: Promise<void> | undefined;
  #full = false;
  #calls = 0;
  #idle: ReturnType<typeof setTimeout> | undefined;
  #closed = false;

  constructor(private readonly runtime: Runtime) {}

  /** Runs a call's work, with the index if it has learned enough for it. */
  async serve<T>(scope: IndexScope, work: (index: LiveIndex | undefined) => Promise<T>): Promise<T> {
    const index = this.#index;
    if (index && (!index.worker.alive || index.settings !== this.runtime.settings)) this.#drop();
    this.#calls++;
    try {
      return await work(this.#learned.some((known) => this.#covers(known, scope)) ? this.#index : undefined);
    } finally {
      this.#calls--;
      this.#dropWhenIdle();
    }
  }

  /** Has the index learn a tree, or catch up with it, in the background. */
  request(scope: IndexScope): void {
    if (this.#closed || this.runtime.settings.config.search.index_max_mb === 0) return;
    if (this.#wanted.some((wanted) => this.#covers(wanted, scope))) return;
    // Signatures are never freed one by one, so a full index makes room for another tree by starting over.
    const isNew = !this.#learned.some((known) => this.#covers(known, scope));
    if (this.#full && isNew && scope.subject === "contents" && this.#calls === 0) this.#drop();
    this.#wanted.push(scope);
    this.#learning ??= this.#learn().finally(() => {
      this.#learning = undefined;
      this.#dropWhenIdle();
    });
  }

  /** Resolves when nothing is left to learn. */
  async settled(): Promise<void> {
    await this.#learning;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#drop();
  }

  async #learn(): Promise<void> {
    const { runtime } = this;

    // The answer that prompted this goes out first.
    await new Promise((resolve) => setTimeout(resolve));
    for (let scope; (scope = this.#wanted[0]);) {
      const current = scope;
      try {
        const index = this.#index ??= new LiveIndex(
          runtime.workers.dedicated(),
          runtime.settings,
          runtime.paths,
        );
        const full = await index.learn(current);
        if (index !== this.#index) continue;
        this.#full = full;
        this.#learned = [current, ...this.#learned.filter((known) => !this.#covers(current, known))]
          .slice(0, MAX_SCOPES);
      } catch {
        // The folder has gone or the index was dropped. Searches do without, and report their own errors.
      } finally {
        this.#wanted = this.#wanted.filter((wanted) => wanted !== current);
      }
    }
  }

  #covers(known: IndexScope, asked: IndexScope): boolean {
    const [had, needed] = [known.options, asked.options];
    return isWithin(asked.root, known.root, this.runtime.settings.host.os) &&
      SUBJECTS.indexOf(known.subject) >= SUBJECTS.indexOf(asked.subject) &&
      (asked.subject === "names" || (
        (!had.skip || Boolean(needed.skip)) && (!had.gitIgnore || Boolean(needed.gitIgnore)) &&
        (had.exclude ?? []).every((pattern) => needed.exclude?.includes(pattern))
      ));
  }

  #dropWhenIdle(): void {
    clearTimeout(this.#idle);
    if (this.#closed || !this.#index) return;
    const { index_idle_seconds } = this.runtime.settings.config.search;
    this.#idle = afterSeconds(index_idle_seconds, () => this.#calls === 0 && !this.#learning && this.#drop());
  }

  async #drop(): Promise<void> {
    const index = this.#index;
    clearTimeout(this.#idle);
    this.#index = undefined;
    this.#learned = [];
    this.#wanted = [];
    this.#full = false;
    await index?.close();
  }
}
