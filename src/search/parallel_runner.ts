import { grouped, visibleLine } from "../base/wording.ts";
import type { Call } from "../gate/call.ts";
import { PARALLEL_JOBS } from "../workers/pool.ts";

/** Leaves time to answer before a client gives up. */
const TIME_LIMIT_MS = 40_000;
const PROGRESS_MS = 1000;
const MAX_NAMED = 10;

export interface WorkQueue<T> {
  /** The next piece of work, if there is one now. Finishing one may bring up more. */
  next(): T | undefined;
  work(item: T, signal: AbortSignal): Promise<void>;
  status(): string;
  /** What is left when time runs out, and what to do about it. */
  unfinished?(): string;
}

export function someOf(paths: readonly string[]): string {
  const more = paths.length > MAX_NAMED ? ` and ${grouped(paths.length - MAX_NAMED)} more` : "";
  return paths.slice(0, MAX_NAMED).map(visibleLine).join(", ") + more;
}

/** Keeps the cores busy with one call's queue, within the time that the call has. */
export class ParallelRunner {
  readonly #deadline = performance.now() + TIME_LIMIT_MS;
  #reported = performance.now();

  constructor(readonly call: Call) {}

  /** If time runs out, the call's answer says that it is partial. The first failure stops the others. */
  async finish<T>(queue: WorkQueue<T>): Promise<void> {
    const stopping = new AbortController();
    const late = setTimeout(() => stopping.abort(), this.#deadline - performance.now());
    const signal = AbortSignal.any([this.call.signal, stopping.signal]);
    const running = new Set<Promise<void>>();
    try {
      while (true) {
        for (let item; running.size < PARALLEL_JOBS && (item = queue.next()) !== undefined;) {
          const job: Promise<void> = queue.work(item, signal).then(() => void running.delete(job));
          running.add(job);
        }
        if (running.size === 0) return;
        await Promise.race(running);
        this.#report(queue);
      }
    } catch (error) {
      const isLate = stopping.signal.aborted && !this.call.signal.aborted;
      stopping.abort();
      if (!isLate) throw error;
      const advice = queue.unfinished?.() ?? "ask for a smaller folder";
      this.call.note(`INCOMPLETE: stopped after ${TIME_LIMIT_MS / 1000} s; ${advice}`);
    } finally {
      clearTimeout(late);
      for (const job of running) job.catch(() => {});
    }
  }

  #report(queue: Pick<WorkQueue<unknown>, "status">): void {
    if (performance.now() < this.#reported + PROGRESS_MS) return;
    this.#reported = performance.now();
    this.call.progress(queue.status());
  }
}
