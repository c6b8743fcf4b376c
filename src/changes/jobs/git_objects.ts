/** Applies a `GitObjects` action. Object files never change and are named by content, so it can be repeated. */
import { dirname, join } from "node:path";
import { objectFilesIn } from "../../git/folder_files.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import type { JobContext } from "../../workers/job.ts";
import type { GitObjects } from "../file_action.ts";
import type { ActionHandler } from "./attempt.ts";
import { assertStillReal, keptPath, linkOrCopy, removeEntry } from "./disk.ts";
import { removeAtOnce } from "./transfer.ts";

/** History keeps object files in one folder, each named by its path below `objects`. */
export const flatName = (name: string): string => name.replace("/", "+");

function restore({ path, restores }: GitObjects, context: JobContext): void {
  const ready = new Set<string>();
  const makeFolder = (folder: string) => {
    if (ready.has(folder)) return;
    assertStillReal(join(folder, "entry"), context);
    if (!lstatIfExists(folder)) Deno.mkdirSync(folder);
    ready.add(folder);
  };
  for (const folder of [path, join(path, "info"), join(path, "pack")]) makeFolder(folder);
  if (restores === undefined) return;
  const kept = keptPath(restores, context);
  const present = new Set(objectFilesIn(path).map(flatName));
  // Git takes a pack into use once its index is there, so that comes last.
  const lost = Array.from(Deno.readDirSync(kept), ({ name }) => name).filter((name) => !present.has(name))
    .sort((a, b) => Number(a.endsWith(".idx")) - Number(b.endsWith(".idx")));
  for (const name of lost) {
    const target = join(path, ...name.split("+"));
    makeFolder(dirname(target));
    linkOrCopy(join(kept, name), target);
  }
}

export const gitObjects: ActionHandler<GitObjects> = {
  prepare({ action, token }, context) {
    assertStillReal(join(action.path, "entry"), context);
    const kept = keptPath(token, context);
    Deno.mkdirSync(kept, { mode: 0o700 });
    for (const name of objectFilesIn(action.path)) {
      // On another volume, the copy that history already has saves a second one.
      const copy = action.restores && join(keptPath(action.restores, context), flatName(name));
      linkOrCopy(copy && lstatIfExists(copy) ? copy : join(action.path, name), join(kept, flatName(name)));
    }
    return { action, token, method: "direct" };
  },

  commit({ action, token }, context) {
    if (action.removes) removeAtOnce(action.path, token, context);
    else restore(action, context);
    return action;
  },

  /** Objects that nothing refers to do no harm, so a part that was restored stays. A removal is completed. */
  settle({ action, token, method }, context) {
    const isRemoving = action.removes && method !== undefined;
    if (isRemoving) removeAtOnce(action.path, token, context);
    else removeEntry(keptPath(token, context));
    return isRemoving ? action : undefined;
  },
};
