/** A longer delay would overflow, and the timer fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** `setTimeout` for a delay from the config, which may be any length. */
export function afterSeconds(seconds: number, work: () => void): ReturnType<typeof setTimeout> {
  return setTimeout(work, Math.min(seconds * 1000, LONGEST_TIMER_MS));
}

/** Holds up the whole thread, for work that nothing else may come between. */
export function sleepSync(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}
