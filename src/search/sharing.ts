/**
 * Decides when a walk goes to several workers. A new worker has to start, load the code and compile the
 * patterns, and a small tree is done sooner without it.
 */

/** A walk is large once its slices have taken this long, or this many folders are waiting. */
const LARGE = { ms: 60, folders: 64 };
/** The pool keeps idle workers a little longer than this. */
const WARM_MS = 50_000;

export class Sharing {
  #warmUntil = 0;

  /** `ms` is how long the walk's slices have taken so far. */
  isWorthIt(ms: number, waitingFolders: number): boolean {
    const now = performance.now();
    if (now > this.#warmUntil && ms < LARGE.ms && waitingFolders < LARGE.folders) return false;
    this.#warmUntil = now + WARM_MS;
    return true;
  }
}
