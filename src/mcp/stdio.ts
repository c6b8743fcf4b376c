import type { Server } from "@modelcontextprotocol/server";
import { serveStdio as serveWithSdk } from "@modelcontextprotocol/server/stdio";
import { DESKTOP_VARIABLES } from "../platform/client_files.ts";
import { DirectCalls } from "./direct_calls.ts";
import { LineTransport } from "./line_transport.ts";
import { createMcpServer, type McpOptions } from "./server.ts";

/** `ended` resolves when the client has gone. */
export function serveStdio(
  options: McpOptions,
): { ended: Promise<void>; toolsChanged(): void; close(): Promise<void> } {
  // Libraries log with these, and anything but JSON-RPC on standard output breaks the client.
  console.log = console.info = console.debug = console.error;
  // Gemini CLI passes an unset variable on as empty, and an empty XAUTHORITY locks us out of the display.
  for (const name of DESKTOP_VARIABLES) if (Deno.env.get(name) === "") Deno.env.delete(name);
  const transport = new LineTransport();
  let server: Server | undefined;
  const connect = ({ era }: { era: string }) => {
    server = createMcpServer(options);
    if (era === "legacy") transport.direct = new DirectCalls(server, options.runtime, transport);
    return server;
  };
  const handle = serveWithSdk(connect, {
    transport,
    onerror: (error) => options.runtime.log.write("WARNING", `stdio: ${error.message}`),
  });
  return {
    ended: transport.ended,
    toolsChanged: () => void server?.sendToolListChanged().catch(() => {}),
    close: () => handle.close(),
  };
}
