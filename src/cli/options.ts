/** The options that subcommands share, and what they lead to. */
import { type Command, InvalidArgumentError } from "commander";
import { asFailure } from "../base/failure.ts";
import { recoverInterruptedChanges } from "../changes/recovery.ts";
import { type GroupFlag, groupsNamed } from "../config/groups.ts";
import { loadSettings } from "../config/load.ts";
import { GROUP_NAMES, type Overrides, type Settings } from "../config/settings.ts";
import { Runtime } from "../gate/runtime.ts";
import { importPythonAudit } from "../store/python/audit.ts";
import type { Transport } from "../store/servers.ts";
import { loadGroups, toolsOf } from "../tools/catalogue.ts";

const addGroups = (flag: GroupFlag) => (names: string, earlier: string[] = []): string[] => {
  try {
    return [...earlier, ...groupsNamed(flag, names.split(","))];
  } catch (error) {
    throw new InvalidArgumentError(asFailure(error).message);
  }
};

/** For a `--limit` option. */
export function parseLimit(typed: string): number {
  if (/^[1-9]\d{0,8}$/.test(typed)) return Number(typed);
  throw new InvalidArgumentError("Give a whole number from 1 up.");
}

/** For a `--port` option. 0 asks for a free one. */
export function parsePort(typed: string): number {
  if (/^\d+$/.test(typed) && Number(typed) <= 65_535) return Number(typed);
  throw new InvalidArgumentError("Give a number from 0 to 65535.");
}

export function addSettingsOptions(program: Command): void {
  program
    .option("--config <file>", "use this config file instead of ~/.personal-mcp/config.json")
    .option(
      "--folder <folder>",
      "also allow this folder; may be repeated",
      (folder, earlier: string[] = []) => [...earlier, folder],
    )
    .option("--read-only", "offer only tools that change nothing")
    .option(
      "--tools <groups>",
      `offer only these groups: core, default, ${GROUP_NAMES.join(", ")}`,
      addGroups("--tools"),
    )
    .option(
      "--disable-tools <groups>",
      "leave out these groups, whatever else says",
      addGroups("--disable-tools"),
    );
}

export function overridesOf(command: Command): Overrides {
  const { config, readOnly, tools, disableTools, folder } = command.optsWithGlobals<
    Overrides & { folder?: string[] }
  >();
  return { config, readOnly, tools, disableTools, folders: folder };
}

export function settingsOf(command: Command): Settings {
  return loadSettings(overridesOf(command));
}

type Work<T> = (runtime: Runtime) => T | Promise<T>;

/** Starts a runtime, does `work` with it and shuts it down. */
export async function running<T>(settings: Settings, transport: Transport, work: Work<T>): Promise<T> {
  const runtime = new Runtime(settings, toolsOf(await loadGroups(settings)), transport);
  try {
    importPythonAudit(runtime);
    await recoverInterruptedChanges(runtime);
    return await work(runtime);
  } finally {
    await runtime.close();
  }
}

/** For a subcommand that is a one-shot server. */
export function withRuntime<T>(command: Command, work: Work<T>): Promise<T> {
  return running(settingsOf(command), "cli", work);
}
