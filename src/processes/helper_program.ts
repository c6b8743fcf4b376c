import { delimiter, join } from "node:path";
import type { Settings } from "../config/settings.ts";
import { type Environment, findProgram, pathFolders } from "../platform/programs.ts";
import { realIfVisible } from "../platform/real_path.ts";
import type { PathPolicy } from "../policy/paths.ts";
import { ChildEnvironment } from "./environment.ts";

/** The parts of the server that are needed to start a program. */
export interface ProgramHost {
  readonly settings: Settings;
  readonly paths: PathPolicy;
  service<T extends object>(kind: new (host: ProgramHost) => T): T;
}

const SYSTEM_FOLDER = /^(\/(usr\/)?s?bin\/|[a-z]:\\(Windows|Program Files)\\)/i;

/** Whether a tool could have put this program, or the link to it, in place. */
export function isReplaceable(paths: PathPolicy, program: string): boolean {
  return [program, realIfVisible(program)]
    .some((path) => !SYSTEM_FOLDER.test(path) && paths.rootOf(path) !== undefined);
}

/** Finds a program to run without approval or a sandbox. It skips the folders that tools can write to. */
export async function findHelper(
  name: string,
  host: ProgramHost,
): Promise<{ program: string; env: Environment } | undefined> {
  const usual = await host.service(ChildEnvironment).get();
  const safe = pathFolders(usual.PATH).filter((folder) => !isReplaceable(host.paths, join(folder, name)));
  const env = { ...usual, PATH: safe.join(delimiter) };
  const program = findProgram(name, env);
  return program === undefined ? undefined : { program, env };
}
