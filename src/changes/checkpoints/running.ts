/** A file for each command that is running, from which another server can record what it changed. */
import { orUndefined } from "../../base/failure.ts";
import type { ChangeHeader } from "../history.ts";
import { namesIn, placeOf } from "./places.ts";

/** A folder's checkpoint. `name` is that of its journal. */
export interface TreeName {
  readonly folder: string;
  readonly name: string;
}

export interface RunningCommand extends Omit<ChangeHeader, "id"> {
  /** The change of the delegated task that it belongs to. */
  readonly changeId: string | undefined;
  /** What history keeps for it starts with this. */
  readonly tokenPrefix: string;
  readonly startedAt: number;
  /** See `History.position`. */
  readonly position: number;
  readonly trees: readonly TreeName[];
}

export function runningCommands(history: string): Map<string, RunningCommand> {
  return new Map(
    namesIn(placeOf(history, "running")).flatMap((name) => {
      // One that is only half written is of a command that has not started.
      const command = orUndefined(() => JSON.parse(Deno.readTextFileSync(placeOf(history, "running", name))));
      return command ? [[name, command]] : [];
    }),
  );
}
