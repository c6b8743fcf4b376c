/** While a command runs, file tools and other servers change files too, and record that themselves. */
import { dirname, join } from "node:path";
import { orUndefined } from "../../../base/failure.ts";
import type { JobContext } from "../../../workers/job.ts";
import { type FileAction, pathsIn } from "../../file_action.ts";
import { pathKey } from "../../jobs/disk.ts";
import { hasState } from "../../jobs/entry_state.ts";
import type { Difference, Tree } from "./tree.ts";

function filesOf(action: FileAction): string[] {
  if (action.op !== "refs") return pathsIn(action);
  return ["packed-refs", ...action.refs.map(([name]) => name)].map((name) =>
    join(dirname(action.path), name)
  );
}

/** The differences that `actions`, which are oldest first, do not account for. */
export function withoutRecorded(
  differences: readonly Difference[],
  { actions, tree }: { actions: readonly FileAction[]; tree: Tree },
  context: JobContext,
): readonly Difference[] {
  if (actions.length === 0) return differences;
  const latest = new Map(
    actions.flatMap((action) => filesOf(action).map((path) => [pathKey(path, context), action])),
  );
  return differences.filter(({ item, after }) => {
    const path = tree.pathOf(item.relative);
    const own = latest.get(pathKey(path, context));
    if (own?.op === "refs") return false;
    if (own && own.op !== "objects") {
      const isGone = own.op === "delete" || own.op === "rmdir" ||
        pathKey(own.path, context) !== pathKey(path, context);
      if (isGone) return after !== undefined;
      // What the action replaced is accounted for, too.
      if (after === undefined) return tree.find(item.relative) === undefined;
      return own.kind === "file" && own.after !== undefined &&
        !orUndefined(() => hasState(path, own.after, context));
    }
    for (let above = dirname(path); above.length >= tree.folder.length; above = dirname(above)) {
      const action = latest.get(pathKey(above, context));
      if (action?.op === "create" || action?.op === "delete" || action?.op === "move") {
        const arrived = action.op !== "delete" && pathKey(action.path, context) === pathKey(above, context);
        return arrived !== (after !== undefined);
      }
      if (above === dirname(above)) break;
    }
    return true;
  });
}
