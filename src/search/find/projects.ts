import { join, resolve } from "node:path";
import { entryAt } from "../../base/presence.ts";
import { namePattern } from "../../files/walk/name_pattern.ts";
import { Walk } from "../../files/walk/walker.ts";
import { inspectRepository, type RepositoryLayout } from "../../git/layout.ts";
import { realPath } from "../../platform/real_path.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import type { JobContext } from "../../workers/job.ts";

interface Discovery {
  readonly repositories: RepositoryLayout[];
  /** The folders at `depth` that are not repositories. */
  readonly others: string[];
  readonly notes: string[];
}

function repositoryAt(folder: string): RepositoryLayout | undefined {
  // A folder that cannot be read is reported by the walk, when it gets there.
  const dotGit = entryAt(join(folder, ".git"));
  return dotGit && inspectRepository(folder as CheckedPath, dotGit);
}

/** The outermost repositories at or under `folders`. */
export function discover(
  { folders, depth }: { folders: readonly CheckedPath[]; depth?: number },
  context: JobContext,
): Discovery {
  const found: Discovery = { repositories: [], others: [], notes: [] };
  for (const folder of folders) {
    const own = repositoryAt(folder);
    if (own) found.repositories.push(own);
    if (own && !own.lacksHead) continue;
    const walk = new Walk(folder, context, { depth, skip: true });
    try {
      for (const entry of walk) {
        if (entry.kind !== "folder") continue;
        const repository = repositoryAt(entry.path);
        if (repository) {
          found.repositories.push(repository);
          if (!repository.lacksHead) walk.prune();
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

/** Like `discover`, for the subfolders that git listed in each repository. It skips links and denied folders. */
export function discoverNested(
  parents: readonly { repository: CheckedPath; subfolders: readonly string[] }[],
  context: JobContext,
): Discovery {
  const isAllowed = (folder: string): folder is CheckedPath =>
    context.paths.refusal(folder, "read", true) === undefined && realPath(folder) === folder;
  const folders = parents.flatMap((each) => each.subfolders.map((name) => resolve(each.repository, name)));
  return discover({ folders: folders.filter(isAllowed) }, context);
}

/** Files and folders whose name matches, or whose path does if the pattern has a slash. */
export function find(
  { folder, pattern, limit }: { folder: CheckedPath; pattern: string; limit: number },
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
