/**
 * The Microsoft Store puts python, pwsh and winget on the PATH as execution aliases. `stat` fails on one, and
 * `lstat` sees an empty file (denoland/deno#18598).
 */
import { basename, dirname, join } from "node:path";
import { entryAt } from "../base/presence.ts";
import { OS } from "./host.ts";
import { type Environment, findProgram, pathFolders } from "./programs.ts";

function aliasAt(path: string): string | undefined {
  if (!/\\Microsoft\\WindowsApps(\\|$)/i.test(dirname(path))) return undefined;
  const file = /\.exe$/i.test(path) ? path : `${path}.exe`;
  return entryAt(file)?.isFile ? file : undefined;
}

/** Like `findProgram`, for the names that a person or an agent gives, which may be aliases. */
export function findProgramOrAlias(name: string, env: Environment): string | undefined {
  if (OS !== "windows") return findProgram(name, env);
  for (
    const place of basename(name) === name ? pathFolders(env.PATH).map((each) => join(each, name)) : [name]
  ) {
    const found = findProgram(place, env) ?? aliasAt(place);
    if (found !== undefined) return found;
  }
}
