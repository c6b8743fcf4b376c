import type { Command } from "commander";
import { Failure } from "../base/failure.ts";
import { parseMoment } from "../base/moments.ts";
import { Timeline } from "../changes/timeline.ts";
import { findUndoing } from "../changes/undo.ts";
import { withRuntime } from "./options.ts";
import { callAtTerminal } from "./terminal.ts";

export function define(command: Command): void {
  command.description("undo a change, after showing what that does")
    .argument("[id]", "the change; by default the latest that is not undone")
    .option("--since <time>", "undo all changes from this time on, such as 10m, 2h or 2027-01-02T14:30")
    .option("--dry-run", "only show what would be undone")
    .action((id: string | undefined, { since, dryRun }: { since?: string; dryRun?: boolean }) =>
      withRuntime(command, (runtime) => {
        const time = since === undefined ? undefined : parseMoment(since);
        // The person sees all of history, so a change that is out of reach must be an error, not be passed over.
        const { changeIds, records } = findUndoing(new Timeline(runtime, undefined), { id, since: time });
        // Fixed now, so that it does not move while the person reads the preview.
        const target = time === undefined ? { id: changeIds[0] } : { since: new Date(time).toISOString() };
        for (const { changeId, action: { path, kind } } of records) {
          const reason = runtime.paths.refusal(path, "write", kind === "folder");
          if (reason === undefined) {
            continue;
          }
          const advice = runtime.paths.rootOf(path) === undefined ? " Or name its folder with --folder." : "";
          throw new Failure("refused", `${changeId} changed ${path}, but ${reason}${advice}`);
        }
        return callAtTerminal(runtime, "history_undo", { ...target, dry_run: dryRun });
      })
    );
}
