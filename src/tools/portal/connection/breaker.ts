import { Failure } from "../../../base/failure.ts";

/** A circuit breaker: pauses requests to a failing portal. After a pause, a single failure starts another. */
export class Breaker {
  #failures = 0;
  #pausedUntil = 0;

  constructor(private readonly threshold: number, private readonly pauseMs: number) {}

  state(now = Date.now()): "closed" | "open" | "half-open" {
    if (this.#failures < this.threshold) return "closed";
    return now < this.#pausedUntil ? "open" : "half-open";
  }

  admit(now = Date.now()): void {
    if (this.state(now) !== "open") return;
    throw new Failure(
      "system",
      `The portal failed ${this.#failures} times in a row, so nothing was sent. ` +
        `Try again in ${Math.ceil((this.#pausedUntil - now) / 1000)} s.`,
    );
  }

  record(healthy: boolean, now = Date.now()): void {
    this.#failures = healthy ? 0 : this.#failures + 1;
    this.#pausedUntil = now + this.pauseMs;
  }
}
