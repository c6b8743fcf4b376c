/** Runs git for the server's own purposes: with no hooks, file system monitor, pager or network. */
import type { Buffer } from "node:buffer";
import { Failure } from "../base/failure.ts";
import { OS } from "../platform/host.ts";
import type { Environment } from "../platform/programs.ts";
import { type Launch, type Limits, runToEnd } from "../processes/child.ts";
import { findHelper, type ProgramHost } from "../processes/helper_program.ts";

/** Switches off the programs that a repository could make git start, where that changes no result. */
export const QUIET_GIT: Environment = {
  GIT_CONFIG_PARAMETERS: [
    "core.fsmonitor=",
    `core.hooksPath=${OS === "windows" ? "NUL" : "/dev/null"}`,
    "diff.submodule=short",
    "log.showSignature=false",
    "submodule.recurse=false",
  ].map((setting) => `'${setting}'`).join(" "),
  GIT_OPTIONAL_LOCKS: "0",
  GIT_ALLOW_PROTOCOL: "none",
};

export interface GitOptions extends Partial<Limits>, Partial<Pick<Launch, "env" | "stdin" | "sharesGroup">> {
  /** `key=value` settings for this run. */
  readonly config?: readonly string[];
  /** Lets git look for the repository. Otherwise it is `.git`, so a broken one is never mistaken for its parent. */
  readonly discover?: boolean;
}

/** Filters and diff drivers still run. See `config.ts` before a command that reads the work tree or diffs. */
export class Git {
  /** Undefined if no git is installed outside the allowed folders. */
  static async find(host: ProgramHost): Promise<Git | undefined> {
    const found = await findHelper("git", host);
    return found && new Git(found.program, found.env);
  }

  constructor(private readonly program: string, private readonly env: Environment) {}

  /** Returns any exit code. Throws if git was stopped or printed too much. */
  async run(
    cwd: string,
    command: readonly string[],
    options: GitOptions = {},
  ): Promise<{ code: number; stdout: Buffer; stderr: string }> {
    const { config = [], discover, timeoutMs = 20_000, maxBytes = 256 * 1024 * 1024, signal } = options;
    const place = discover ? [] : ["--git-dir=.git", "--work-tree=."];
    const args = ["--no-pager", ...place, ...config.flatMap((setting) => ["-c", setting]), ...command];
    const env = { ...this.env, ...QUIET_GIT, LC_ALL: "C", ...options.env };
    const launch = { ...options, program: this.program, args, env, cwd };
    const { code, stopped, stdout, stderr } = await runToEnd(launch, { timeoutMs, maxBytes, signal });
    signal?.throwIfAborted();
    if (stopped || stdout.bytes > maxBytes) {
      throw new Failure("limit", `git took too long or printed too much in ${cwd}`);
    }
    return { code, stdout: stdout.raw(), stderr: stderr.raw().toString() };
  }

  /** The output of a command that must succeed. */
  async text(cwd: string, command: readonly string[], options?: GitOptions): Promise<string> {
    const { code, stdout, stderr } = await this.run(cwd, command, options);
    if (code === 0) return stdout.toString();
    throw new Failure("system", `git failed in ${cwd}: ${stderr.trim().split("\n").slice(0, 3).join(" ")}`);
  }

  /** The output, or undefined if git reports an error. */
  async tryText(cwd: string, command: readonly string[], options?: GitOptions): Promise<string | undefined> {
    const { code, stdout } = await this.run(cwd, command, options);
    return code === 0 ? stdout.toString() : undefined;
  }

  /** Creates an empty repository. A folder that has to be made for it is private. */
  async init(folder: string): Promise<void> {
    await Deno.mkdir(folder, { recursive: true, mode: 0o700 });
    const config = ["init.defaultBranch=main"];
    await this.text(folder, ["init", "--quiet", "--template="], { config, discover: true });
  }
}
