/** Runs the installed OpenSSH to interpret the person's config and known_hosts files. */
import { userInfo } from "node:os";
import { isAbsolute, join, normalize, relative } from "node:path";
import { randomId } from "../../base/digest.ts";
import { attempting, Failure } from "../../base/failure.ts";
import type { Call } from "../../gate/call.ts";
import type { Host } from "../../platform/host.ts";
import { isWithin } from "../../platform/paths.ts";
import { type Environment, isReplaceable } from "../../platform/programs.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import { runToEnd } from "../../processes/child.ts";
import { ChildEnvironment } from "../../processes/environment.ts";
import { findHelper } from "../../processes/helper_program.ts";
import { Options } from "./options.ts";

const LIMITS = { timeoutMs: 15_000, maxBytes: 4 * 1024 * 1024 };

export const sshConfigFile = ({ home }: Host): string => join(home, ".ssh", "config");

export class OpenSsh {
  /** `ssh` takes the home folder from the user account, while we take it from HOME. */
  readonly #accountFolder = join(userInfo().homedir, ".ssh");
  readonly host: Host;
  readonly dataFolder: string;

  static async for(call: Call): Promise<OpenSsh> {
    return new OpenSsh(call, await call.server.service(ChildEnvironment).get());
  }

  private constructor(private readonly call: Call, readonly env: Environment) {
    this.host = call.server.settings.host;
    this.dataFolder = call.server.settings.locations.data;
  }

  async options(destination: string, jump?: string): Promise<Options> {
    const args = [...this.#configArguments(), ...(jump ? ["-J", jump] : []), "-G", "-T", "--", destination];
    return new Options(await this.#run("ssh", args, [0]));
  }

  /** The lines of a known_hosts file that concern a host, whether hashed, listed or matched by a pattern. */
  async knownHostLines(name: string, file: string): Promise<string[]> {
    if (!lstatIfExists(file)) return [];
    const found = await this.#run("ssh-keygen", ["-F", name, "-f", file], [0, 1]);
    return found.split("\n").filter((line) => line.trim() !== "" && !line.startsWith("#"));
  }

  /** Whether a key revocation list covers a public key. */
  async isRevoked(publicKey: string, list: string): Promise<boolean> {
    const check = (file: string) =>
      this.#run("ssh-keygen", ["-Q", "-f", list, file], [0, 1], "RevokedHostKeys");
    return !/: ok\s*$/.test(await this.withFile(publicKey, check));
  }

  /** Runs the program that an option names. */
  outputOf(option: string, program: string, args: readonly string[]): Promise<string> {
    if (!isAbsolute(program) || isReplaceable(this.call.server.paths, program)) {
      throw new Failure("config", `${option} must be the full path of a program that tools cannot change.`);
    }
    return this.#finish(option, program, args, [0]);
  }

  /** ssh-keygen reads only from files. */
  async withFile<T>(text: string, work: (file: string) => Promise<T>): Promise<T> {
    const file = join(this.dataFolder, randomId("ssh"));
    attempting(`write ${file}`, () => Deno.writeTextFileSync(file, text, { mode: 0o600 }));
    try {
      return await work(file);
    } finally {
      Deno.removeSync(file);
    }
  }

  /** Maps a path in the account's `.ssh` folder to the one under HOME. */
  underHome(path: string): string {
    return isWithin(normalize(path), this.#accountFolder, this.host.os)
      ? join(this.host.home, ".ssh", relative(this.#accountFolder, path))
      : path;
  }

  /** Passes `-F` only if the two homes differ, because it also switches off the system-wide config. */
  #configArguments(): string[] {
    const file = sshConfigFile(this.host);
    if (file === join(this.#accountFolder, "config")) return [];
    return ["-F", lstatIfExists(file) ? file : "none"];
  }

  async #run(
    name: string,
    args: readonly string[],
    goodCodes: readonly number[],
    purpose = name,
  ): Promise<string> {
    const { program } = await findHelper(name, this.call.server) ?? {};
    if (program === undefined) {
      throw new Failure("config", `${name} was not found. Install the OpenSSH client.`);
    }
    return await this.#finish(purpose, program, args, goodCodes);
  }

  async #finish(
    name: string,
    program: string,
    args: readonly string[],
    goodCodes: readonly number[],
  ): Promise<string> {
    const { signal } = this.call;
    const launch = { program, args, env: this.env };
    const { code, stopped, stdout, stderr } = await runToEnd(launch, { ...LIMITS, signal });
    signal.throwIfAborted();
    if (goodCodes.includes(code) && !stopped) return stdout.raw().toString();
    const reason = stopped ? "it did not finish" : stderr.raw().toString().trim() || `it ended with ${code}`;
    throw new Failure("config", `${name} failed: ${reason}`);
  }
}
