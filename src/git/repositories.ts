/** What must be known of a repository before git runs in it unasked. */
import { join, resolve } from "node:path";
import { Failure } from "../base/failure.ts";
import { expandHome } from "../platform/paths.ts";
import { type Environment, findProgram } from "../platform/programs.ts";
import { lstatIfExists, realIfVisible } from "../platform/real_path.ts";
import { isClosed } from "../policy/closed.ts";
import type { PathPolicy } from "../policy/paths.ts";
import { Redactor } from "../policy/redactor.ts";
import { runToEnd } from "../processes/child.ts";
import { ChildEnvironment } from "../processes/environment.ts";
import { isReplaceable, type ProgramHost } from "../processes/helper_program.ts";

/** Switches off what a repository's config could make even `git status` start, and is harmless to lose. */
export const QUIET_GIT: Environment = {
  GIT_CONFIG_PARAMETERS: ["core.fsmonitor=", "core.hooksPath=/dev/null", "diff.submodule=short"]
    .concat("log.showSignature=false", "submodule.recurse=false").map((setting) => `'${setting}'`).join(" "),
  GIT_OPTIONAL_LOCKS: "0",
  GIT_ALLOW_PROTOCOL: "none",
};
/** The keys that name a program and cannot be switched off without changing git's answer. */
const PROGRAM_KEY =
  /^(diff\.external|diff\..+\.(command|textconv)|filter\..+\.(clean|smudge|process)|merge\..+\.driver|gpg\.(.+\.)?program|core\.alternaterefscommand|trailer\..+\.(cmd|command))\n|^alias\..+\n!/;
const GIT_TIMEOUT_MS = 10_000;
const MAX_LISTING_BYTES = 256 * 1024 * 1024;
const MAX_SUBMODULE_DEPTH = 8;

export interface Repository {
  readonly top: string;
  /** Where it and its submodules keep their data. */
  readonly gitFolders: readonly string[];
  /** Keys in its own config, or a submodule's, that name a program. */
  readonly programs: readonly string[];
  /** The denied files in its index or its last commit. */
  readonly tracked: readonly string[];
  /** The person's own git settings, without which git would answer differently. */
  readonly settings: readonly string[];
  /** The ignore rules that apply besides those in the repository. */
  readonly ignoreFile: string;
}

interface Index {
  readonly tracked: string[];
  readonly submodules: string[];
}

/** A service. Its methods throw a Failure when git's answer is not clear. */
export class Repositories {
  readonly #indexes = new Map<string, { stamp: string; paths: PathPolicy; index: Index }>();
  readonly #histories = new Map<string, { tips: string[]; paths: PathPolicy; denied: string[] }>();

  constructor(private readonly server: ProgramHost) {}

  /** Undefined if `folder` is in none. */
  async around(folder: string, depth = 0): Promise<Repository | undefined> {
    const [place, config = ""] = await Promise.all([
      this.#git(folder, ["rev-parse", "--is-inside-work-tree", "--show-cdup", "--absolute-git-dir"]),
      this.#git(folder, ["config", "--list", "-z", "--show-scope", "--show-origin"]),
    ]);
    if (place === undefined) return undefined;
    const [inWorkTree, up = "", gitFolder = ""] = place.split("\n");
    if (inWorkTree !== "true" || config === "" || depth > MAX_SUBMODULE_DEPTH) {
      throw new Failure("system", `${folder} is not in an ordinary work tree`);
    }
    const top = resolve(folder, up);
    const { programs, settings, ignoreFile } = this.#read(config, top);
    const { tracked, submodules } = await this.#index(top, gitFolder);
    const inner = await Promise.all(
      submodules.filter((path) => lstatIfExists(join(path, ".git"))).map((path) =>
        this.around(path, depth + 1)
      ),
    );
    return {
      top,
      settings,
      ignoreFile,
      gitFolders: [gitFolder, ...inner.flatMap((each) => each?.gitFolders ?? [])],
      programs: [...programs, ...inner.flatMap((each) => each?.programs ?? [])],
      tracked: [...tracked, ...inner.flatMap((each) => each?.tracked ?? [])],
    };
  }

