import type { Command } from "commander";
import { Failure } from "../base/failure.ts";
import type { Runtime } from "../gate/runtime.ts";
import { Cloudflared, findCloudflared, type NamedTunnel } from "../mcp/http/cloudflared.ts";
import { HttpKeys, urlWithKey } from "../mcp/http/keys.ts";
import { RefusalLog } from "../mcp/http/refusal_log.ts";
import { listenHttp } from "../mcp/http/serve.ts";
import { stopSignal } from "../platform/stop_signal.ts";
import { announceEndpoint, type Endpoint, liveEndpoints } from "../store/endpoints.ts";
import { runningServers } from "../store/servers.ts";
import { parsePort, running, settingsOf } from "./options.ts";
import { followConfig } from "./serve.ts";

const WATCH_MS = 500;

interface Options {
  readonly port?: number;
  readonly name?: string;
  readonly hostname?: string;
  readonly sameKey?: boolean;
}

function namedTunnel({ name, hostname }: Options): NamedTunnel | undefined {
  if (name === undefined && hostname === undefined) return undefined;
  if (name === undefined || hostname === undefined) {
    throw new Failure("input", "A named tunnel needs both --name and --hostname.");
  }
  if (!/^\w/.test(name)) throw new Failure("input", "--name must start with a letter or digit.");
  if (!/^[a-z0-9-]+(\.[a-z0-9-]+)+$/i.test(hostname)) {
    throw new Failure("input", "--hostname takes a bare name, such as mcp.example.com.");
  }
  return { name, hostname: hostname.toLowerCase() };
}

/** A running server, unless this command has options that it would not honour. Then it serves by itself. */
function serverToPublish({ store, settings }: Runtime, port: number | undefined): Endpoint | undefined {
  const { config, folders, readOnly, tools, disableTools } = settings.overrides;
  if (folders || readOnly || tools || disableTools) return undefined;
  const servers = liveEndpoints(store, "loopback");
  if (port !== undefined) return servers.find(({ origin }) => origin.endsWith(`:${port}`));
  if (config !== undefined) return undefined;
  if (servers.length <= 1) return servers[0];
  const origins = servers.map(({ origin }) => origin).join(", ");
  throw new Failure("input", `Several servers are running (${origins}). Choose one with --port.`);
}

function serveHere(runtime: Runtime, port: number, cleanUp: AsyncDisposableStack): string {
  const listener = cleanUp.adopt(listenHttp({ runtime, port }), (open) => open.close());
  cleanUp.use(followConfig(runtime, () => listener.toolsChanged()));
  return listener.origin;
}

/** Rejects when the server has stopped, because another program could then take over its port. */
function watchServer({ store }: Runtime, server: Endpoint, cleanUp: AsyncDisposableStack): Promise<never> {
  const { promise, reject } = Promise.withResolvers<never>();
  const timer = setInterval(() => {
    if (runningServers(store).some(({ id }) => id === server.server_id)) return;
    reject(new Failure("system", `The server at ${server.origin} stopped, so the tunnel is closed.`));
  }, WATCH_MS);
  cleanUp.defer(() => clearInterval(timer));
  return promise;
}

async function tunnel(runtime: Runtime, options: Options): Promise<void> {
  const { store, settings, serverId } = runtime;
  const named = namedTunnel(options);
  const [other] = liveEndpoints(store, "tunnel");
  if (other) throw new Failure("conflict", `A tunnel is already open, at ${other.origin}. Close it first.`);
  const program = await findCloudflared(runtime);

  const stopped = stopSignal();
  await using cleanUp = new AsyncDisposableStack();
  const server = serverToPublish(runtime, options.port);
  const local = server?.origin ?? serveHere(runtime, options.port ?? 0, cleanUp);
  if (server) cleanUp.use(runtime.service(RefusalLog).follow());
  const cloudflared = cleanUp.use(new Cloudflared(runtime, program, local, named));
  const ended = Promise.race([
    stopped,
    cloudflared.failure,
    ...server ? [watchServer(runtime, server, cleanUp)] : [],
  ]);
  const origin = await Promise.race([cloudflared.publicOrigin, ended]);
  if (!origin) return;

  const keys = new HttpKeys(settings.locations);
  const key = options.sameKey ? keys.current("tunnel") : keys.rotate("tunnel");
  announceEndpoint(store, { server_id: serverId, kind: "tunnel", origin });
  console.log(urlWithKey(origin, key));
  const what = server ? `the server at ${local}` : settings.pathRules.roots.join(", ");
  console.error(
    `Publishing ${what}. Anyone with the address can read, and ask you for changes. Ctrl+C ends it.`,
  );
  await ended;
}

export function define(command: Command): void {
  command.description("serve MCP at a public address, through your cloudflared")
    .option("--port <number>", "publish the server on this port, or start one there", parsePort)
    .option("--name <tunnel>", "run this tunnel of yours instead of a quick one")
    .option("--hostname <host>", "the host name that you routed to that tunnel")
    .option("--same-key", "keep the key of the last tunnel instead of making a new one")
    .action((options: Options) =>
      running(settingsOf(command), "http", (runtime) => tunnel(runtime, options))
    );
}
