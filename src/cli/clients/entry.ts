/** The entry that makes a client start this build. */
import { resolve } from "node:path";
import { locate } from "../../config/load.ts";
import type { Overrides } from "../../config/settings.ts";
import type { Host } from "../../platform/host.ts";
import { expandHome } from "../../platform/paths.ts";
import { selfLaunch } from "../../platform/self.ts";
import type { Entry } from "./client_config.ts";

const OUR_COMMAND = /(^|[\\/])personal-mcp(-[\w.-]+|@[\w.-]+)?(\.exe|\.cmd)?$/i;
/** Programs that start us, and the argument after which our own options begin. */
const LAUNCHERS = [
  [/(^|[\\/])deno(\.exe)?$/i, /(^|[\\/])main\.[jt]s$/],
  [/(^|[\\/])npx(\.cmd)?$/i, OUR_COMMAND],
] as const;

function optionsFor(
  { config, folders = [], readOnly, tools, disableTools }: Overrides,
  host: Host,
): string[] {
  const absolute = (path: string) => resolve(expandHome(path, host));
  return [
    ...(config === undefined ? [] : ["--config", absolute(config)]),
    ...folders.flatMap((folder) => ["--folder", absolute(folder)]),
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
  const [command = "", ...args] = commandLineOf(entry);
  if (OUR_COMMAND.test(command)) return args;
  const last = LAUNCHERS.find(([launcher]) => launcher.test(command))?.[1];
  const index = args.findIndex((word) => last?.test(word));
  return index < 0 ? undefined : args.slice(index + 1);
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
