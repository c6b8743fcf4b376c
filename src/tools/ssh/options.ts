/** A host's options as `ssh -G` prints them, and those among them that we cannot follow. */
import { Failure } from "../../base/failure.ts";

export class Options {
  readonly #values = new Map<string, string[]>();

  constructor(readonly printed: string) {
    for (const [, name = "", value = ""] of printed.matchAll(/^(\S+) (.*)$/gm)) {
      this.#values.set(name, [...this.all(name), value]);
    }
  }

  all(name: string): string[] {
    return this.#values.get(name.toLowerCase()) ?? [];
  }

  /** Empty if it is not set, or set to `none`. */
  get(name: string): string {
    const [value = ""] = this.all(name);
    return value === "none" ? "" : value;
  }

  list(name: string): string[] {
    return this.get(name).split(",").filter((item) => item !== "");
  }

  isOn(name: string): boolean {
    return !/^(no|false|)$/.test(this.get(name));
  }

  /** Of these options, the ones that are on. */
  among(names: readonly string[]): string[] {
    return names.filter((name) => this.isOn(name));
  }
}

/** With any of these ignored, we would connect, log in or run a command where `ssh` would not. */
export function requireSupported(options: Options, isJumpHost: boolean): void {
  const methods = options.list("PreferredAuthentications");
  const onlyKeys = "only keys can log in here";
  const [, refusal] = ([
    [options.isOn("BindInterface"), "BindInterface, which is not supported (BindAddress is)"],
    [
      options.isOn("ProxyUseFdpass") && options.isOn("ProxyCommand"),
      "ProxyUseFdpass, which is not supported",
    ],
    [!options.isOn("PubkeyAuthentication"), `PubkeyAuthentication no, and ${onlyKeys}`],
    [
      options.get("PubkeyAuthentication") === "host-bound",
      "PubkeyAuthentication host-bound, which is not supported",
    ],
    [
      methods.length > 0 && !methods.includes("publickey"),
      `PreferredAuthentications without publickey, and ${onlyKeys}`,
    ],
    [!isJumpHost && options.isOn("RemoteCommand"), "RemoteCommand, with which ssh runs no other command"],
  ] as const).find(([applies]) => applies) ?? [];
  if (refusal === undefined) return;
  throw new Failure(
    "config",
    `The SSH config for ${options.get("host")} sets ${refusal}. The person can add a Host without it.`,
  );
}

/** Ways in which `ssh` would accept a host's key that no known_hosts file holds. We never do. */
export function unusedTrust(options: Options): string[] {
  const strictness = options.get("StrictHostKeyChecking").replace("false", "no");
  return [
    ...strictness === "no" || strictness === "accept-new" ? [`StrictHostKeyChecking ${strictness}`] : [],
    ...options.among(["VerifyHostKeyDNS", "NoHostAuthenticationForLocalhost", "GSSAPIKeyExchange"]),
  ];
}

/** Ways to log in that `ssh` would try besides plain keys. */
export function unusedLogins(options: Options): string[] {
  return options.among([
    "CertificateFile",
    "PKCS11Provider",
    "GSSAPIAuthentication",
    "HostbasedAuthentication",
  ]);
}
