/** Asks git for the state of one repository. */
import { Failure } from "../../base/failure.ts";
import { disablingFilters, LIST_CONFIG, parseConfig, repositoryFilters } from "../../git/config.ts";
import type { Git } from "../../git/git.ts";
import type { RepositoryLayout } from "../../git/layout.ts";
import { submodulesIn } from "../../git/submodules.ts";
import { parseStatus, type Status } from "./porcelain.ts";

/** For all the repositories of one call together. */
export const TIME_LIMIT_MS = 45_000;

/** Submodules are inspected separately, because git would run in them with their own, unchecked config. */
const STATUS =
  "status --porcelain=v2 --branch -z --untracked-files=normal --ignored=matching --ignore-submodules=dirty"
    .split(" ");

export interface Inspection extends Status {
  readonly submodules: readonly string[];
  /** Filters that were not run, which can make an unchanged file look changed. */
  readonly disabledFilters: readonly string[];
  /** For a branch with no upstream, the number of its commits that are on no remote. */
  readonly unpublished: number;
}

export async function inspect(
  { path, mayHaveFilters, mayHaveRemotes, mayHaveSubmodules }: RepositoryLayout,
  git: Git,
  signal: AbortSignal,
): Promise<Inspection> {
  const run = async (command: readonly string[], config?: string[]): Promise<string> => {
    const options = { config, signal, timeoutMs: TIME_LIMIT_MS, sharesGroup: true };
    const { code, stdout, stderr } = await git.run(path, command, options);
    // Git exits with 0 after some errors, such as a folder that it could not read.
    const lines = stderr.split("\n");
    const error = lines.find((line) => /^(fatal|error):|Permission denied/.test(line));
    if (code !== 0 || error) throw new Failure("system", error ?? (lines[0] || `git exited with ${code}`));
    return stdout.toString();
  };
  const disabledFilters = mayHaveFilters ? repositoryFilters(parseConfig(await run(LIST_CONFIG))) : [];
  const status = parseStatus(await run(STATUS, disablingFilters(disabledFilters)));
  if (status.branch === "(unknown)") throw new Failure("system", "HEAD names a branch that is damaged");
  const submodules = mayHaveSubmodules ? submodulesIn(await run(["ls-files", "--stage", "-z"]), path) : [];
  const lacksUpstream = status.branch && status.commit && !status.distance;
  const unpublished = lacksUpstream && mayHaveRemotes && await run(["remote"]) !== ""
    ? Number(await run(["rev-list", "--count", "HEAD", "--not", "--remotes", "--"]))
    : 0;
  return { ...status, submodules, disabledFilters, unpublished };
}
