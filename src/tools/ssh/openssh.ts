/** Runs the installed OpenSSH to interpret the person's config and known_hosts files. */
import { userInfo } from "node:os";
import { join, normalize, relative } from "node:path";
import { Failure } from "../../base/failure.ts";
import type { Call } from "../../gate/call.ts";
import type { Host } from "../../platform/host.ts";
import { isWithin } from "../../platform/paths.ts";
import type { Environment } from "../../platform/programs.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import { runToEnd } from "../../processes/child.ts";
import { ChildEnvironment } from "../../processes/environment.ts";
import { findHelper } from "../../processes/helper_program.ts";

const LIMITS = { timeoutMs: 15_000, maxBytes: 4 * 1024 * 1024 };

export const sshConfigFile = ({ home }: Host): string => join(home, ".ssh", "config");

export class OpenSsh {
  /** `ssh` takes the home folder from the user account, while we take it from HOME. */
  readonly #accountFolder = join(userInfo().homedir, ".ssh");
  readonly host: Host;

  static async for(call: Call): Promise<OpenSsh> {
    return new OpenSsh(call, await call.server.service(ChildEnvironment).get());
  }

  private constructor(private readonly call: Call, readonly env: Environment) {
    this.host = call.server.settings.host;
  }

  /** Every value of every option that applies to a destination, by its lower-case name. */
  async options(destination: string, jump?: string): Promise<Map<string, string[]>> {
    const args = [...this.#configArguments(), ...(jump ? ["-J", jump] : []), "-G", "-T", "--", destination];
    const options = new Map<string, string[]>();
    for (const [, name = "", value = ""] of (await this.#run("ssh", args, [0])).matchAll(/^(\S+) (.*)$/gm)) {
      options.set(name, [...options.get(name) ?? [], value]);
    }
    return options;
  }

  /** The lines of a known_hosts file that concern a host, whether hashed, listed or matched by a pattern. */
  async knownHostLines(name: string, file: string): Promise<string[]> {
    if (!lstatIfExists(file)) return [];
    const found = await this.#run("ssh-keygen", ["-F", name, "-f", file], [0, 1]);
    return found.split("\n").filter((line) => line.trim() !== "" && !line.startsWith("#"));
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

  async #run(name: string, args: readonly string[], goodCodes: readonly number[]): Promise<string> {
    const { server, signal } = this.call;
    const { program } = await findHelper(name, server) ?? {};
    if (program === undefined) {
      throw new Failure("config", `${name} was not found. Install the OpenSSH client.`);
    }
    const launch = { program, args, env: this.env };
    const { code, stopped, stdout, stderr } = await runToEnd(launch, { ...LIMITS, signal });
    signal.throwIfAborted();
    if (goodCodes.includes(code) && !stopped) return stdout.raw().toString();
    const reason = stopped ? "it did not finish" : stderr.raw().toString().trim();
    throw new Failure("config", `${name} failed: ${reason}`);
  }
}
