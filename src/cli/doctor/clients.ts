import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { asFailure } from "../../base/failure.ts";
import { NAME, selfLaunch } from "../../platform/self.ts";
import { type ClientConfig, type Entry, namesIn } from "../clients/client_config.ts";
import { commandLineOf, isPredecessor, optionsIn } from "../clients/entry.ts";
import { type Finding, note, ok, problem, warning } from "./finding.ts";

/** Words in the names of servers that reach files or run commands. */
const RIVAL =
  /(^|[^a-z])(file-?system|files?|fs|desktop-?commander|shell|terminal|iterm|bash|powershell|commands?|exec|cli-mcp|wcgw|windows-mcp|osascript|applescript|text-editor|serena)($|[^a-z])/i;

const isSwitchedOff = (entry: Entry): boolean => entry.disabled === true || entry.enabled === false;

/** Judges by the names of the server and of what it starts, not by the folders or options that it is given. */
function isRival(name: string, entry: Entry): boolean {
  if (isSwitchedOff(entry)) return false;
  if (isPredecessor(name, entry)) return true;
  const words = commandLineOf(entry).filter((word) =>
    /mcp|server|commander/i.test(word) && !word.startsWith("-")
  );
  return [
    name,
    ...words.flatMap((word) =>
      word.split(/[\\/]/).filter((part) => !part.startsWith("Program Files")).slice(-3)
    ),
  ].some((word) => RIVAL.test(word));
}

function isOurs(name: string, entry: Entry): boolean {
  return name === NAME || (optionsIn(entry) !== undefined && commandLineOf(entry).join().includes(NAME));
}

function checkEntry(entry: Entry, title: string, fix: string): Finding {
  const words = commandLineOf(entry);
  const options = optionsIn(entry);
  if (options === undefined) {
    return warning(`${title} starts another program under our name, such as the Python server.`, fix);
  }
  const program = words.slice(0, words.length - options.length);
  const missing = program.find((word) => isAbsolute(word) && !existsSync(word));
  if (missing) return problem(`${title} starts ${missing}, which does not exist.`, fix);
  if (typeof entry.cwd === "string" && isAbsolute(entry.cwd) && !existsSync(entry.cwd)) {
    return problem(
      `${title} starts it in ${entry.cwd}, which does not exist.`,
      "Remove `cwd` from its entry.",
    );
  }
  if (isSwitchedOff(entry)) return warning(`${title} has it switched off.`, `Switch it on in ${title}.`);
  const { command, args } = selfLaunch();
  return isDeepStrictEqual(program, [command, ...args])
    ? ok(`${title} starts this build.`)
    : warning(`${title} starts another copy: ${program.at(-1)}.`, fix);
}

function checkClient(config: ClientConfig): Finding[] {
  const { title, hasOwnTools } = config.client;
  const isDesktop = config.name === "claude-desktop";
  const servers = Object.entries(config.servers());
  const extensions = isDesktop ? namesIn(join(dirname(config.path), "Claude Extensions")) : [];
  const ours = servers.filter(([name, entry]) => isOurs(name, entry));
  const install = `Run \`personal-mcp install ${config.name}\`.`;
  const found = [
    ...ours.map(([, entry]) => checkEntry(entry, title, install)),
    ...extensions.filter((name) => name.endsWith(NAME)).map(() => ok(`${title} has it as an extension.`)),
  ];
  if (found.length === 0) return [note(`${title} does not use it. ${install}`)];
  const bypass = (name: string) =>
    `${title} also has "${name}", which seems to reach files or run commands outside our rules.`;
  return [
    ...found,
    ...servers.filter(([name, entry]) => !isOurs(name, entry) && isRival(name, entry))
      .map(([name]) => warning(bypass(name), `Remove it from ${config.path}.`)),
    ...extensions.filter((name) => RIVAL.test(name))
      .map((name) => warning(bypass(name), "Uninstall it under Settings > Extensions.")),
    ...hasOwnTools
      ? [note(`${title} has file and shell tools of its own, which follow its rules and not ours.`)]
      : [],
  ];
}

export function checkClients(configs: readonly ClientConfig[]): Finding[] {
  if (configs.length === 0) {
    return [
      warning(
        "No known MCP client was found.",
        "`personal-mcp install --print` prints the entry for any client.",
      ),
    ];
  }
  return configs.flatMap((config) => {
    try {
      return checkClient(config);
    } catch (error) {
      return problem(
        asFailure(error).message,
        `Correct that file, or ${config.client.title} will start no server.`,
      );
    }
  });
}
