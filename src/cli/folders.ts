import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Failure } from "../base/failure.ts";
import { expandPath } from "../config/expand.ts";
import type { Host } from "../platform/host.ts";
import { expandHome } from "../platform/paths.ts";
import { lstatIfExists, realPath } from "../platform/real_path.ts";

/** A folder as the person typed it, made absolute. */
export function existingFolder(typed: string, host: Host): string {
  const folder = resolve(expandHome(typed, host));
  // An empty word, as from an unset variable, must not mean the current folder.
  if (typed !== "" && lstatIfExists(realPath(folder))?.isDirectory) return folder;
  throw new Failure("input", `${typed === "" ? "An empty name" : folder} is not a folder.`);
}

/** The config expands variables, so it could take a name such as `a$HOME` for another folder. */
export function folderForConfig(typed: string, host: Host): string {
  const folder = existingFolder(typed, host);
  try {
    if (expandPath(folder, host) === folder) return folder;
  } catch {
    // An unset variable, which is refused for the same reason.
  }
  throw new Failure(
    "input",
    `The config would read part of ${folder} as a variable. Rename it, or allow it with --folder.`,
  );
}

/** A pattern for what was typed. A path that exists, or that has `.` or `..` in it, means just that place. */
export function patternForConfig(typed: string, host: Host): string {
  const literal = (path: string) => path.replace(/[*?[$%]/g, "[$&]");
  const path = resolve(expandHome(typed, host));
  const exists = existsSync(path);
  if (!/(^|[\\/])\.\.?([\\/]|$)/.test(typed)) return exists ? literal(typed) : typed;
  return exists ? literal(path) : resolve(literal(Deno.cwd()), expandHome(typed, host));
}
