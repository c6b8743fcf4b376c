/**
 * Tells workers which entries the system has not reported as changed. Each watch gets a ticket, which goes into
 * the record that is made once the watch is in place. Tickets are never reused, as the numbers of watches are.
 */
import type { FileWatches, Watched } from "../../platform/file_watches.ts";

export const NO_TICKET = 0;
export const UNWATCHABLE = -1;
/** A ticket is forgotten once this many more have been given out. Its entry is then compared. */
const REMEMBERED = 1 << 20;

export type WatchState = "quiet" | "fired" | "unwatched";

/** `board` holds each quiet ticket, and the negative of each one that has fired. */
export function stateOf(ticket: number, board: Int32Array | undefined): WatchState {
  const posted = ticket > 0 ? board?.[ticket % REMEMBERED] : undefined;
  return posted === ticket ? "quiet" : posted === -ticket ? "fired" : "unwatched";
}

export class Tickets {
  readonly board = new Int32Array(new SharedArrayBuffer(REMEMBERED * Int32Array.BYTES_PER_ELEMENT));
  /** By the number of the watch. Hard links share one. */
  readonly #quiet = new Map<number, number>();
  #last = 0;

  constructor(private readonly watches: FileWatches) {}

  /** See `FileWatches.add`. */
  issue(entries: readonly Watched[], isOurs: (folder: string) => boolean): number[] {
    this.update();
    return this.watches.add(entries, isOurs).map((watch) => {
      if (watch === undefined) return UNWATCHABLE;
      return this.#post(this.#quiet.getOrInsertComputed(watch, () => ++this.#last), 1);
    });
  }

  /** Puts every change made before now on the board. */
  update(): void {
    const fired = this.watches.fired();
    for (const watch of fired === "unknown" ? this.#quiet.keys() : fired) {
      const ticket = this.#quiet.get(watch);
      if (ticket !== undefined) this.#post(ticket, fired === "unknown" ? 0 : -1);
      this.#quiet.delete(watch);
    }
  }

  close(): Promise<void> {
    return this.watches.close();
  }

  #post(ticket: number, sign: number): number {
    Atomics.store(this.board, ticket % REMEMBERED, sign * ticket);
    return ticket;
  }
}
