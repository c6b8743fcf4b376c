/** The entry that makes a client start this build. */
import { resolve } from "node:path";
import { locate } from "../../config/load.ts";
import type { Overrides } from "../../config/settings.ts";
import type { Host } from "../../platform/host.ts";
import { expandHome } from "../../platform/paths.ts";
import { NAME, selfLaunch } from "../../platform/self.ts";
import { existingFolder } from "../folders.ts";
import type { Entry } from "./client_config.ts";

const OUR_COMMAND = /(^|[\\/])personal-mcp(-[\w.-]+|@[\w.-]+)?(\.exe|\.cmd)?$/i;
const OUR_FLAG = /^--(read-only|tools|disable-tools|config|folder)(=|$)/;
/** Programs that start us, and the argument after which our own options begin. */
const LAUNCHERS = [
  [/(^|[\\/])deno(\.exe)?$/i, /(^|[\\/])main\.[jt]s$/],
  [/(^|[\\/])npx(\.cmd)?$/i, OUR_COMMAND],
] as const;

function optionsFor(
  { config, folders = [], readOnly, tools, disableTools }: Overrides,
  host: Host,
): string[] {
  return [
    ...(config === undefined ? [] : ["--config", resolve(expandHome(config, host))]),
    ...folders.flatMap((folder) => ["--folder", existingFolder(folder, host)]),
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

/** An entry's options for us, each with its value. With an unknown launcher, only the flags that we define. */
function earlierOptions(old: Entry): string[][] {
  const known = optionsIn(old);
  const words = (known ?? commandLineOf(old)).flatMap((word) =>
    OUR_FLAG.test(word) ? word.split(/=(.*)/s, 2) : word
  );
  const options: string[][] = [];
  while (words.length > 0) {
    const [word = ""] = words;
    options.push(words.splice(0, OUR_FLAG.test(word) && word !== "--read-only" ? 2 : 1));
  }
  return known
    ? options
    : options.filter(([flag = "", value = ""]) => OUR_FLAG.test(flag) && !/deno\.jsonc?$/.test(value));
}

/** The `old` entry's options stay unless they are given anew, so that an update never drops `--read-only`. */
export function entryFor(overrides: Overrides, host: Host, old: Entry = {}): Entry {
  const { command, args } = selfLaunch();
  const given = optionsFor(overrides, host);
  const options = [...earlierOptions(old).filter(([flag = ""]) => !given.includes(flag)).flat(), ...given];
  // Drops a remote entry's keys, which conflict with `command`, and another program's `cwd`, which may be deleted.
  const { cwd: _, ...withoutFolder } = old;
  const kept: Entry = optionsIn(old) ? old : "command" in old ? withoutFolder : {};
  const home = host.env("PERSONAL_MCP_HOME") &&
    { env: { ...Object(kept.env), PERSONAL_MCP_HOME: locate({}, host).home } };
  return { ...kept, command, args: [...args, ...options], ...home };
}

/** An entry under another name that starts some other personal-mcp, most likely the Python server. */
export function isPredecessor(name: string, entry: Entry): boolean {
  const mentions = JSON.stringify([commandLineOf(entry), entry.cwd, Object(entry.env).PYTHONPATH]);
  return name !== NAME && !optionsIn(entry) && /personal[-_]mcp/i.test(mentions);
}
