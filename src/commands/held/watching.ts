/** Ties the guard to a command's recording, which already follows it from start to end. */
import type { Recording } from "../../changes/checkpoints/recording.ts";
import type { Call } from "../../gate/call.ts";
import type { ExaminedCommand } from "../check.ts";
import { startsJobs } from "../jobs_left.ts";
import { repositoryPlaces } from "../repository_places.ts";
import type { Watch } from "./guard.ts";

/** A service. The guard itself loads with the first command that can write. */
class Watches {
  readonly byCommand = new WeakMap<ExaminedCommand, Watch>();
}

/** Call it just before the command starts. If it throws, it has ended the recording. */
export async function guardAutorunFiles(
  command: ExaminedCommand,
  recording: Recording,
  call: Call,
): Promise<void> {
  if (command.unconfined !== undefined) return;
  const guard = call.server.service((await import("./guard.ts")).AutorunGuard);
  const watch = await guard.begin({
    principal: call.caller.principal,
    command: recording.origin.title,
    folders: command.needs.writes,
    outside: repositoryPlaces(command, call).written,
    pins: call.tool === "sh_spawn" || startsJobs(command),
    isAttended: () => recording.attended,
  }).catch(async (error) => {
    await recording.end();
    throw error;
  });
  call.server.service(Watches).byCommand.set(command, watch);
  recording.guard = {
    check: () => guard.check(),
    end: () => guard.end(watch),
    account: () => watch.takeAccount(),
  };
}

export function pinnedFor(command: ExaminedCommand, call: Call): string[] {
  return [...call.server.service(Watches).byCommand.get(command)?.pinned.keys() ?? []];
}
