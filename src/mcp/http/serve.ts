/** MCP over Streamable HTTP, on loopback. */
import { asFailure, errorCode, Failure } from "../../base/failure.ts";
import { stopSignal } from "../../platform/stop_signal.ts";
import { announceEndpoint } from "../../store/endpoints.ts";
import type { McpOptions } from "../server.ts";
import { objectionTo } from "./admission.ts";
import { McpEndpoint } from "./endpoint.ts";
import { HttpKeys, withoutUrlKeys } from "./keys.ts";
import { refusal } from "./refusal.ts";
import { RefusalLog } from "./refusal_log.ts";

/** How long responses that are under way get to finish, before their connections are cut. */
const CLOSE_GRACE_MS = 1000;

export interface HttpOptions extends Omit<McpOptions, "callerOf"> {
  /** Left out: `http.port`. */
  readonly port?: number;
}

export interface HttpListener {
  readonly origin: string;
  toolsChanged(): void;
  close(): Promise<void>;
}

/**
 * Only `request.signal` tells that a client has hung up, and Deno warns once that it also fires after a whole
 * response, which does no harm. The flag that it advises has no effect in a binary (Deno's cli/rt/run.rs).
 */
function dropLegacyAbortWarning(): void {
  const { warn } = console;
  console.warn = (...parts) => String(parts[0]).includes("no-legacy-abort") ? undefined : warn(...parts);
}

function bind(port: number, signal: AbortSignal, handler: Deno.ServeHandler): Deno.HttpServer<Deno.NetAddr> {
  try {
    return Deno.serve({ hostname: "127.0.0.1", port, signal, onListen() {} }, handler);
  } catch (error) {
    if (errorCode(error) !== "EADDRINUSE") throw asFailure(error, `listen on port ${port}`);
    throw new Failure(
      "config",
      `Port ${port} is in use. See \`personal-mcp status\`, or choose another with --port.`,
    );
  }
}

export function listenHttp({ port, ...options }: HttpOptions): HttpListener {
  const { runtime } = options;
  const objection = objectionTo(runtime);
  if (objection) throw new Failure("refused", objection);
  new HttpKeys(runtime.settings.locations).current("http");

  dropLegacyAbortWarning();
  const cutOff = new AbortController();
  const server = bind(
    port ?? runtime.settings.config.http.port,
    cutOff.signal,
    async (request, { completed }) => {
      try {
        const response = await endpoint.handle(request, completed.catch(() => {}));
        if (response.status >= 400) await runtime.service(RefusalLog).report(request, response);
        return response;
      } catch (error) {
        runtime.log.write("WARNING", `HTTP: ${withoutUrlKeys(asFailure(error).message)}`);
        return refusal(500, "The request could not be served. The server's log says why.");
      }
    },
  );
  const endpoint = new McpEndpoint(options, server.addr.port);
  const origin = `http://127.0.0.1:${server.addr.port}`;
  announceEndpoint(runtime.store, { server_id: runtime.serverId, kind: "loopback", origin });
  return {
    origin,
    toolsChanged: () => endpoint.toolsChanged(),
    async close() {
      await endpoint.close();
      const late = setTimeout(() => cutOff.abort(), CLOSE_GRACE_MS);
      await server.shutdown();
      clearTimeout(late);
    },
  };
}

/** Serves until the process is told to stop. */
export async function serveHttp(
  options: HttpOptions,
  onListen?: (listener: HttpListener) => void,
): Promise<void> {
  const stopped = stopSignal();
  const listener = listenHttp(options);
  onListen?.(listener);
  console.error(
    `Serving MCP at ${listener.origin}/mcp. For the address with its key, run: personal-mcp keys url`,
  );
  await stopped;
  await listener.close();
}
