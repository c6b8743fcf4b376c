/** The entry that makes a client start this build. */
import { resolve } from "node:path";
import { locate } from "../../config/load.ts";
import type { Overrides } from "../../config/settings.ts";
import type { Host } from "../../platform/host.ts";
import { expandHome } from "../../platform/paths.ts";
import { selfLaunch } from "../../platform/self.ts";
import type { Entry } from "./client_config.ts";

/** The last word of a command line that starts us: the binary, the npm package, the bundle or the source. */
const OUR_PROGRAM = /(^|[\\/])(personal-mcp(-[\w-]+|@[\w.-]+)?(\.exe|\.cmd)?|main\.[jt]s)$/i;

function optionsFor({ config, readOnly, tools, disableTools }: Overrides, host: Host): string[] {
  return [
    ...(config === undefined ? [] : ["--config", resolve(expandHome(config, host))]),
    ...(readOnly ? ["--read-only"] : []),
    ...(tools ? ["--tools", tools.join()] : []),
    ...(disableTools ? ["--disable-tools", disableTools.join()] : []),
  ];
}

export function commandLineOf({ command, args }: Entry): string[] {
  return [command ?? [], args ?? []].flat().map(String);
}

/** The options and folders that an entry passes to us. Undefined if it starts something else. */
export function optionsIn(entry: Entry): string[] | undefined {
  const words = commandLineOf(entry);
  const program = words.findIndex((word) => OUR_PROGRAM.test(word));
  return program < 0 ? undefined : words.slice(program + 1);
}

/** Without new options, those of the `old` entry carry over, so that an update never drops `--read-only`. */
export function entryFor(overrides: Overrides, host: Host, old: Entry = {}): Entry {
  const { command, args } = selfLaunch();
  const given = optionsFor(overrides, host);
  const options = given.length > 0 ? given : optionsIn(old) ?? [];
  // A remote server's keys would contradict a command.
  const kept = "command" in old ? old : {};
  const home = host.env("PERSONAL_MCP_HOME") &&
    { env: { ...Object(kept.env), PERSONAL_MCP_HOME: locate({}, host).home } };
  return { ...kept, command, args: [...args, ...options], ...home };
}
