const WINDOW_MS = 60_000;

/** Sliding one-minute windows, one for each bucket name. */
export class RateLimiter {
  readonly #times = new Map<string, number[]>();

  /** Counts one use and returns 0, or returns the seconds until there is room. A limit of 0 means none. */
  take(bucket: string, limit: number, now = Date.now()): number {
    if (limit === 0) return 0;
    const times = this.#times.get(bucket) ?? [];
    this.#times.set(bucket, times);
    while (times[0] !== undefined && times[0] <= now - WINDOW_MS) times.shift();
    if (times.length >= limit) return Math.ceil(((times[0] ?? now) + WINDOW_MS - now) / 1000);
    times.push(now);
    return 0;
  }
}