  /** The denied files that any commit or stash has held. Only commits that are new are read again. */
  async everTracked(top: string): Promise<readonly string[]> {
    const { paths } = this.server;
    const cached = this.#histories.get(top);
    const earlier = cached?.paths === paths ? cached : { tips: [], denied: [] };
    const tips = (await this.#answer(top, ["rev-list", "--no-walk", "--all", "--reflog"])).split("\n");
    if (tips.join() === earlier.tips.join()) return earlier.denied;
    const added = await this.#answer(top, [
      ...[
        "log",
        "--all",
        "--reflog",
        "--root",
        "--format=",
        "--name-only",
        "-z",
        "--no-renames",
        "--no-relative",
      ],
      ...["--diff-filter=A", "--ignore-missing", "--not", ...earlier.tips.filter(Boolean).slice(0, 500)],
    ]);
    const denied = [...new Set([...earlier.denied, ...this.#denied(top, added.split("\0"))])];
    this.#histories.set(top, { tips, paths, denied });
    return denied;
  }

  #read(config: string, top: string): Pick<Repository, "programs" | "settings" | "ignoreFile"> {
    const { host } = this.server.settings;
    const own = join(host.env("XDG_CONFIG_HOME") || join(host.home, ".config"), "git");
    const settings = new Set([join(own, "ignore"), join(own, "attributes")]);
    const programs: string[] = [];
    let ignoreFile = join(own, "ignore");
    for (const [, scope, origin = "", entry = ""] of config.matchAll(/([^\0]*)\0([^\0]*)\0([^\0]*)\0/g)) {
      const [key = "", value = ""] = entry.split("\n");
      const isPersons = scope === "global" || scope === "system";
      if (key === "core.excludesfile") {
        const path = realIfVisible(resolve(top, expandHome(value, host)));
        if (isPersons || this.server.paths.rootOf(path)) ignoreFile = path;
      }
      if (isPersons) {
        settings.add(origin.replace(/^file:/, ""));
        if (/^core\.(excludes|attributes)file$/.test(key)) settings.add(expandHome(value, host));
      } else if (PROGRAM_KEY.test(entry)) programs.push(key);
    }
    return { programs, settings: [...settings], ignoreFile };
  }

  async #index(top: string, gitFolder: string): Promise<Index> {
    const { paths } = this.server;
    const stamp = ["index", "logs/HEAD"].map((name) => lstatIfExists(join(gitFolder, name)))
      .map((info) => `${info?.ino} ${info?.size} ${info?.mtime?.getTime()}`).join();
    const cached = this.#indexes.get(top);
    if (cached?.stamp === stamp && cached.paths === paths) return cached.index;
    const [staged, committed = ""] = await Promise.all([
      this.#answer(top, ["ls-files", "-z", "--stage"]),
      this.#git(top, ["ls-tree", "-r", "-z", "--name-only", "HEAD"]),
    ]);
    const entries = staged.split("\0");
    const nameOf = (entry: string) => entry.slice(entry.indexOf("\t") + 1);
    const index = {
      tracked: this.#denied(top, [...entries.map(nameOf), ...committed.split("\0")]),
      submodules: entries.filter((entry) => entry.startsWith("160000")).map((entry) =>
        join(top, nameOf(entry))
      ),
    };
    this.#indexes.set(top, { stamp, paths, index });
    return index;
  }

  #denied(top: string, names: readonly string[]): string[] {
    return [...new Set(names)].filter(Boolean).map((name) => join(top, name))
      .filter((path) => isClosed(this.server.paths, path, false));
  }

  async #answer(cwd: string, args: readonly string[]): Promise<string> {
    const answer = await this.#git(cwd, args);
    if (answer === undefined) throw new Failure("system", `git ${args[0]} failed in ${cwd}`);
    return answer;
  }

  /** Undefined if git is missing or reports an error. */
  async #git(cwd: string, args: readonly string[]): Promise<string | undefined> {
    const env = { ...await this.server.service(ChildEnvironment).get(), ...QUIET_GIT };
    const program = findProgram("git", env);
    if (program === undefined) return undefined;
    if (isReplaceable(this.server.paths, program)) {
      throw new Failure("refused", `${program} is not the system's git`);
    }
    const limits = { timeoutMs: GIT_TIMEOUT_MS, maxBytes: MAX_LISTING_BYTES };
    const { code, stopped, stdout } = await runToEnd({ program, args, env, cwd }, limits);
    if (stopped || stdout.bytes > MAX_LISTING_BYTES) {
      throw new Failure("limit", `${cwd} is too large to check`);
    }
    return code === 0 ? stdout.text(new Redactor(undefined)) : undefined;
  }
}
