import { join } from "node:path";
import { namePattern } from "../../files/walk/name_pattern.ts";
import { Walk } from "../../files/walk/walker.ts";
import { inspectRepository, type RepositoryLayout } from "../../git/layout.ts";
import { realPath } from "../../platform/real_path.ts";
import type { JobContext } from "../../workers/job.ts";

interface Discovery {
  readonly repositories: RepositoryLayout[];
  /** At the deepest level that was asked for, the folders that are no repository. */
  readonly others: string[];
  readonly notes: string[];
}

function repositoryAt(folder: string): RepositoryLayout | undefined {
  try {
    return inspectRepository(folder, Deno.lstatSync(join(folder, ".git")));
  } catch {
    // There is none, or the folder cannot be read, which the walk reports when it gets there.
    return undefined;
  }
}

/** The outermost repositories at or under `folders`. Git may have named the folders, so each is checked here. */
export function discover(
  { folders, depth }: { folders: readonly string[]; depth?: number },
  context: JobContext,
): Discovery {
  const found: Discovery = { repositories: [], others: [], notes: [] };
  for (const folder of folders) {
    if (context.paths.refusal(folder, "read", true) !== undefined || realPath(folder) !== folder) continue;
    const own = repositoryAt(folder);
    if (own) found.repositories.push(own);
    if (own && !own.isHollow) continue;
    const walk = new Walk(folder, context, { depth, skip: true });
    try {
      for (const entry of walk) {
        if (entry.kind !== "folder") continue;
        const repository = repositoryAt(entry.path);
        if (repository) {
          found.repositories.push(repository);
          if (!repository.isHollow) walk.prune();
        } else if (entry.depth === depth) found.others.push(entry.path);
      }
    } catch {
      context.checkpoint();
      found.notes.push(`Could not look for repositories in ${folder}.`);
    }
    found.notes.push(...walk.notes());
  }
  return found;
}

/** Files and folders whose name matches, or whose path does if the pattern has a slash. */
export function find(
  { folder, pattern, limit }: { folder: string; pattern: string; limit: number },
  context: JobContext,
): { paths: string[]; notes: string[] } {
  const matches = namePattern([pattern, `**/${pattern}`], true);
  const walk = new Walk(folder, context, { skip: true });
  const paths: string[] = [];
  for (const entry of walk) {
    if ((entry.name === pattern || matches(entry)) && paths.push(entry.path) === limit) break;
  }
  return { paths, notes: walk.notes() };
}
