import type { Command } from "commander";
import { loadSettings } from "../config/load.ts";
import { Runtime } from "../gate/runtime.ts";
import { serveStdio } from "../mcp/stdio.ts";
import { Failure } from "../platform/failure.ts";
import { OS } from "../platform/host.ts";
import { lstatIfExists } from "../platform/real_path.ts";
import { loadGroups, toolsOf } from "../tools/catalogue.ts";
import { overridesOf } from "./options.ts";

const TERMINAL_HINT = "personal-mcp is waiting for an MCP client on standard input; Ctrl+C stops it.\n" +
  "To add it to a client, run `personal-mcp install`. For everything else, `personal-mcp --help`.";

function stopSignal(): Promise<void> {
  const signals: Deno.Signal[] = OS === "windows" ? ["SIGINT", "SIGBREAK"] : ["SIGINT", "SIGTERM", "SIGHUP"];
  return new Promise((resolve) => signals.forEach((signal) => Deno.addSignalListener(signal, resolve)));
}

async function serve(folders: string[], command: Command): Promise<void> {
  const mistyped = folders.find((folder) => /^[\w-]+$/.test(folder) && !lstatIfExists(folder));
  if (mistyped) throw new Failure("input", `"${mistyped}" is neither a command nor a folder. See --help.`);
  const settings = loadSettings({ ...overridesOf(command), folders });
  const groups = await loadGroups(settings);
  const runtime = new Runtime(settings, toolsOf(groups), "stdio");
  try {
    for (const warning of settings.warnings) {
      console.error(`personal-mcp: ${warning}`);
      runtime.log.write("WARNING", warning);
    }
    if (Deno.stdin.isTerminal()) console.error(TERMINAL_HINT);
    const connection = serveStdio({ runtime, groups });
    await Promise.race([connection.ended, stopSignal()]);
    await connection.close();
  } finally {
    await runtime.close();
  }
}

export function define(command: Command): void {
  command.description("serve MCP on standard input and output")
    .argument("[folders...]", "folders to allow, on top of those in the config")
    .action((folders: string[]) => serve(folders, command));
}
