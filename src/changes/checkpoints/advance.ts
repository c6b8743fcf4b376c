/** A scan that no call waits for, until it is `needed`. The signal ends a first scan. */
export class Advance {
  readonly #stop = new AbortController();
  readonly #needed = Promise.withResolvers<void>();
  readonly signal = this.#stop.signal;
  readonly needed = this.#needed.promise;
  isNeeded = false;

  /** `isSure` if a command is about to need it, which is worth the full effort. */
  constructor(readonly folder: string, readonly isSure = false) {}

  /** A call now waits, for the trees of these folders. */
  giveWay(folders: readonly string[]): void {
    if (!folders.includes(this.folder)) this.#stop.abort();
    this.isNeeded = true;
    this.#needed.resolve();
  }
}
