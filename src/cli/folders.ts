import { resolve } from "node:path";
import { Failure } from "../platform/failure.ts";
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
