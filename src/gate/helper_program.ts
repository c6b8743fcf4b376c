import { delimiter, join } from "node:path";
import { type Environment, findProgram, pathFolders } from "../platform/programs.ts";
import { ChildEnvironment } from "../sandbox/processes/environment.ts";
import { isReplaceable } from "./commands/programs.ts";
import type { Runtime } from "./runtime.ts";

/** Finds a program that we start unasked and unconfined, so never one in a folder that tools can change. */
export async function findHelper(
  name: string,
  runtime: Runtime,
): Promise<{ program: string; env: Environment } | undefined> {
  const usual = await runtime.service(ChildEnvironment).get();
  const safe = pathFolders(usual.PATH).filter((folder) => !isReplaceable(runtime.paths, join(folder, name)));
  const env = { ...usual, PATH: safe.join(delimiter) };
  const program = findProgram(name, env);
  return program === undefined ? undefined : { program, env };
}
