import type { PathPolicy } from "./paths.ts";

/** Whether a path is hidden from commands, which, unlike file tools, may see bulk such as `.git`. */
export function isClosed(paths: PathPolicy, path: string, isFolder: boolean): boolean {
  return (paths.denial(path, isFolder)?.kind ?? "bulk") !== "bulk";
}
