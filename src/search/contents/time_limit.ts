import { Failure } from "../../base/failure.ts";
import { TimeLimit as Timer } from "../../base/time_limit.ts";

/** What a pattern may take over one file: enough for a reasonable one on a busy machine. */
const PATTERN_MS = 1000;
const PATTERN_MS_PER_CHARACTER = 0.0005;

export class TimeLimit {
  readonly #timer = new Timer();

  /** `work` matches a pattern against so many `characters`. `file` names the one that it is at. */
  run<T>(characters: number, file: () => string, work: () => T): T {
    return this.#timer.run(PATTERN_MS + characters * PATTERN_MS_PER_CHARACTER, work, () =>
      new Failure(
        "limit",
        `The pattern took too long on ${file()} and was stopped. Nested repeats such as (a+)+, or .* ` +
          "on very long lines, do that. Simplify the pattern, or exclude the file.",
      ));
  }
}
