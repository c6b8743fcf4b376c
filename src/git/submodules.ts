import { join } from "node:path";

/** The submodules' paths in the output of `git ls-files --stage -z`. A conflicted one is listed once. */
export function submodulesIn(index: string, top: string): string[] {
  const entries = index.split("\0").filter((entry) => entry.startsWith("160000 "));
  return [...new Set(entries.map((entry) => join(top, entry.slice(entry.indexOf("\t") + 1))))];
}
