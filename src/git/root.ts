/** Finds a repository's root without running git, so workers can use it too. */
import { dirname, join } from "node:path";
import { entryAt } from "../base/presence.ts";
import type { PathPolicy } from "../policy/paths.ts";

/** Whether `folder` has a `.git` entry of any kind. False if the folder cannot be read. */
export function isRepositoryRoot(folder: string): boolean {
  return entryAt(join(folder, ".git")) !== undefined;
}

/**
 * The nearest repository root at or above `folder`. With `paths`, the search stays inside the allowed folders.
 * Share one `cache` between the calls for a batch of paths.
 */
export function repositoryRoot(
  folder: string,
  paths?: PathPolicy,
  cache = new Map<string, string | undefined>(),
): string | undefined {
  if (paths && paths.rootOf(folder) === undefined) return undefined;
  if (!cache.has(folder)) {
    const above = () =>
      dirname(folder) === folder ? undefined : repositoryRoot(dirname(folder), paths, cache);
    cache.set(folder, isRepositoryRoot(folder) ? folder : above());
  }
  return cache.get(folder);
}
