/** Inspects a repository, to decide whether a git command may run in it without approval. */
import { join, relative, resolve, sep } from "node:path";
import { Failure } from "../base/failure.ts";
import { personalGitFolder } from "../platform/git_folder.ts";
import { expandHome } from "../platform/paths.ts";
import { findProgram, isReplaceable } from "../platform/programs.ts";
import { lstatIfExists, realIfVisible } from "../platform/real_path.ts";
import { isClosed } from "../policy/closed.ts";
import type { PathPolicy } from "../policy/paths.ts";
import { ChildEnvironment } from "../processes/environment.ts";
import type { ProgramHost } from "../processes/helper_program.ts";
import { LIST_CONFIG, parseConfig } from "./config.ts";
import { Git } from "./git.ts";
import { holdsNoCredential, isHarmlessOnDisk, mayBeHarmless } from "./harmless.ts";
import { submodulesIn } from "./submodules.ts";
import { isRepositoryRoot } from "./root.ts";

const MAX_SUBMODULE_DEPTH = 8;
/** The files of the last commit that the index lacks. */
const REMOVED_FROM_INDEX = "diff-index --cached -z --name-only --no-renames --diff-filter=D HEAD --".split(
  " ",
);

export interface Repository {
  readonly top: string;
  /** Where it and its submodules keep their data. */
  readonly gitFolders: readonly string[];
  /** Keys in its own config, or a submodule's, that name a program. */
  readonly programs: readonly string[];
  /** The denied files in its index or its last commit. */
  readonly tracked: readonly string[];
  /** Those of them that hold no credential, in the work tree, the index or the last commit. */
  readonly harmless: readonly string[];
  /** The value in force of each key. */
  readonly config: ReadonlyMap<string, string>;
  /** The person's own git config, ignore and attributes files, which git must be able to read. */
  readonly settings: readonly string[];
  /** The ignore rules that apply besides those in the repository. */
  readonly ignoreFile: string;
}

interface Index {
  readonly tracked: string[];
  readonly harmless: string[];
  readonly submodules: string[];
}

/** A service. Its methods throw a Failure when the repository cannot be inspected. */
export class Repositories {
  readonly #indexes = new Map<string, { stamp: string; paths: PathPolicy; index: Index }>();
  readonly #histories = new Map<
    string,
    { tips: string[]; paths: PathPolicy; all: string[]; denied: string[] }
  >();

  constructor(private readonly server: ProgramHost) {}

  /** The repository that contains `folder`, if any. */
  async around(folder: string, depth = 0): Promise<Repository | undefined> {
    const [place, config = ""] = await Promise.all([
      this.#git(folder, ["rev-parse", "--is-inside-work-tree", "--show-cdup", "--absolute-git-dir"]),
      this.#git(folder, LIST_CONFIG),
    ]);
    if (place === undefined) return undefined;
    const [inWorkTree, up = "", gitFolder = ""] = place.split("\n");
    if (inWorkTree !== "true" || config === "" || depth > MAX_SUBMODULE_DEPTH) {
      throw new Failure("system", `${folder} is not in an ordinary work tree`);
    }
    const top = resolve(folder, up);
    const { programs, settings, ignoreFile } = this.#readConfig(config, top);
    const { tracked, harmless, submodules } = await this.#index(top, gitFolder);
    const isStillHarmless = (path: string) => !lstatIfExists(path) || isHarmlessOnDisk(path);
    const checkedOut = submodules.filter(isRepositoryRoot);
    const inner = await Promise.all(checkedOut.map((path) => this.around(path, depth + 1)));
    return {
      top,
      settings,
      ignoreFile,
      gitFolders: [gitFolder, ...inner.flatMap((each) => each?.gitFolders ?? [])],
      programs: [...programs, ...inner.flatMap((each) => each?.programs ?? [])],
      config: new Map(parseConfig(config).map(({ key, value }) => [key, value])),
      harmless: [...harmless.filter(isStillHarmless), ...inner.flatMap((each) => each?.harmless ?? [])],
      tracked: [...tracked, ...inner.flatMap((each) => each?.tracked ?? [])],
    };
  }

