import { join } from "node:path";
import { asFailure } from "../../base/failure.ts";
import type { Call } from "../../gate/call.ts";
import type { RepositoryLayout } from "../../git/layout.ts";
import { Git, type Inspection } from "./git.ts";

/** More than the cores, since each git also waits for the disk. */
const PARALLEL_RUNS = Math.min(navigator.hardwareConcurrency * 2, 16);

/** A repository with what git says of it, or why git could not say. */
export type Report = RepositoryLayout & ({ readonly status: Inspection } | { readonly error: string });

export interface Survey {
  /** By path. */
  readonly reports: ReadonlyMap<string, Report>;
  /** Folders at `depth` that are no repository. */
  readonly others: readonly string[];
}

/**
 * Inspects the repositories under `folders`, and their submodules. With no `depth`, those nested in them too:
 * git names the folders that it does not track, so the tracked ones need no walk.
 */
export async function survey(call: Call, folders: readonly string[], depth?: number): Promise<Survey> {
  const discover = async (folders: readonly string[], depth?: number) => {
    const found = await call.job("projects.discover", { folders, depth });
    found.notes.forEach((note) => call.note(note));
    return found;
  };
  const [git, { repositories, others }] = await Promise.all([Git.for(call), discover(folders, depth)]);
  const reports = new Map<string, Report>();
  for (let wave = repositories; wave.length > 0;) {
    const queue = new Map(wave.map((repository) => [repository.path, repository])).values();
    const inner: string[][] = [];
    await Promise.all(Array.from({ length: PARALLEL_RUNS }, async () => {
      for (const repository of queue) {
        const report = await reportOn(repository, git);
        call.signal.throwIfAborted();
        reports.set(repository.path, report);
        if ("status" in report) inner.push(foldersInside(report, depth === undefined, call));
        if (reports.size % 100 === 0) call.progress(`${reports.size} repositories checked`);
      }
    }));
    const next = inner.flat();
    wave = next.length === 0
      ? []
      : (await discover(next)).repositories.filter(({ path }) => !reports.has(path));
  }
  return { reports, others };
}

async function reportOn(repository: RepositoryLayout, git: Git): Promise<Report> {
  try {
    return { ...repository, status: await git.inspect(repository) };
  } catch (error) {
    return { ...repository, error: asFailure(error).message };
  }
}

function foldersInside(
  { path, status }: RepositoryLayout & { status: Inspection },
  nested: boolean,
  call: Call,
): string[] {
  const foreign = nested ? status.foreignFolders.filter((folder) => !call.paths.skips(folder, true)) : [];
  return [...status.submodules, ...foreign.map((folder) => join(path, folder))];
}
