import type { Command } from "commander";
import { loadSettings } from "../config/load.ts";
import { watchConfig } from "../config/watch.ts";
import type { Runtime } from "../gate/runtime.ts";
import { lstatIfExists } from "../platform/real_path.ts";
import { NAME, VERSION } from "../platform/self.ts";
import { stopSignal } from "../platform/stop_signal.ts";
import { loadGroups, toolsOf } from "../tools/catalogue.ts";
import { overridesOf, parsePort, running } from "./options.ts";
import { warmUp } from "./warm_up.ts";

const TERMINAL_HINT = "personal-mcp is waiting for an MCP client on standard input; Ctrl+C stops it.\n" +
  "To add it to a client, run `personal-mcp install`. For everything else, `personal-mcp --help`.";

interface Options {
  readonly http?: boolean;
  readonly port?: number;
}

/** For a command that serves: reports the config's oddities, and applies its changes until disposed of. */
export function followConfig(runtime: Runtime, toolsChanged: () => void): Disposable {
  const warn = (message: string) => {
    console.error(`personal-mcp: ${message}`);
    runtime.log.write("WARNING", message);
  };
  runtime.settings.warnings.forEach(warn);
  return watchConfig(runtime.settings, {
    async changed(settings) {
      runtime.reconfigure(settings, toolsOf(await loadGroups(settings)));
      toolsChanged();
    },
    rejected: warn,
  });
}

async function serve(runtime: Runtime, { http, port }: Options): Promise<void> {
  runtime.log.write(
    "INFO",
    `${NAME} ${VERSION} started on ${runtime.transport} with ${runtime.tools.size} tools`,
  );
  let clients: { toolsChanged(): void } | undefined;
  using _config = followConfig(runtime, () => clients?.toolsChanged());
  if (http) {
    const { serveHttp } = await import("../mcp/http/serve.ts");
    using _warming = warmUp(runtime);
    return await serveHttp({ runtime, port }, (listener) => clients = listener);
  }
  if (Deno.stdin.isTerminal()) console.error(TERMINAL_HINT);
  // Not at the top, since every other subcommand would wait for the SDK to load.
  const { serveStdio } = await import("../mcp/stdio.ts");
  const connection = clients = serveStdio({ runtime });
  using _warming = warmUp(runtime);
  await Promise.race([connection.ended, stopSignal()]);
  await connection.close();
}

export function define(command: Command): void {
  command.description("serve MCP on standard input and output, or over HTTP")
    .argument("[folders...]", "folders to allow, on top of those in the config")
    .option("--http", "serve Streamable HTTP on 127.0.0.1 instead")
    .option("--port <number>", "the port for --http", parsePort)
    .action((folders: string[], options: Options) => {
      const mistyped = folders.find((folder) => /^[\w-]+$/.test(folder) && !lstatIfExists(folder));
      if (mistyped) {
        command.error(`error: "${mistyped}" is neither a command nor a folder`);
      }
      if (options.port !== undefined && !options.http) command.error("error: --port goes with --http");
      const overrides = overridesOf(command);
      const settings = loadSettings({ ...overrides, folders: [...folders, ...overrides.folders ?? []] });
      return running(settings, options.http ? "http" : "stdio", (runtime) => serve(runtime, options));
    });
}
