import { sha256 } from "../base/digest.ts";
import { releaseMemory } from "../base/memory.ts";
import type { Runtime } from "../gate/runtime.ts";

/** By then the client has its tool list. */
const WARM_UP_AFTER_MS = 100;

/** Loads what the first call would wait for, while a new server has nothing to do. Disposing of it calls that off. */
export function warmUp(runtime: Runtime): Disposable {
  const timer = setTimeout(() => {
    runtime.workers.warmUp();
    sha256("");
    releaseMemory();
  }, WARM_UP_AFTER_MS);
  return { [Symbol.dispose]: () => clearTimeout(timer) };
}
