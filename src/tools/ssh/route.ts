/** Resolves a host and its jump hosts as `ssh` would. */
import { hash } from "node:crypto";
import { hostname as localName, userInfo } from "node:os";
import { Failure } from "../../base/failure.ts";
import { defaultAgent } from "../../platform/openssh.ts";
import { expandHome } from "../../platform/paths.ts";
import type { OpenSsh } from "./openssh.ts";
import { type Options, requireSupported } from "./options.ts";

const MAX_HOPS = 8;
const CONNECT_SECONDS = 15;
const KEEP_ALIVE_SECONDS = 15;
/** `[user@]name`. No shell syntax, because `Match exec` and `ProxyCommand` pass it to a shell. */
const DESTINATION = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.:@+-]{0,319}$/u;

export interface Hop {
  /** `user@hostname:port`. It need not tell two machines apart, since a proxy decides where it leads. */
  readonly label: string;
  readonly hostname: string;
  readonly port: number;
  readonly user: string;
  readonly options: Options;
  readonly identityFiles: readonly string[];
  readonly agent: string | undefined;
  readonly proxyCommand: string | undefined;
  readonly connectTimeoutMs: number;
  readonly keepAlive: { readonly intervalMs: number; readonly misses: number };
  /** Fills in `~`, `%` tokens and `${VARIABLES}`. */
  expand(text: string, moreTokens?: Readonly<Record<string, string>>): string;
}

/** The jump hosts in order, and then the host itself. */
export function routeTo(destination: string, ssh: OpenSsh): Promise<Hop[]> {
  if (!DESTINATION.test(destination)) {
    throw new Failure(
      "input",
      `"${destination}" is not a host. Give a name from ssh_list_hosts, or user@host.`,
    );
  }
  const resolve = async (name: string, jump: string, depth: number): Promise<Hop[]> => {
    if (depth > MAX_HOPS) {
      throw new Failure("config", `The ProxyJump settings for ${destination} form a loop.`);
    }
    const options = await ssh.options(name, jump);
    requireSupported(options, depth > 1);
    const hop = hopOf(options, ssh);
    const jumps = options.list("ProxyJump").map((each) => hop.expand(each));
    // As in OpenSSH, the last jump host is reached through those before it, or else by its own settings.
    const last = jumps.pop()?.replace(/^(ssh:\/\/)?/, "ssh://");
    return [...last === undefined ? [] : await resolve(last, jumps.join(","), depth + 1), hop];
  };
  return resolve(destination, "", 1);
}

function tokensOf(options: Options, home: string): Record<string, string> {
  const [h, p, r] = [options.get("HostName"), options.get("Port"), options.get("User")];
  return {
    "%": "%",
    C: hash("sha1", localName() + h + p + r, "hex"),
    d: home,
    h,
    i: String(userInfo().uid),
    j: options.get("ProxyJump"),
    k: options.get("HostKeyAlias") || options.get("Host"),
    l: localName(),
    L: localName().replace(/\..*/, ""),
    n: options.get("Host"),
    p,
    r,
    u: userInfo().username,
  };
}

function hopOf(options: Options, ssh: OpenSsh): Hop {
  const [hostname, port, user] = [options.get("HostName"), Number(options.get("Port")), options.get("User")];
  const tokens = tokensOf(options, ssh.host.home);
  const expand: Hop["expand"] = (text, more = {}) =>
    expandHome(text, ssh.host).replace(
      /%(.)|\$\{(\w+)\}/g,
      (whole, token, variable) => (token ? more[token] ?? tokens[token] : ssh.env[variable]) ?? whole,
    );
  return {
    label: `${user}@${hostname}:${port}`,
    hostname,
    port,
    user,
    options,
    expand,
    identityFiles: options.all("IdentityFile").filter((file) => file !== "none").map((file) => expand(file)),
    agent: agentNamed(options.all("IdentityAgent")[0] ?? "", ssh),
    // Its variables are left to the shell.
    proxyCommand: options.get("ProxyCommand").replace(/%(.)/g, (whole, token) => tokens[token] ?? whole) ||
      undefined,
    connectTimeoutMs: 1000 * (Number(options.get("ConnectTimeout")) || CONNECT_SECONDS),
    keepAlive: {
      intervalMs: 1000 * (Number(options.get("ServerAliveInterval")) || KEEP_ALIVE_SECONDS),
      misses: Number(options.get("ServerAliveCountMax")) || 1,
    },
  };
}

function agentNamed(setting: string, ssh: OpenSsh): string | undefined {
  if (setting === "none") return undefined;
  if (setting === "" || setting === "SSH_AUTH_SOCK") return defaultAgent(ssh.host.os, ssh.env);
  return setting.startsWith("$") ? ssh.host.env(setting.slice(1)) : ssh.underHome(setting);
}
