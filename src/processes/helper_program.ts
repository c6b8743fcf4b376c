import type { Settings } from "../config/settings.ts";
import { type Environment, findProgram, trustedPath } from "../platform/programs.ts";
import type { PathPolicy } from "../policy/paths.ts";
import { ChildEnvironment } from "./environment.ts";

/** The parts of the server that are needed to start a program. */
export interface ProgramHost {
  readonly settings: Settings;
  readonly paths: PathPolicy;
  service<T extends object>(kind: new (host: ProgramHost) => T): T;
}

/** Finds a program to run without approval or a sandbox. It skips the folders that tools can write to. */
export async function findHelper(
  name: string,
  host: ProgramHost,
): Promise<{ program: string; env: Environment } | undefined> {
  const usual = await host.service(ChildEnvironment).get();
  const env = { ...usual, PATH: trustedPath(name, usual.PATH, host.paths) };
  const program = findProgram(name, env);
  return program === undefined ? undefined : { program, env };
}
