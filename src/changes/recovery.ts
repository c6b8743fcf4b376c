import { asFailure } from "../base/failure.ts";
import type { Runtime } from "../gate/runtime.ts";
import { namesIn, placeOf } from "./checkpoints/places.ts";
import { ChangeExecutor } from "./executor.ts";

/** Finishes, rolls back or records what a killed server left half-done. Call it at start; it never throws. */
export async function recoverInterruptedChanges(runtime: Runtime): Promise<void> {
  try {
    await runtime.service(ChangeExecutor).recover();
    if (namesIn(placeOf(runtime.settings.locations.history, "running")).length === 0) return;
    await (await import("./checkpoints/interrupted.ts")).recordInterruptedCommands(runtime);
  } catch (error) {
    runtime.log.write("WARNING", `Could not recover interrupted changes: ${asFailure(error).message}`);
  }
}
