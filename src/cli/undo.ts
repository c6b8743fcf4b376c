import type { Command } from "commander";
import { resolve } from "node:path";
import { Failure } from "../base/failure.ts";
import { parseMoment } from "../base/moments.ts";
import { Timeline } from "../changes/timeline.ts";
import type { Runtime } from "../gate/runtime.ts";
import { realPath } from "../platform/real_path.ts";
import { withRuntime } from "./options.ts";
import { callAtTerminal } from "./terminal.ts";

interface Options {
  readonly since?: string;
  readonly path?: string[];
  readonly dryRun?: boolean;
}

/** The person sees all of history, so a change that is out of reach must be an error, not be passed over. */
function reachableChange(runtime: Runtime, typed: string | undefined, paths: string[] | undefined): string {
  const timeline = new Timeline(runtime, undefined);
  const id = typed ?? timeline.latestUndoable(paths?.flatMap((path) => [path, realPath(path)]));
  const reason = new Timeline(runtime, runtime.paths).whyHidden(id);
  if (reason === undefined) return id;
  const advice = runtime.paths.rootOf(reason.path) === undefined ? " Or name its folder with --folder." : "";
  throw new Failure("refused", `${id} changed ${reason.path}, but ${reason.refusal}${advice}`);
}

function undo(runtime: Runtime, id: string | undefined, { since, path, dryRun }: Options): Promise<void> {
  const paths = path?.map((typed) => resolve(typed));
  // Fixed now, so that it does not move while the person reads the preview.
  const target = since === undefined
    ? { id: reachableChange(runtime, id, paths) }
    : { id, since: since.startsWith("chg_") ? since : new Date(parseMoment(since)).toISOString() };
  return callAtTerminal(runtime, "history_undo", { ...target, paths, dry_run: dryRun });
}

export function define(command: Command): void {
  command.description("undo a change, after showing what that does")
    .argument("[id]", "the change; by default the latest that is not undone")
    .option("--since <time>", "undo all changes from this time or change on, such as 10m or 2027-01-02T14:30")
    .option(
      "--path <path>",
      "undo only what was done to this file or folder; may be repeated",
      (path, earlier: string[] = []) => [...earlier, path],
    )
    .option("--dry-run", "only show what would be undone")
    .action((id: string | undefined, options: Options) =>
      withRuntime(command, (runtime) => undo(runtime, id, options))
    );
}
