import vm from "node:vm";
import { Failure } from "../../base/failure.ts";

/** What a pattern may take over one file: enough for a reasonable one on a busy machine. */
const PATTERN_MS = 1000;
const PATTERN_MS_PER_CHARACTER = 0.0005;

/** Ending a worker does not stop a runaway regular expression, but a `node:vm` timeout does. */
export class TimeLimit {
  readonly #scope = vm.createContext({});
  readonly #script = new vm.Script("work()");

  /** `work` matches a pattern against so many `characters`. `file` names the one that it is at. */
  run<T>(characters: number, file: () => string, work: () => T): T {
    this.#scope.work = work;
    try {
      const timeout = Math.ceil(PATTERN_MS + characters * PATTERN_MS_PER_CHARACTER);
      return this.#script.runInContext(this.#scope, { timeout });
    } catch (error) {
      if ((error as { code?: string }).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      throw new Failure(
        "limit",
        `The pattern took too long on ${file()} and was stopped. Nested repeats such as (a+)+, or .* ` +
          "on very long lines, do that. Simplify the pattern, or exclude the file.",
      );
    } finally {
      this.#scope.work = undefined;
    }
  }
}