  /** The denied files that any commit or stash has held, unless they were always harmless. Only commits that are new are read again. */
  async everTracked(top: string): Promise<readonly string[]> {
    const { paths } = this.server;
    const cached = this.#histories.get(top);
    const earlier = cached?.paths === paths ? cached : { tips: [], all: [], denied: [] };
    const tips = (await this.#gitOrThrow(top, ["rev-list", "--no-walk", "--all", "--reflog"])).split("\n");
    if (tips.join() === earlier.tips.join()) return earlier.denied;
    const added = await this.#gitOrThrow(top, [
      ..."log --all --reflog --root --format= --name-only -z --no-renames --no-relative".split(" "),
      ...["--diff-filter=A", "--ignore-missing", "--not", ...earlier.tips.filter(Boolean).slice(0, 500)],
    ]);
    const all = [...new Set([...earlier.all, ...this.#denied(top, added.split("\0"))])];
    const denied: string[] = [];
    for (const path of all) {
      const patches = [
        "log",
        "--all",
        "--reflog",
        "--root",
        "-m",
        "--format=",
        "-U0",
        "--text",
        "--no-textconv",
        "--no-ext-diff",
        "--no-color",
        "--",
      ];
      const text = mayBeHarmless(path)
        ? await this.#git(top, [...patches, `:(literal)${relative(top, path)}`])
        : undefined;
      if (!holdsNoCredential(text?.replace(/^(diff|index|\+\+\+|---|@@) .*/gm, ""))) denied.push(path);
    }
    this.#histories.set(top, { tips, paths, all, denied });
    return denied;
  }

  #readConfig(config: string, top: string): Pick<Repository, "programs" | "settings" | "ignoreFile"> {
    const { host } = this.server.settings;
    const own = personalGitFolder(host);
    const settings = new Set([join(own, "ignore"), join(own, "attributes")]);
    const programs: string[] = [];
    let ignoreFile = join(own, "ignore");
    for (const { key, value, personalFile, risk } of parseConfig(config)) {
      if (key === "core.excludesfile") {
        const path = realIfVisible(resolve(top, expandHome(value, host)));
        if (personalFile || this.server.paths.rootOf(path)) ignoreFile = path;
      }
      if (personalFile) {
        settings.add(personalFile);
        if (/^core\.(excludes|attributes)file$/.test(key)) settings.add(expandHome(value, host));
      } else if (risk === "program") programs.push(key);
    }
    return { programs, settings: [...settings], ignoreFile };
  }

  async #index(top: string, gitFolder: string): Promise<Index> {
    const { paths } = this.server;
    const stamp = ["index", "logs/HEAD"].map((name) => lstatIfExists(join(gitFolder, name)))
      .map((info) => `${info?.ino} ${info?.size} ${info?.mtime?.getTime()}`).join();
    const cached = this.#indexes.get(top);
    if (cached?.stamp === stamp && cached.paths === paths) return cached.index;
    const [staged, removed = ""] = await Promise.all([
      this.#gitOrThrow(top, ["ls-files", "-z", "--stage"]),
      this.#git(top, REMOVED_FROM_INDEX),
    ]);
    const names = staged.split("\0").map((entry) => entry.slice(entry.indexOf("\t") + 1));
    const tracked = this.#denied(top, names.concat(removed.split("\0")));
    const harmless: string[] = [];
    for (const path of tracked.filter(mayBeHarmless)) {
      const name = relative(top, path).replaceAll(sep, "/");
      const blobs = [
        ...names.includes(name) ? [`:${name}`] : [],
        ...await this.#git(top, ["ls-tree", "HEAD", "--", `:(literal)${name}`]) ? [`HEAD:${name}`] : [],
      ];
      const texts = await Promise.all(blobs.map((blob) => this.#git(top, ["cat-file", "blob", blob])));
      if (texts.every(holdsNoCredential)) harmless.push(path);
    }
    const index = { tracked, harmless, submodules: submodulesIn(staged, top) };
    this.#indexes.set(top, { stamp, paths, index });
    return index;
  }

  #denied(top: string, names: readonly string[]): string[] {
    const { paths } = this.server;
    const { notableNames } = paths;
    const isClear = paths.isClear(top);
    const folders = new Map<string, boolean>();
    // The policy's patterns are slow, and few names could match any.
    const isNotable = (name: string): boolean => {
      const cut = name.lastIndexOf("/");
      return notableNames.test(name.slice(cut + 1)) ||
        (cut > 0 && folders.getOrInsertComputed(name.slice(0, cut), isNotable));
    };
    const suspects = names.filter((name) =>
      name !== "" && (!isClear || isNotable(name) || name.includes(".."))
    );
    return [...new Set(suspects)].map((name) => join(top, name)).filter((path) =>
      isClosed(paths, path, false)
    );
  }

  async #gitOrThrow(cwd: string, args: readonly string[]): Promise<string> {
    const answer = await this.#git(cwd, args);
    if (answer === undefined) throw new Failure("system", `git ${args[0]} failed in ${cwd}`);
    return answer;
  }

  /** Undefined if git is missing or reports an error. */
  async #git(cwd: string, args: readonly string[]): Promise<string | undefined> {
    // The command under review will run the first git on the PATH, so that one must be trusted.
    const program = findProgram("git", await this.server.service(ChildEnvironment).get());
    if (program !== undefined && isReplaceable(this.server.paths, program)) {
      throw new Failure("refused", `${program} is not the system's git`);
    }
    return (await Git.find(this.server))?.tryText(cwd, args, {
      discover: true,
      sharesGroup: true,
      timeoutMs: 10_000,
    });
  }
}
