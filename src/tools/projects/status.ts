import { asFailure, Failure } from "../../base/failure.ts";
import type { Call } from "../../gate/call.ts";
import { Git } from "../../git/git.ts";
import type { RepositoryLayout } from "../../git/layout.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import { inspect, type Inspection, TIME_LIMIT_MS } from "./inspect.ts";

/** More than the cores, since each git also waits for the disk. */
const PARALLEL_RUNS = Math.min(navigator.hardwareConcurrency * 2, 16);

/** A repository with its status, or with git's error. */
export type Report = RepositoryLayout & ({ readonly status: Inspection } | { readonly error: string });

export interface Scan {
  /** By path. */
  readonly reports: ReadonlyMap<string, Report>;
  /** Folders at `depth` that are not repositories. */
  readonly others: readonly string[];
}

/**
 * Inspects the repositories under `folders`, and their submodules. With no `depth`, nested repositories too.
 * Those can only be in untracked or ignored folders, which git lists, so tracked folders are not walked.
 */
export async function scan(call: Call, folders: readonly CheckedPath[], depth?: number): Promise<Scan> {
  const deadline = AbortSignal.any([call.signal, AbortSignal.timeout(TIME_LIMIT_MS)]);
  const [git, { repositories, others, notes }] = await Promise.all([
    Git.find(call.server),
    call.job("projects.discover", { folders, depth }),
  ]);
  if (!git) throw new Failure("config", "git was not found on the PATH, outside the allowed folders.");
  const reports = new Map<string, Report>();
  for (let level = repositories; level.length > 0;) {
    const queue = new Map(level.map((repository) => [repository.path, repository])).values();
    const parents: { repository: CheckedPath; subfolders: string[] }[] = [];
    await Promise.all(Array.from({ length: PARALLEL_RUNS }, async () => {
      for (const repository of queue) {
        const report = await reportOn(repository, git, deadline);
        call.signal.throwIfAborted();
        reports.set(repository.path, report);
        const subfolders = "status" in report ? foldersInside(report.status, depth === undefined, call) : [];
        if (subfolders.length > 0) parents.push({ repository: repository.path, subfolders });
        if (reports.size % 100 === 0) call.progress(`${reports.size} repositories checked`);
      }
    }));
    if (parents.length === 0) break;
    const nested = await call.job("projects.discoverNested", parents);
    notes.push(...nested.notes);
    level = nested.repositories.filter(({ path }) => !reports.has(path));
  }
  notes.forEach((note) => call.note(note));
  return { reports, others };
}

async function reportOn(repository: RepositoryLayout, git: Git, deadline: AbortSignal): Promise<Report> {
  try {
    return { ...repository, status: await inspect(repository, git, deadline) };
  } catch (error) {
    const late = "there was no time left for it; give a narrower path";
    return { ...repository, error: deadline.aborted ? late : asFailure(error).message };
  }
}

function foldersInside({ submodules, untrackedFolders }: Inspection, nested: boolean, call: Call): string[] {
  return [...submodules, ...nested ? untrackedFolders.filter((name) => !call.paths.skips(name, true)) : []];
}
