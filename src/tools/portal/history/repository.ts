/** A git repository: the one that holds a portal's history, or a project's own. */
import { existsSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { Failure } from "../../../base/failure.ts";
import { writeOwnFile } from "../../../base/own_files.ts";
import { OS } from "../../../platform/host.ts";
import { absolutePath } from "../../../platform/paths.ts";
import type { Environment } from "../../../platform/programs.ts";
import { Redactor } from "../../../policy/redactor.ts";
import { runToEnd } from "../../../processes/child.ts";
import type { PushTarget } from "../connection/setup.ts";

const TIME_LIMIT_MS = 20_000;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
/** Keeps a command line within what Windows takes. */
const PATHS_PER_RUN = 200;
const VERBATIM = new Redactor(undefined);

const SETTINGS = [
  `core.hooksPath=${OS === "windows" ? "NUL" : "/dev/null"}`,
  "core.fsmonitor=",
  "core.autocrlf=false",
  "commit.gpgSign=false",
  "log.showSignature=false",
  "gc.autoDetach=false",
  "maintenance.autoDetach=false",
  "user.name=personal-mcp",
  "user.email=personal-mcp@localhost",
].flatMap((setting) => ["-c", setting]);

/** Settings that name no program and send nothing anywhere. */
const HARMLESS_SETTING =
  /^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|hookspath)|extensions\.(objectformat|refstorage)|commit\.gpgsign|(user|branch|pull|init)\..*|remote\..*\.(url|fetch))$/;

export interface Commit {
  readonly commit: string;
  readonly date: string;
  readonly message: string;
}

export class MirrorRepository {
  constructor(readonly folder: string, private readonly program: string, private readonly env: Environment) {}

  get exists(): boolean {
    return existsSync(join(this.folder, ".git"));
  }

  async create(): Promise<void> {
    await Deno.mkdir(this.folder, { recursive: true, mode: 0o700 });
    await this.#git(["-c", "init.defaultBranch=main", "init", "--quiet", "--template="]);
  }

  /** The first setting in the repository's own config that could make git run or send something. */
  async riskySetting(): Promise<string | undefined> {
    const names = await this.#git(["config", "--local", "--list", "--name-only", "-z"]);
    return names.split("\0").find((name) => name !== "" && !HARMLESS_SETTING.test(name));
  }

  /** In any letter case, since the file system may ignore it. */
  async tracks(path: string): Promise<boolean> {
    return await this.#git(["--no-literal-pathspecs", "ls-files", "--", `:(literal,icase)${path}`]) !== "";
  }

  /** Commits these files as they are, and nothing else that is staged. Undefined if none changed. */
  async commit(paths: readonly string[], message: string, scratchFile: string): Promise<string | undefined> {
    for (let i = 0; i < paths.length; i += PATHS_PER_RUN) {
      await this.#git(["update-index", "--add", "--remove", "--", ...paths.slice(i, i + PATHS_PER_RUN)]);
    }
    const staged = new Set(
      (await this.#git(["diff", "--cached", "--name-only", "--no-renames", "-z"])).split("\0"),
    );
    const changed = paths.filter((path) => staged.has(path));
    if (changed.length === 0) return undefined;
    writeOwnFile(scratchFile, changed.join("\n"));
    await this.#git([
      "commit",
      "--quiet",
      "--only",
      `--pathspec-from-file=${scratchFile}`,
      `--message=${message.replaceAll("\0", "")}`,
    ]);
    return (await this.resolve("HEAD"))?.slice(0, 12);
  }

  /** The commit that `ref` names, if any. */
  async resolve(ref: string): Promise<string | undefined> {
    if (!this.exists || !/^\w[\w./~^-]*$/.test(ref)) return undefined;
    return (await this.#git(["rev-parse", "--quiet", "--verify", `${ref}^{commit}`], { mayFail: true }))
      .trim() || undefined;
  }

  /** Newest first. */
  async log(paths: readonly string[], limit: number): Promise<Commit[]> {
    if (await this.resolve("HEAD") === undefined) return [];
    const text = await this.#git([
      "log",
      `--max-count=${limit}`,
      "--abbrev=12",
      "--format=%h%x00%cI%x00%s",
      "--",
      ...paths,
    ]);
    return text.split("\n").filter(Boolean).map((line) => {
      const [commit = "", date = "", message = ""] = line.split("\0");
      return { commit, date, message };
    });
  }

  async fileAt(commit: string, path: string): Promise<string | undefined> {
    return await this.#git(["cat-file", "blob", `${commit}:${path}`], { mayFail: true }) || undefined;
  }

  /** The folder that `remote` stands for, if it is one on this machine. */
  async localFolderOf(remote: string, home: string): Promise<string | undefined> {
    const url = this.exists ? (await this.#git(["ls-remote", "--get-url", "--", remote])).trim() : remote;
    if (/^(file:|~)/i.test(url)) return absolutePath(url, { os: OS, home });
    return isAbsolute(url) || !/^[^/]*:/.test(url) ? resolve(this.folder, url) : undefined;
  }

  async push({ remote, token, username }: PushTarget): Promise<void> {
    // In the environment, since any process can read another's arguments.
    const login: Environment = token === undefined ? {} : {
      GIT_CONFIG_COUNT: "1",
      GIT_CONFIG_KEY_0: "http.extraHeader",
      GIT_CONFIG_VALUE_0: `Authorization: Basic ${
        new TextEncoder().encode(`${username}:${token}`).toBase64()
      }`,
    };
    const env = { ...login, GIT_ALLOW_PROTOCOL: "https:ssh:file" };
    await this.#git([
      "-c",
      "http.followRedirects=false",
      "push",
      "--quiet",
      "--no-recurse-submodules",
      "--",
      remote,
      "HEAD",
    ], { env });
  }

  async #git(
    command: readonly string[],
    { mayFail = false, env = {} }: { mayFail?: boolean; env?: Environment } = {},
  ): Promise<string> {
    // Named outright, or git would take a folder without a repository for part of the one around it.
    const place = this.exists ? ["--git-dir=.git", "--work-tree=."] : [];
    const { code, stopped, stdout, stderr } = await runToEnd({
      program: this.program,
      args: ["--literal-pathspecs", ...place, ...SETTINGS, ...command],
      env: { ...this.env, GIT_ALLOW_PROTOCOL: "none", LC_ALL: "C", ...env },
      cwd: this.folder,
    }, { timeoutMs: TIME_LIMIT_MS, maxBytes: MAX_OUTPUT_BYTES });
    if (code === 0) return stdout.text(VERBATIM);
    if (mayFail && !stopped) return "";
    const reason = stopped
      ? "it took too long"
      : stderr.text(VERBATIM).trim().split("\n").slice(0, 3).join(" ");
    throw new Failure("system", `git failed in ${this.folder}: ${reason}`);
  }
}
