/** The person's own OpenSSH, which alone knows what their config and known_hosts files mean. */
import { userInfo } from "node:os";
import { join, normalize, relative } from "node:path";
import { Failure } from "../../base/failure.ts";
import type { Call } from "../../gate/call.ts";
import type { Host } from "../../platform/host.ts";
import { isWithin } from "../../platform/paths.ts";
import type { Environment } from "../../platform/programs.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import { Redactor } from "../../policy/redactor.ts";
import { runToEnd } from "../../processes/child.ts";
import { ChildEnvironment } from "../../processes/environment.ts";
import { findHelper } from "../../processes/helper_program.ts";

const LIMITS = { timeoutMs: 15_000, maxBytes: 4 * 1024 * 1024 };
const VERBATIM = new Redactor(undefined);

export const sshConfigFile = ({ home }: Host): string => join(home, ".ssh", "config");

export class OpenSsh {
  /** `ssh` takes the home from the account, where the rest of this program goes by HOME. */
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

  /** A path that `ssh` expanded, moved to the `.ssh` folder whose config was read. */
  rehomed(path: string): string {
    return isWithin(normalize(path), this.#accountFolder, this.host.os)
      ? join(this.host.home, ".ssh", relative(this.#accountFolder, path))
      : path;
  }

  /** Only where it is needed, because `-F` also switches off the system-wide config. */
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
    const { code, stopped, stdout, stderr } = await runToEnd({ program, args, env: this.env }, {
      ...LIMITS,
      signal,
    });
    signal.throwIfAborted();
    if (goodCodes.includes(code) && !stopped) return stdout.text(VERBATIM);
    throw new Failure(
      "config",
      `${name} failed: ${stopped ? "it did not finish" : stderr.text(VERBATIM).trim()}`,
    );
  }
}
