/** On Linux, confined commands have a folder of ours for /tmp, and a path that names it means the same to tools. */
import { join } from "node:path";
import { entryAt } from "../base/presence.ts";
import { isWithin } from "../platform/paths.ts";
import { realPath } from "../platform/real_path.ts";
import type { PathPolicy } from "../policy/paths.ts";

/** Where an absolute path under /tmp really lies, unless it is in an allowed folder or is another program's. */
export function inScratch(path: string, paths: PathPolicy, { evenIfTaken = false } = {}): string | undefined {
  const { scratch, os, roots, home, state } = paths.rules;
  const [, top, name = ""] = /^(\/tmp(\/[^/]+)?)(\/|$)/.exec(path) ?? [];
  if (top === undefined || scratch === undefined || os !== "linux" || paths.rootOf(path)) return undefined;
  if (name !== "") {
    if ([...roots, ...state, home].some((place) => isWithin(place, top, os))) return undefined;
    if (!evenIfTaken && entryAt(top) && !entryAt(join(scratch, name))) return undefined;
  }
  Deno.mkdirSync(scratch, { recursive: true, mode: 0o700 });
  return join(scratch, path.slice("/tmp".length));
}

/** The real path, where a link that a command made may lead to its /tmp. */
export function realThroughScratch(path: string, paths: PathPolicy): string {
  const real = realPath(path);
  const own = real === path ? undefined : inScratch(real, paths);
  return own === undefined ? real : realPath(own);
}
