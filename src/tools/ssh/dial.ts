/** Opens a connection along a route. This module loads ssh2, so it is imported on first use. */
import type { Buffer } from "node:buffer";
import type { Duplex } from "node:stream";
// @ts-types="./ssh2.d.ts"
import ssh2, { type Algorithms, type Client } from "ssh2";
import { Failure } from "../../base/failure.ts";
import { algorithmsFor } from "./algorithms.ts";
import { HostKeys, type OfferedKey } from "./host_keys.ts";
import { identitiesFor } from "./identities.ts";
import type { OpenSsh } from "./openssh.ts";
import { ProxyCommand } from "./proxy_command.ts";
import { publicKeyOf } from "./public_key.ts";
import type { Hop } from "./route.ts";

export interface DialOptions {
  readonly ssh: OpenSsh;
  readonly signal: AbortSignal;
  /** A key that the person has just approved, and that no file holds yet. */
  readonly approved: OfferedKey | undefined;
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
  let proxy: ProxyCommand | undefined;
  const close = () => {
    client?.end();
    for (const part of parts.splice(0).reverse()) part.destroy();
  };
  const cancel = () => onClosed("the call was cancelled");
  options.signal.addEventListener("abort", cancel);
  try {
    for (const [position, hop] of route.entries()) {
      const hostKeys = new HostKeys(hop, position, options.ssh);
      const algorithms = algorithmsFor(hop, await hostKeys.knownTypes());
      const lost = closed.then((reason) => Promise.reject(unreachable(hop, reason)));
      if (!client && hop.proxyCommand) proxy = new ProxyCommand(hop.proxyCommand, options.ssh.env, onClosed);
      const sock = client ? await Promise.race([tunnel(client, hop), lost]) : proxy?.stream;
      const next = client = new ssh2.Client();
      parts.push(...(sock ? [sock] : []), next);
      await Promise.race([logIn(next, { hop, sock, hostKeys, algorithms }, options), lost]);
      next.on("error", ({ message }) => onClosed(message)).on(
        "close",
        () => onClosed(`${hop.label} closed it`),
      );
    }
  } catch (error) {
    const said = error instanceof Failure && error.kind === "system" && await proxy?.errorText();
    close();
    options.signal.throwIfAborted();
    throw said ? new Failure("system", `${error.message} Its ProxyCommand said: ${said}`) : error;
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

interface Leg {
  readonly hop: Hop;
  /** Undefined for a direct connection. */
  readonly sock: Duplex | undefined;
  readonly hostKeys: HostKeys;
  readonly algorithms: Algorithms;
}

async function logIn(
  client: Client,
  { hop, sock, hostKeys, algorithms }: Leg,
  { approved, signal }: DialOptions,
): Promise<void> {
  const { methods, remarks } = await identitiesFor(hop);
  signal.throwIfAborted();
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  let trusted: Buffer | undefined;
  const hostVerifier = (key: Buffer, done: (trusted: boolean) => void): void => {
    // ssh2 calls this again at every rekeying.
    if (trusted) return done(trusted.equals(key));
    hostKeys.verify(publicKeyOf(key), sock ? undefined : client._sock.remoteAddress, approved).then(() => {
      trusted = key;
      done(true);
    }).catch(reject);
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
    algorithms,
    localAddress: hop.options.get("BindAddress") || undefined,
    forceIPv4: hop.options.get("AddressFamily") === "inet",
    forceIPv6: hop.options.get("AddressFamily") === "inet6",
    authHandler: methods,
    readyTimeout: hop.connectTimeoutMs,
    keepaliveInterval: hop.keepAlive.intervalMs,
    keepaliveCountMax: hop.keepAlive.misses,
  });
  await promise;
  client.setNoDelay(true);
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
