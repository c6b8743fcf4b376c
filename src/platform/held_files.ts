import { errorCode } from "../base/failure.ts";
import { sleepSync } from "../base/timers.ts";
import type { Os } from "./host.ts";

const PAUSES_MS = [1, 2, 5, 10, 20, 50, 100, 200, 400, 800];

/**
 * Windows cannot rename or replace a file while a virus scanner, an indexer or another reader has it open,
 * which seldom lasts. This repeats `work` until it is let go. It blocks, so it is for workers.
 */
export function whenNotHeld<T>(os: Os, work: () => T): T {
  for (const pause of os === "windows" ? PAUSES_MS : []) {
    try {
      return work();
    } catch (error) {
      if (!["EACCES", "EPERM", "EBUSY"].includes(errorCode(error) ?? "")) throw error;
      sleepSync(pause);
    }
  }
  return work();
}
