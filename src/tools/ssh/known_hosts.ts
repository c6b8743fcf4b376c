/** Where a host's keys are recorded: the person's files, their `KnownHostsCommand`, and a file of ours. */
import { basename, join } from "node:path";
import { sha256 } from "../../base/digest.ts";
import { attempting } from "../../base/failure.ts";
import { commandWords, pathsInList } from "../../platform/openssh.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import { fingerprint, type PublicKey } from "./public_key.ts";
import type { OpenSsh } from "./openssh.ts";
import type { Hop } from "./route.ts";

export interface Entry extends PublicKey {
  /** `@revoked` or `@cert-authority`. */
  readonly marker: string | undefined;
  /** The file or option that gave it. */
  readonly source: string;
}

/** Why a name is looked up, as `KnownHostsCommand` is told in `%I`. */
type Reason = "ORDER" | "HOSTNAME" | "ADDRESS";

function entriesIn(lines: readonly string[], source: string): Entry[] {
  return lines.map((line) => {
    const fields = line.trim().split(/\s+/);
    const marker = fields[0]?.startsWith("@") ? fields.shift() : undefined;
    return { marker, type: fields[1] ?? "", blob: fields[2] ?? "", source };
  });
}

export class KnownHosts {
  /** What known_hosts calls the host. */
  readonly name: string;
  /** For a port other than 22, its name without the port. */
  readonly portless: string | undefined;
  /** Keeps the keys that the person approves here. Undefined where `ssh` too would remember none. */
  readonly ownFile: string | undefined;
  readonly #files: readonly string[];

  constructor(private readonly hop: Hop, private readonly ssh: OpenSsh) {
    const alias = hop.options.get("HostKeyAlias");
    this.name = (alias || this.nameOf(hop.hostname)).toLowerCase();
    this.portless = alias === "" && hop.port !== 22 ? hop.hostname.toLowerCase() : undefined;
    const personal = this.#filesOf("UserKnownHostsFile");
    this.#files = [...personal, ...this.#filesOf("GlobalKnownHostsFile")].filter((file) => !isNull(file));
    // One for each file of the person's: separate files are how two machines share one address.
    const [first] = personal;
    const suffix = first === join(ssh.host.home, ".ssh", "known_hosts")
      ? ""
      : `_${sha256(first ?? "").slice(0, 12)}`;
    this.ownFile = first === undefined || isNull(first)
      ? undefined
      : join(ssh.dataFolder, `known_hosts${suffix}`);
  }

  nameOf(address: string): string {
    return this.hop.port === 22 ? address : `[${address}]:${this.hop.port}`;
  }

  /** What the person's files and command have under a name. */
  async theirs(name: string, reason: Reason, key?: PublicKey): Promise<Entry[]> {
    const found = this.#files.map(async (file) => entriesIn(await this.ssh.knownHostLines(name, file), file));
    return (await Promise.all([...found, this.#fromCommand(name, reason, key)])).flat();
  }

  async ours(): Promise<Entry[]> {
    const file = this.ownFile;
    return file === undefined ? [] : entriesIn(await this.ssh.knownHostLines(this.name, file), file);
  }

  remember({ type, blob }: PublicKey): void {
    const file = this.ownFile;
    if (file === undefined) return;
    attempting(
      `write ${file}`,
      () => Deno.writeTextFileSync(file, `${this.name} ${type} ${blob}\n`, { append: true, mode: 0o600 }),
    );
  }

  async #fromCommand(name: string, reason: Reason, key: PublicKey | undefined): Promise<Entry[]> {
    const [program, ...args] = commandWords(this.hop.options.get("KnownHostsCommand"));
    if (program === undefined) return [];
    const tokens = {
      H: name,
      I: reason,
      t: key?.type ?? "NONE",
      K: key?.blob ?? "NONE",
      f: key ? fingerprint(key) : "NONE",
    };
    const expanded = args.map((word) => this.hop.expand(word, tokens));
    const printed = await this.ssh.outputOf("KnownHostsCommand", this.hop.expand(program), expanded);
    const lines = await this.ssh.withFile(printed, (file) => this.ssh.knownHostLines(name, file));
    return entriesIn(lines, "KnownHostsCommand");
  }

  #filesOf(option: string): string[] {
    const resolve = (file: string) => this.ssh.underHome(file.startsWith("~") ? this.hop.expand(file) : file);
    // A space is part of a path, unless what precedes it is a file by itself.
    return pathsInList(this.hop.options.get(option), this.ssh.env).flatMap((path) => {
      const words = path.split(" ").map(resolve);
      const isList = !lstatIfExists(resolve(path)) && words.some((word) => lstatIfExists(word)?.isFile);
      return isList ? words : [resolve(path)];
    });
  }
}

const isNull = (file: string): boolean => /^[\\/]dev[\\/]null$/.test(file) || /^nul:?$/i.test(basename(file));
