/** Opens a connection along a route. This module loads ssh2, so it is imported on first use. */
import type { Buffer } from "node:buffer";
import { spawn } from "node:child_process";
import { Duplex } from "node:stream";
// @ts-types="./ssh2.d.ts"
import ssh2, { type Client } from "ssh2";
import { Failure } from "../../base/failure.ts";
import { OS } from "../../platform/host.ts";
import { proxyShellLine } from "../../platform/openssh.ts";
import type { Environment } from "../../platform/programs.ts";
import { fingerprint, hostKeyError, type OfferedKey, UnknownKey } from "./host_keys.ts";
import { identitiesFor } from "./identities.ts";
import type { Hop } from "./route.ts";

const KEY_ALGORITHMS = [
  "ssh-ed25519",
  "ecdsa-sha2-nistp256",
  "ecdsa-sha2-nistp384",
  "ecdsa-sha2-nistp521",
  "rsa-sha2-512",
  "rsa-sha2-256",
];

export interface DialOptions {
  readonly env: Environment;
  readonly signal: AbortSignal;
  /** Whether the person approved this key, which no file holds yet. */
  accepts(key: OfferedKey): boolean;
}

export interface Connection {
  readonly client: Client;
  /** Resolves with the reason when any part of the route closes. */
  readonly closed: Promise<string>;
  close(): void;
}

export async function dial(route: readonly Hop[], options: DialOptions): Promise<Connection> {
  const { promise: closed, resolve: onClosed } = Promise.withResolvers<string>();
  const parts: { destroy(): unknown }[] = [];
  let client: Client | undefined;
  const close = () => {
    client?.end();
    for (const part of parts.splice(0).reverse()) part.destroy();
  };
  const cancel = () => onClosed("the call was cancelled");
  options.signal.addEventListener("abort", cancel);
  try {
    for (const hop of route) {
      const lost = closed.then((reason) => Promise.reject(unreachable(hop, reason)));
      const sock = client
        ? await Promise.race([tunnel(client, hop), lost])
        : proxyFor(hop, options.env, onClosed);
      const next = client = new ssh2.Client();
      parts.push(...(sock ? [sock] : []), next);
      await Promise.race([logIn(next, { hop, sock }, options), lost]);
      next.on("error", ({ message }) => onClosed(message)).on(
        "close",
        () => onClosed(`${hop.label} closed it`),
      );
    }
  } catch (error) {
    close();
    options.signal.throwIfAborted();
    throw error;
  } finally {
    options.signal.removeEventListener("abort", cancel);
  }
  void closed.then(close);
  return { client: client as Client, closed, close };
}

const unreachable = (hop: Hop, reason: string): Failure =>
  new Failure("system", `Cannot connect to ${hop.label}: ${reason}.`);

function tunnel(through: Client, hop: Hop): Promise<Duplex> {
  const { promise, resolve, reject } = Promise.withResolvers<Duplex>();
  const timer = setTimeout(reject, hop.connectTimeoutMs, unreachable(hop, "the jump host got no answer"));
  through.forwardOut("127.0.0.1", 0, hop.hostname, hop.port, (error, stream) => {
    clearTimeout(timer);
    if (error) reject(unreachable(hop, `the jump host says: ${error.message}`));
    else resolve(stream);
  });
  return promise;
}

function proxyFor(
  { proxyCommand }: Hop,
  env: Environment,
  onEnd: (reason: string) => void,
): Duplex | undefined {
  if (proxyCommand === undefined) return undefined;
  const child = spawn(proxyShellLine(proxyCommand, OS), {
    shell: true,
    env,
    stdio: ["pipe", "pipe", "ignore"],
  });
  child.on("error", ({ message }) => onEnd(`its ProxyCommand failed: ${message}`));
  child.on("exit", (code) => onEnd(`its ProxyCommand ended with ${code}`));
  // The types allow only a pair of web streams here, but Node takes its own too.
  const pipes = { readable: child.stdout, writable: child.stdin };
  return Duplex.from(pipes as never).on("close", () => child.kill())
    .on("error", ({ message }) => onEnd(`its ProxyCommand failed: ${message}`));
}

async function logIn(
  client: Client,
  { hop, sock }: { hop: Hop; sock?: Duplex },
  { accepts, signal }: DialOptions,
): Promise<void> {
  const { methods, remarks } = await identitiesFor(hop);
  signal.throwIfAborted();
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  // ssh2 calls this again at every rekeying.
  const hostVerifier = (key: Buffer): boolean => {
    const objection = hostKeyError(key, hop.known);
    const isNew = objection instanceof UnknownKey;
    if (objection === undefined || (isNew && !hop.strict && accepts(objection.offered))) return true;
    reject(isNew && hop.strict ? refusedAsUnknown(objection.offered) : objection);
    return false;
  };
  client.on("ready", resolve).on("close", () => reject(unreachable(hop, "it closed the connection")));
  client.on("error", ({ level, message }: Error & { level?: string }) => {
    // After an agent's refusal to sign, the next key is tried.
    if (level === "agent") remarks.push(`the agent failed (${message})`);
    else reject(level === "client-authentication" ? loginRefused(hop, remarks) : unreachable(hop, message));
  });
  client.connect({
    host: hop.hostname,
    port: hop.port,
    username: hop.user,
    sock,
    hostVerifier,
    algorithms: { serverHostKey: algorithmsFor(hop) },
    authHandler: methods,
    readyTimeout: hop.connectTimeoutMs,
    keepaliveInterval: hop.keepAlive.intervalMs,
    keepaliveCountMax: hop.keepAlive.misses,
  });
  await promise;
  client.setNoDelay(true);
}

/** Puts the known key types first. Otherwise a host with several keys could seem to have changed its key. */
function algorithmsFor({ known }: Hop): string[] {
  const types = (known.keys.length > 0 ? known.keys : known.portless).map(({ type }) => type);
  const isKnown = (algorithm: string) => types.includes(algorithm.startsWith("rsa-") ? "ssh-rsa" : algorithm);
  return [...new Set([...KEY_ALGORITHMS.filter(isKnown), ...KEY_ALGORITHMS])];
}

function refusedAsUnknown(key: OfferedKey): Failure {
  return new Failure(
    "refused",
    `The key of ${key.name} (${fingerprint(key)}) is not in known_hosts, and the SSH config sets ` +
      "StrictHostKeyChecking yes. Only the person can add it.",
  );
}

function loginRefused({ label }: Hop, remarks: readonly string[]): Failure {
  return new Failure(
    "config",
    `${label} accepted no key: ${
      remarks.join("; ")
    }. Passwords are never asked for: the person can load a key ` +
      "with ssh-add, or name one with IdentityFile.",
  );
}
