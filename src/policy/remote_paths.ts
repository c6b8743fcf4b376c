/** Which paths on another host are secret. They are judged by name, wherever that host keeps its homes. */
import { posix } from "node:path";
import { PathPolicy, type PathRules } from "./paths.ts";

const HOME = "/home/~";
const ANY_HOME = /^\/(root|(home|Users)\/[^/]+)(?=\/|$)/;
const PEM_WILDCARD = /^(\*\*[\\/])?\*\.pem$/i;
/** On this machine the roots keep these out of reach. A remote host has no roots. */
const SYSTEM_SECRETS = [
  "/etc/shadow*",
  "/etc/gshadow*",
  "/etc/ssh/*_key",
  "/etc/ssl/private",
  "/proc/*/environ",
];

export class RemotePaths {
  readonly #policy: PathPolicy;

  constructor(private readonly local: PathRules) {
    const deny = [...local.deny, ...SYSTEM_SECRETS];
    const state = [`${HOME}/.personal-mcp`];
    this.#policy = new PathPolicy({ ...local, os: "linux", home: HOME, caseBlind: true, deny, state });
  }

  /** The rule that hides a path, if one does. A relative path starts at the home. */
  hidingRule(path: string): string | undefined {
    const absolute = posix.normalize(path.startsWith("/") ? path : `${HOME}/${path.replace(/^~[^/]*/, "")}`);
    const denial = this.#policy.denial(absolute.replace(ANY_HOME, HOME), false);
    return denial?.kind === "bulk" ? undefined : denial?.rule;
  }

  /** The rules for a file that is known to hold only certificates. */
  forCertificates(): RemotePaths {
    return new RemotePaths({
      ...this.local,
      deny: this.local.deny.filter((rule) => !PEM_WILDCARD.test(rule)),
    });
  }

  runsLater(absolute: string): boolean {
    return this.#policy.runsLater(absolute.replace(ANY_HOME, HOME));
  }
}
