/** Runs git on a repository whose config cannot be trusted to name programs. */
import { join } from "node:path";
import { Failure } from "../../base/failure.ts";
import type { Call } from "../../gate/call.ts";
import type { RepositoryLayout } from "../../git/layout.ts";
import { QUIET_GIT } from "../../git/repositories.ts";
import type { Environment } from "../../platform/programs.ts";
import { findHelper } from "../../processes/helper_program.ts";
import { parseStatus, type Status } from "./porcelain.ts";

/** For all of one call's runs together. */
const TIME_LIMIT_MS = 45_000;
const DECODER = new TextDecoder();

/** Git would enter a submodule under that one's own config, so each is asked about separately. */
const STATUS =
  "status --porcelain=v2 --branch -z --untracked-files=normal --ignored=matching --ignore-submodules=dirty"
    .split(" ");

export interface Inspection extends Status {
  readonly submodules: readonly string[];
  /** Filters that were not run, which can make an unchanged file look changed. */
  readonly disabledFilters: readonly string[];
  /** On a branch with no upstream to compare with, the commits that none of its remotes is known to have. */
  readonly unpublished: number;
}

export class Git {
  static async for(call: Call): Promise<Git> {
    const git = await findHelper("git", call.server);
    if (git === undefined) {
      throw new Failure("config", "git was not found on the PATH, outside the allowed folders.");
    }
    return new Git(
      git.program,
      { ...git.env, ...QUIET_GIT, LC_ALL: "C" },
      AbortSignal.any([call.signal, AbortSignal.timeout(TIME_LIMIT_MS)]),
    );
  }

  private constructor(
    private readonly program: string,
    private readonly env: Environment,
    private readonly signal: AbortSignal,
  ) {}

  async inspect(repository: RepositoryLayout): Promise<Inspection> {
    const { path, mayHaveFilters, mayHaveRemotes, mayHaveSubmodules } = repository;
    const disabledFilters = mayHaveFilters ? await this.#ownFilters(path) : [];
    const overrides = disabledFilters.flatMap((name) =>
      ["clean=", "smudge=", "process=", "required=false"].flatMap((key) => ["-c", `filter.${name}.${key}`])
    );
    const status = parseStatus(await this.#run(path, [...overrides, ...STATUS]));
    if (status.branch === "(unknown)") throw new Failure("system", "HEAD names a branch that is damaged");
    const index = mayHaveSubmodules ? await this.#run(path, ["ls-files", "--stage", "-z"]) : "";
    const submodules = index.split("\0").filter((entry) => entry.startsWith("160000 "))
      .map((entry) => join(path, entry.slice(entry.indexOf("\t") + 1)));
    const isUncompared = status.branch && status.commit && !status.distance;
    const unpublished = isUncompared && mayHaveRemotes ? await this.#unpublished(path) : 0;
    return { ...status, submodules: [...new Set(submodules)], disabledFilters, unpublished };
  }

  /** None in a repository that has nowhere to push to. */
  async #unpublished(path: string): Promise<number> {
    if (await this.#run(path, ["remote"]) === "") return 0;
    return Number(await this.#run(path, ["rev-list", "--count", "HEAD", "--not", "--remotes", "--"]));
  }

  /** The filters whose programs the repository has a say in. The person's own, such as Git LFS, stay on. */
  async #ownFilters(path: string): Promise<string[]> {
    const listing = await this.#run(path, ["config", "--list", "--show-scope", "--name-only", "-z"]);
    const names = new Set<string>();
    for (const [, scope, key = ""] of listing.matchAll(/([^\0]*)\0([^\0]*)\0/g)) {
      if (scope === "system" || scope === "global") continue;
      const name = key.startsWith("lfs.extension.") ? "lfs" : /^filter\.(.*)\.[^.]*$/s.exec(key)?.[1];
      if (name === undefined) continue;
      if (/[=\ufffd]/.test(name)) throw new Failure("refused", `its filter "${name}" cannot be switched off`);
      names.add(name);
    }
    return [...names];
  }

  /** Not `runToEnd`: a process group of its own costs a fork, which takes longer than most of these runs. */
  async #run(path: string, command: readonly string[]): Promise<string> {
    const { program, env, signal } = this;
    // Named outright, or git would take a broken repository for part of the one around it.
    const args = ["--no-pager", "--git-dir=.git", "--work-tree=.", ...command];
    const options = { args, env, clearEnv: true, cwd: path, stdin: "null", signal } as const;
    const run = signal.aborted ? undefined : await new Deno.Command(program, options).output();
    if (run === undefined || signal.aborted) {
      throw new Failure("limit", "there was no time left for it; give a narrower path");
    }
    // Git exits with 0 after some errors, such as a folder that it could not read.
    const complaints = DECODER.decode(run.stderr).split("\n");
    const fault = complaints.find((line) => /^(fatal|error):|Permission denied/.test(line));
    if (!run.success || fault) {
      throw new Failure("system", fault ?? (complaints[0] || `git exited with ${run.code}`));
    }
    return DECODER.decode(run.stdout);
  }
}
