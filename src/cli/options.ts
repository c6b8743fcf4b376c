/** The options that every subcommand shares, and what they lead to. */
import type { Command } from "commander";
import { loadSettings } from "../config/load.ts";
import { GROUP_NAMES, type Overrides, type Settings } from "../config/settings.ts";
import { Runtime } from "../gate/runtime.ts";
import { loadGroups, toolsOf } from "../tools/catalogue.ts";

const addNames = (names: string, earlier: string[] = []): string[] => [...earlier, ...names.split(",")];

export function addSettingsOptions(program: Command): void {
  program
    .option("--config <file>", "use this config file instead of ~/.personal-mcp/config.json")
    .option("--read-only", "offer only tools that change nothing")
    .option("--tools <groups>", `offer only these groups: core, default, ${GROUP_NAMES.join(", ")}`, addNames)
    .option("--disable-tools <groups>", "leave out these groups, whatever else says", addNames);
}

export function overridesOf(command: Command): Overrides {
  const { config, readOnly, tools, disableTools } = command.optsWithGlobals<Overrides>();
  return { config, readOnly, tools, disableTools };
}

export function settingsOf(command: Command): Settings {
  return loadSettings(overridesOf(command));
}

/** Runs `work` with a runtime of its own, as a one-shot server. */
export async function withRuntime<T>(
  command: Command,
  work: (runtime: Runtime) => T | Promise<T>,
): Promise<T> {
  const settings = settingsOf(command);
  const runtime = new Runtime(settings, toolsOf(await loadGroups(settings)), "cli");
  try {
    return await work(runtime);
  } finally {
    await runtime.close();
  }
}
