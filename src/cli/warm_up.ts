import { sha256 } from "../base/digest.ts";
import { releaseMemory } from "../base/memory.ts";
import { Gate } from "../gate/gate.ts";
import type { Runtime } from "../gate/runtime.ts";

/** Counted from when the transport has loaded. By then the client has its tool list. */
const WARM_UP_AFTER_MS = 100;

/** Once a new server has nothing to do, loads what its first call would wait for, and frees what starting took. */
export function warmUp(runtime: Runtime): Disposable {
  const timer = setInterval(() => {
    if (!runtime.service(Gate).isIdle) return;
    clearInterval(timer);
    runtime.workers.warmUp();
    sha256("");
    releaseMemory();
  }, WARM_UP_AFTER_MS);
  return { [Symbol.dispose]: () => clearInterval(timer) };
}
