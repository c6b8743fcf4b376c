import type { Command } from "commander";
import { Runtime } from "../gate/runtime.ts";
import { Cloudflared, findCloudflared, type NamedTunnel } from "../mcp/http/cloudflared.ts";
import { HttpKeys, urlWithKey } from "../mcp/http/keys.ts";
import { listenHttp } from "../mcp/http/serve.ts";
import { Failure } from "../platform/failure.ts";
import { stopSignal } from "../platform/stop_signal.ts";
import { announceEndpoint, type Endpoint, liveEndpoints } from "../store/endpoints.ts";
import { runningServers } from "../store/servers.ts";
import { loadGroups, toolsOf } from "../tools/catalogue.ts";
import { settingsOf } from "./options.ts";
import { parsePort } from "./port.ts";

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
  const { config, readOnly, tools, disableTools } = settings.overrides;
  if (readOnly || tools || disableTools) return undefined;
  const running = liveEndpoints(store, "loopback");
  if (port !== undefined) return running.find(({ origin }) => origin.endsWith(`:${port}`));
  if (config !== undefined) return undefined;
  if (running.length <= 1) return running[0];
  const origins = running.map(({ origin }) => origin).join(", ");
  throw new Failure("input", `Several servers are running (${origins}). Choose one with --port.`);
}

async function tunnel(options: Options, command: Command): Promise<void> {
  const named = namedTunnel(options);
  const settings = settingsOf(command);
  const groups = await loadGroups(settings);
  const stopped = stopSignal();
  await using cleanUp = new AsyncDisposableStack();
  const runtime = cleanUp.adopt(new Runtime(settings, toolsOf(groups), "http"), (open) => open.close());
  const [other] = liveEndpoints(runtime.store, "tunnel");
  if (other) throw new Failure("conflict", `A tunnel is already open, at ${other.origin}. Close it first.`);
  const program = await findCloudflared(runtime);

  const running = serverToPublish(runtime, options.port);
  const local = running ??
    cleanUp.adopt(listenHttp({ runtime, groups, port: options.port ?? 0 }), (open) => open.close());
  const keys = new HttpKeys(settings.locations);
  const key = options.sameKey ? keys.current("tunnel") : keys.rotate("tunnel");
  const cloudflared = cleanUp.use(new Cloudflared(runtime, program, local.origin, named));
  const origin = await Promise.race([cloudflared.publicOrigin(), stopped]);
  if (!origin) return;
  announceEndpoint(runtime.store, { server_id: runtime.serverId, kind: "tunnel", origin });
  console.log(urlWithKey(origin, key));
  const what = running ? `the server at ${running.origin}` : settings.pathRules.roots.join(", ");
  console.error(
    `Publishing ${what}. Anyone with the address can read, and ask you for changes. Ctrl+C ends it.`,
  );

  // Another program could take over the port of a server that has stopped.
  const orphaned = Promise.withResolvers<never>();
  const watch = setInterval(() => {
    if (!running || runningServers(runtime.store).some(({ id }) => id === running.server_id)) return;
    orphaned.reject(
      new Failure("system", `The server at ${running.origin} stopped, so the tunnel is closed.`),
    );
  }, WATCH_MS);
  cleanUp.defer(() => clearInterval(watch));
  await Promise.race([cloudflared.failure, orphaned.promise, stopped]);
}

export function define(command: Command): void {
  command.description("serve MCP at a public address, through your cloudflared")
    .option("--port <number>", "publish the server on this port, or start one there", parsePort)
    .option("--name <tunnel>", "run this tunnel of yours instead of a quick one")
    .option("--hostname <host>", "the host name that you routed to that tunnel")
    .option("--same-key", "keep the key of the last tunnel instead of making a new one")
    .action(tunnel);
}
