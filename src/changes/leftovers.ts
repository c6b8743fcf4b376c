/**
 * What could not be removed, such as a folder that Docker left to root. It has a scratch name and is no longer
 * needed, so it must hold up nothing. A note in `history/leftovers` has its path, for `doctor`.
 */
import { join } from "node:path";
import { sha256 } from "../base/digest.ts";
import { orUndefined } from "../base/failure.ts";
import { isPresent } from "../base/presence.ts";
import { namesIn } from "./checkpoints/places.ts";

export function noteLeftover(path: string, history: string): void {
  Deno.mkdirSync(join(history, "leftovers"), { recursive: true, mode: 0o700 });
  Deno.writeTextFileSync(join(history, "leftovers", sha256(path).slice(0, 24)), path, { mode: 0o600 });
}

/** Those that are still there. */
export function leftoversOf(history: string): string[] {
  const folder = join(history, "leftovers");
  return namesIn(folder).flatMap((name) => orUndefined(() => Deno.readTextFileSync(join(folder, name))) ?? [])
    .filter((path) => isPresent(path)).sort();
}

export const describeLeftover = (path: string): string =>
  `${path} is no longer needed, but holds something that you may not remove, such as another user's folder.`;
