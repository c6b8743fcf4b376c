/** Resolves a host and its jump hosts as `ssh` would. */
import { hostname as localName, userInfo } from "node:os";
import { Failure } from "../../base/failure.ts";
import { defaultAgent, pathsInList } from "../../platform/openssh.ts";
import { expandHome } from "../../platform/paths.ts";
import { type KnownKeys, knownKeys } from "./host_keys.ts";
import type { OpenSsh } from "./openssh.ts";

const MAX_HOPS = 8;
const CONNECT_SECONDS = 15;
const KEEP_ALIVE_SECONDS = 15;
/** `[user@]name`. No shell syntax, because `Match exec` and `ProxyCommand` pass it to a shell. */
const DESTINATION = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.:@+-]{0,319}$/u;

export interface Hop {
  /** `user@hostname:port`. */
  readonly label: string;
  readonly hostname: string;
  readonly port: number;
  readonly user: string;
  readonly known: KnownKeys;
  /** `StrictHostKeyChecking yes`: an unknown key is refused rather than shown. */
  readonly strict: boolean;
  readonly identityFiles: readonly string[];
  readonly identitiesOnly: boolean;
  readonly agent: string | undefined;
  readonly proxyCommand: string | undefined;
  readonly connectTimeoutMs: number;
  readonly keepAlive: { readonly intervalMs: number; readonly misses: number };
}

/** The jump hosts in order, and then the host itself. */
export function routeTo(destination: string, ssh: OpenSsh, ownKnownHosts: string): Promise<Hop[]> {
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
    const jumps = options.get("proxyjump")?.[0]?.split(",") ?? [];
    // As in OpenSSH, the last jump host is reached through those before it, or else by its own settings.
    const last = jumps.pop()?.replace(/^(ssh:\/\/)?/, "ssh://");
    const before = last === undefined ? [] : await resolve(last, jumps.join(","), depth + 1);
    return [...before, await hopOf(options, ssh, ownKnownHosts)];
  };
  return resolve(destination, "", 1);
}

async function hopOf(options: Map<string, string[]>, ssh: OpenSsh, ownKnownHosts: string): Promise<Hop> {
  const value = (name: string): string => options.get(name)?.[0] ?? "";
  const [hostname, port, user] = [value("hostname"), Number(value("port")), value("user")];
  const tokens: Record<string, string> = {
    "%": "%",
    d: ssh.host.home,
    h: hostname,
    i: String(userInfo().uid),
    k: value("hostkeyalias") || value("host"),
    l: localName(),
    L: localName().replace(/\..*/, ""),
    n: value("host"),
    p: String(port),
    r: user,
    u: userInfo().username,
  };
  const withTokens = (text: string) => text.replace(/%(.)/g, (whole, token) => tokens[token] ?? whole);
  const withVariables = (text: string) =>
    text.replace(/\$\{(\w+)\}/g, (whole, name) => ssh.env[name] ?? whole);
  const files = ["userknownhostsfile", "globalknownhostsfile"].flatMap((name) =>
    pathsInList(value(name), ssh.env)
  )
    .map((file) => ssh.underHome(expandHome(file, ssh.host)));
  return {
    label: `${user}@${hostname}:${port}`,
    hostname,
    port,
    user,
    known: await knownKeys({ hostname, port, alias: value("hostkeyalias") }, [...files, ownKnownHosts], ssh),
    strict: value("stricthostkeychecking") === "true",
    identityFiles: (options.get("identityfile") ?? [])
      .map((file) => withVariables(withTokens(expandHome(file, ssh.host)))),
    identitiesOnly: value("identitiesonly") === "yes",
    agent: agentNamed(value("identityagent"), ssh),
    proxyCommand: withTokens(value("proxycommand")) || undefined,
    connectTimeoutMs: 1000 * (Number(value("connecttimeout")) || CONNECT_SECONDS),
    keepAlive: {
      intervalMs: 1000 * (Number(value("serveraliveinterval")) || KEEP_ALIVE_SECONDS),
      misses: Number(value("serveralivecountmax")) || 1,
    },
  };
}

function agentNamed(setting: string, ssh: OpenSsh): string | undefined {
  if (setting === "none") return undefined;
  if (setting === "" || setting === "SSH_AUTH_SOCK") return defaultAgent(ssh.host.os, ssh.env);
  return setting.startsWith("$") ? ssh.host.env(setting.slice(1)) : ssh.underHome(setting);
}
