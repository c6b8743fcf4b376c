/** Decides whether the key that a host presents can be trusted. */
import { attempting, Failure } from "../../base/failure.ts";
import { type Entry, KnownHosts } from "./known_hosts.ts";
import type { OpenSsh } from "./openssh.ts";
import { unusedTrust } from "./options.ts";
import { fingerprint, isTooShort, type PublicKey } from "./public_key.ts";
import type { Hop } from "./route.ts";

const REVOCATION_LIST_MAGIC = "SSHKRL\n\0";

/** A key that a host presented and no known_hosts file holds. */
export interface OfferedKey extends PublicKey {
  readonly name: string;
  /** Which of the route's hosts presented it. */
  readonly hop: number;
  /** What else the person should know before they approve it. */
  readonly remarks: readonly string[];
}

export class UnknownKey extends Error {
  constructor(readonly offered: OfferedKey) {
    super(`The key of ${offered.name} is not known.`);
  }
}

const plain = (entries: readonly Entry[]): Entry[] => entries.filter(({ marker }) => marker === undefined);
const holds = (entries: readonly Entry[], key: PublicKey): boolean =>
  entries.some(({ blob }) => blob === key.blob);
const sourcesOf = (entries: readonly Entry[]): string =>
  [...new Set(entries.map(({ source }) => source))].join(" and ");

export class HostKeys {
  readonly #known: KnownHosts;
  /** An unknown key is refused rather than shown. */
  readonly #strict: boolean;

  constructor(private readonly hop: Hop, private readonly position: number, private readonly ssh: OpenSsh) {
    this.#known = new KnownHosts(hop, ssh);
    this.#strict = hop.options.get("StrictHostKeyChecking") === "true";
  }

  /** The types of key that are on record for the host. */
  async knownTypes(): Promise<string[]> {
    const { own, portless } = await this.#lookUp();
    const keys = await this.#expected(own, portless);
    return (keys.length > 0 ? keys : plain(portless)).map(({ type }) => type);
  }

  /** Throws a Failure, or an UnknownKey unless the person has `approved` this one. */
  async verify(key: PublicKey, address: string | undefined, approved: OfferedKey | undefined): Promise<void> {
    const { options } = this.hop;
    const { name } = this.#known;
    const refuse = (why: string) =>
      new Failure("refused", `The key of ${name} (${key.type} ${fingerprint(key)}) ${why}.`);
    if (isTooShort(key, options.get("RequiredRSASize"))) throw refuse("is shorter than RequiredRSASize");
    if (await this.#isRevokedByOption(key)) throw refuse("is revoked (RevokedHostKeys)");

    const { own, portless } = await this.#lookUp(key);
    const byAddress = address !== undefined && options.isOn("CheckHostIP")
      ? await this.#known.theirs(this.#known.nameOf(address), "ADDRESS", key)
      : [];
    if (holds([...own, ...portless, ...byAddress].filter(({ marker }) => marker === "@revoked"), key)) {
      throw refuse("is revoked");
    }
    const others = plain(byAddress).filter(({ type }) => type === key.type);
    if (others.length > 0 && !holds(others, key)) {
      throw refuse(`differs from the key of its address, ${address}, in ${sourcesOf(others)} (CheckHostIP)`);
    }

    const expected = await this.#expected(own, portless, key);
    if (holds(expected, key)) return;
    const unused = unusedTrust(options);
    if (own.some(({ marker }) => marker === "@cert-authority")) unused.push("@cert-authority");
    const remarks = unused.length > 0 ? [`Not used here to accept a key: ${unused.join(", ")}.`] : [];
    if (expected.length > 0) throw changed(name, key, expected, remarks);
    if (this.#strict) {
      const only =
        "is not in known_hosts, and the SSH config sets StrictHostKeyChecking yes. Only the person can add it";
      throw new Failure("refused", [refuse(only).message, ...remarks].join(" "));
    }
    if (approved?.hop === this.position && approved.blob === key.blob) return this.#known.remember(key);
    if (this.#known.ownFile === undefined) {
      remarks.push("It will not be remembered, as UserKnownHostsFile keeps none.");
    }
    throw new UnknownKey({ ...key, name, hop: this.position, remarks });
  }

  async #lookUp(key?: PublicKey): Promise<{ own: Entry[]; portless: Entry[] }> {
    const find = (name: string | undefined) =>
      name === undefined ? [] : this.#known.theirs(name, key ? "HOSTNAME" : "ORDER", key);
    const [own, portless] = await Promise.all([find(this.#known.name), find(this.#known.portless)]);
    return { own, portless };
  }

  /** The person's own records come first. Under the name without a port, as in `ssh`, only a match counts. */
  async #expected(own: readonly Entry[], portless: readonly Entry[], key?: PublicKey): Promise<Entry[]> {
    if (plain(own).length > 0) return plain(own);
    if (key && holds(plain(portless), key)) return plain(portless);
    return this.#strict ? [] : await this.#known.ours();
  }

  /** As in `ssh`, a list that cannot be read refuses every host. */
  async #isRevokedByOption({ type, blob }: PublicKey): Promise<boolean> {
    const named = this.hop.options.get("RevokedHostKeys");
    if (named === "") return false;
    const file = this.ssh.underHome(this.hop.expand(named));
    const text = attempting(`read ${file} (RevokedHostKeys)`, () => Deno.readTextFileSync(file));
    if (text.startsWith(REVOCATION_LIST_MAGIC)) return await this.ssh.isRevoked(`${type} ${blob}\n`, file);
    const lines = text.split("\n").map((line) => line.trim()).filter((line) => /^[^#]/.test(line));
    if (lines.some((line) => !/^\S+\s+AAAA/.test(line))) {
      throw new Failure("config", `${file} (RevokedHostKeys) has a line that is not a public key.`);
    }
    return lines.some((line) => line.split(/\s+/)[1] === blob);
  }
}

function changed(
  name: string,
  key: PublicKey,
  expected: readonly Entry[],
  remarks: readonly string[],
): Failure {
  const message = `The host key of ${name} has changed, to ${key.type} ${fingerprint(key)}. Someone may be ` +
    "intercepting the connection, so it was refused. If the change is expected, the person can remove the old " +
    `key from ${sourcesOf(expected)} with ssh-keygen -R.`;
  return new Failure("refused", [message, ...remarks].join(" "));
}
