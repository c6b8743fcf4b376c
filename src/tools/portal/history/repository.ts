/** The git repository that holds a portal's history. */
import { Buffer } from "node:buffer";
import { isAbsolute, resolve } from "node:path";
import { Failure } from "../../../base/failure.ts";
import { LIST_CONFIG, parseConfig } from "../../../git/config.ts";
import { Git, type GitOptions } from "../../../git/git.ts";
import { isRepositoryRoot } from "../../../git/root.ts";
import { OS } from "../../../platform/host.ts";
import { absolutePath } from "../../../platform/paths.ts";
import type { Environment } from "../../../platform/programs.ts";
import type { PushTarget } from "../connection/setup.ts";

const CONFIG = [
  "core.autocrlf=false",
  "commit.gpgSign=false",
  "gc.autoDetach=false",
  "maintenance.autoDetach=false",
  "http.followRedirects=false",
  "user.name=personal-mcp",
  "user.email=personal-mcp@localhost",
];

export interface Commit {
  readonly commit: string;
  readonly date: string;
  readonly message: string;
}

export class MirrorRepository {
  readonly #git: Git;

  constructor(readonly folder: string, program: string, env: Environment) {
    this.#git = new Git(program, env);
  }

  get exists(): boolean {
    return isRepositoryRoot(this.folder);
  }

  create(): Promise<void> {
    return this.#git.init(this.folder);
  }

  /** The first setting in the repository's own config that could make git run or send something. */
  async riskySetting(): Promise<string | undefined> {
    return parseConfig(await this.#run(LIST_CONFIG)).find(({ risk }) => risk !== "none")?.key;
  }

  /** Commits these files as they are, and nothing else that is staged. Undefined if none changed. */
  async commit(paths: readonly string[], message: string): Promise<string | undefined> {
    const input = (names: readonly string[]) => ({ stdin: Buffer.from(names.join("\0")) });
    await this.#run(["update-index", "--add", "--remove", "-z", "--stdin"], input(paths));
    const diff = await this.#run(["diff", "--cached", "--name-only", "--no-renames", "-z"]);
    const staged = new Set(diff.split("\0"));
    const changed = paths.filter((path) => staged.has(path));
    if (changed.length === 0) return undefined;
    const commit = ["commit", "--quiet", "--only", "--pathspec-from-file=-", "--pathspec-file-nul"];
    await this.#run([...commit, `--message=${message.replaceAll("\0", "")}`], input(changed));
    return (await this.resolve("HEAD"))?.slice(0, 12);
  }

  /** The commit that `ref` names, if any. */
  async resolve(ref: string): Promise<string | undefined> {
    if (!this.exists || !/^\w[\w./~^-]*$/.test(ref)) return undefined;
    const command = ["rev-parse", "--quiet", "--verify", `${ref}^{commit}`];
    return (await this.#git.tryText(this.folder, command))?.trim();
  }

  /** Newest first. */
  async log(paths: readonly string[], limit: number): Promise<Commit[]> {
    if (await this.resolve("HEAD") === undefined) return [];
    const format = ["--abbrev=12", "--format=%h%x00%cI%x00%s"];
    const text = await this.#run(["log", `--max-count=${limit}`, ...format, "--", ...paths]);
    return text.split("\n").filter(Boolean).map((line) => {
      const [commit = "", date = "", message = ""] = line.split("\0");
      return { commit, date, message };
    });
  }

  async fileAt(commit: string, path: string): Promise<string | undefined> {
    return await this.#git.tryText(this.folder, ["cat-file", "blob", `${commit}:${path}`]) || undefined;
  }

  /** The folder that `remote` stands for, if it is one on this machine. */
  async localFolderOf(remote: string, home: string): Promise<string | undefined> {
    const url = this.exists ? (await this.#run(["ls-remote", "--get-url", "--", remote])).trim() : remote;
    if (/^(file:|~)/i.test(url)) return absolutePath(url, { os: OS, home });
    return isAbsolute(url) || !/^[^/]*:/.test(url) ? resolve(this.folder, url) : undefined;
  }

  push(target: PushTarget): Promise<void> {
    return this.#push(target, "HEAD");
  }

  /** Logs in as a push does, and changes nothing. If this repository does not exist yet, one in `spare` is used. */
  async tryPush(target: PushTarget, spare: string): Promise<void> {
    if (!this.exists) await this.#git.init(spare);
    // Deleting a ref that is not there is the one push that needs no commit.
    await this.#push(
      target,
      `:refs/heads/${crypto.randomUUID()}`,
      ["--dry-run"],
      this.exists ? this.folder : spare,
    );
  }

  async #push(
    { remote, token, username }: PushTarget,
    refspec: string,
    flags: readonly string[] = [],
    folder = this.folder,
  ): Promise<void> {
    // The token goes in the environment, because any process can read another's arguments.
    const login: Environment = token === undefined ? {} : {
      GIT_CONFIG_COUNT: "1",
      GIT_CONFIG_KEY_0: "http.extraHeader",
      GIT_CONFIG_VALUE_0: `Authorization: Basic ${Buffer.from(`${username}:${token}`).toString("base64")}`,
    };
    const env = { ...login, GIT_ALLOW_PROTOCOL: "https:ssh:file", GIT_TERMINAL_PROMPT: "0" };
    const command = ["push", "--quiet", "--no-recurse-submodules", ...flags, "--", remote, refspec];
    const { code, stderr } = await this.#git.run(folder, command, { config: CONFIG, env });
    if (code === 0) return;
    // Git asks for a login once the server has turned down what it was sent.
    const reason = /could not read (Username|Password)/.test(stderr)
      ? token === undefined ? "it needs a token." : "it does not accept the token."
      : stderr.trim().split("\n").slice(0, 3).join(" ");
    throw new Failure("system", reason);
  }

  #run(command: readonly string[], options?: GitOptions): Promise<string> {
    return this.#git.text(this.folder, ["--literal-pathspecs", ...command], { config: CONFIG, ...options });
  }
}
