import vm from "node:vm";

/** Ending a worker does not stop a runaway regular expression or WebAssembly, but a `node:vm` timeout does. */
export class TimeLimit {
  readonly #scope = vm.createContext({});
  readonly #script = new vm.Script("work()");

  /** Throws what `tooLate` makes if `work` takes longer. */
  run<T>(milliseconds: number, work: () => T, tooLate: () => Error): T {
    this.#scope.work = work;
    try {
      return this.#script.runInContext(this.#scope, { timeout: Math.ceil(milliseconds) });
    } catch (error) {
      throw (error as { code?: string }).code === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? tooLate() : error;
    } finally {
      this.#scope.work = undefined;
    }
  }
}
