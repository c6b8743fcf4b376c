/** Which folders get a checkpoint before a command, and how its result tells what it changed. */
import { accountOf } from "../changes/checkpoints/account.ts";
import type { Checkpoints, Scope } from "../changes/checkpoints/checkpoints.ts";
import type { Recording } from "../changes/checkpoints/recording.ts";
import type { Call } from "../gate/call.ts";
import { isWithin } from "../platform/paths.ts";
import { lstatIfExists } from "../platform/real_path.ts";
import type { ExaminedCommand } from "./check.ts";

export type { Recording };

export async function checkpointsOf({ server }: Call): Promise<Checkpoints> {
  return server.service((await import("../changes/checkpoints/checkpoints.ts")).Checkpoints);
}

/** Undefined for a command that cannot write. */
export function scopeOf(
  { needs, named, unconfined, verdict, folder }: ExaminedCommand,
  { paths }: Call,
): Scope | undefined {
  if (needs.mode === "inspect" && (unconfined === undefined || verdict.level !== "once")) return undefined;
  const isWritable = (path: string) =>
    paths.withoutHiding.refusal(path, "write", true) === undefined && lstatIfExists(path)?.isDirectory;
  if (unconfined === undefined && verdict.level !== "trusted") {
    return { projects: needs.writes.filter(isWritable) };
  }
  const projects = needs.projects.length > 0 ? needs.projects : [folder];
  // A linked worktree's refs and index lie in the repository that it was made from.
  const gitFolders = needs.gitFolders.filter((path) =>
    !projects.some((top) => isWithin(path, top, paths.rules.os))
  );
  return {
    projects: [...projects, ...gitFolders].filter(isWritable),
    named: named.filter(isWritable),
    writable: paths.rules.roots.filter(isWritable),
  };
}

/** The lines to add to a result, for what the command has changed since they were last asked for. */
export async function changesSoFar(
  recording: Recording | undefined,
  { needs, folder }: ExaminedCommand,
): Promise<string> {
  if (!recording) return "";
  const account = accountOf(await recording.report(), needs.projects[0] ?? folder);
  return (recording.guard?.account() ?? "") + account;
}
