import { resolve } from "node:path";
import type { Command } from "commander";
import type * as z from "zod";
import { asFailure, Failure } from "../base/failure.ts";
import { Conformer, unwrapped } from "../config/conform.ts";
import {
  allowedFolders,
  type ConfigEdit,
  editConfig,
  keepingOtherFolders,
  type KeyPath,
  valueAt,
  writtenAt,
} from "../config/edit.ts";
import { expandPath } from "../config/expand.ts";
import { configJsonSchema } from "../config/json_schema.ts";
import { locate } from "../config/load.ts";
import { configSchema } from "../config/schema.ts";
import type { Settings } from "../config/settings.ts";
import type { Host } from "../platform/host.ts";
import { expandHome, isWithin } from "../platform/paths.ts";
import { realIfVisible } from "../platform/real_path.ts";
import { PathPolicy } from "../policy/paths.ts";
import { folderForConfig, patternForConfig } from "./folders.ts";
import { overridesOf, settingsOf } from "./options.ts";

/** Short names for the lists that people change most. */
const LISTS: ReadonlyMap<string, string> = new Map([
  ["root", "security.paths_allow"],
  ["readonly-root", "security.paths_readonly"],
  ["denied-path", "security.paths_deny"],
  ["command", "security.commands.allow_prefix"],
  ["readonly-command", "security.commands.readonly_prefix"],
  ["trusted-command", "security.commands.trusted_prefix"],
  ["denied-command", "security.commands.deny"],
]);

interface Key {
  readonly path: KeyPath;
  readonly name: string;
  readonly schema: z.core.$ZodType;
}

function keyNamed(typed: string): Key {
  const name = LISTS.get(typed) ?? typed;
  const path = name.split(".");
  const schema = path.reduce((parent: z.core.$ZodType, part) => {
    const { def } = unwrapped(parent)._zod;
    if (def.type === "record") return def.valueType;
    const shape = def.type === "object" ? def.shape : {};
    const field = Object.hasOwn(shape, part) && shape[part];
    if (field) return field;
    const choices = [...(parent === configSchema ? LISTS.keys() : []), ...Object.keys(shape)].join(", ");
    throw new Failure(
      "input",
      `${typed} is not a key.${choices && ` In place of "${part}", choose from ${choices}.`}`,
    );
  }, configSchema);
  return { path, name, schema };
}

function listNamed(typed: string): Key {
  const key = keyNamed(typed);
  if (unwrapped(key.schema)._zod.def.type === "array") return key;
  throw new Failure("input", `${typed} is not a list. Use \`personal-mcp config set\`.`);
}

const holdsRoots = ({ name }: Key): boolean => /^security\.paths_(allow|readonly)$/.test(name);

const isDenyList = ({ name }: Key): boolean => name === "security.paths_deny";

function entryToStore(typed: string, key: Key, host: Host): string {
  if (holdsRoots(key)) return folderForConfig(typed, host);
  return isDenyList(key) ? patternForConfig(typed.trim(), host) : typed.trim();
}

function itemsOf(key: Key, settings: Settings): readonly string[] {
  return key.name === "security.paths_allow"
    ? allowedFolders(settings)
    : valueAt(settings.config, key.path) as string[] ?? [];
}

/** The entries of a list that mean the same as `typed`. A folder has many spellings. */
function entriesFor(typed: string, key: Key, settings: Settings): string[] {
  const { host } = settings;
  const isSameFolder = (entry: string) =>
    realIfVisible(resolve(expandPath(entry, host))) === realIfVisible(resolve(expandHome(typed, host)));
  return itemsOf(key, settings).filter((entry) =>
    entry === typed.trim() || (isDenyList(key) && entry === entryToStore(typed, key, host)) ||
    (holdsRoots(key) && isSameFolder(entry))
  );
}

function save(command: Command, ...edits: ConfigEdit[]): void {
  const { configFile } = locate(overridesOf(command));
  try {
    const changed = editConfig(configFile, ...edits);
    console.log(changed ? `Saved ${configFile}. Running servers pick it up.` : "Nothing to change.");
  } catch (error) {
    const { kind, message } = asFailure(error);
    // The line and column would be those of a text that was never saved.
    const reason = message.startsWith(`${configFile}:`)
      ? message.slice(configFile.length).replace(/^[:\d]+ /, "")
      : message;
    throw new Failure(kind, `Nothing was saved: ${reason}`);
  }
}

const written = (key: KeyPath, command: Command): unknown =>
  writtenAt(locate(overridesOf(command)).configFile, key);

/** Takes any key that the file has, so that a misspelt one can be removed. */
function unset(typed: string, command: Command): void {
  const literal = typed.split(".");
  save(command, { unset: written(literal, command) === undefined ? keyNamed(typed).path : literal });
}

/** Undefined where the config does not load, but removing these very entries might mend it. */
function settingsUnlessMending(key: Key, removed: readonly string[], command: Command): Settings | undefined {
  try {
    return settingsOf(command);
  } catch (error) {
    const entries = [written(key.path, command)].flat();
    if (removed.length > 0 && removed.every((item) => entries.includes(item))) return undefined;
    throw error;
  }
}

function editList(action: "add" | "remove", list: string, items: string[], command: Command): void {
  const key = listNamed(list);
  const settings = settingsUnlessMending(key, action === "remove" ? items : [], command);
  if (!settings) return save(command, { list: key.path, remove: items });
  const changes = items.flatMap((typed) => {
    const entries = entriesFor(typed, key, settings);
    if (action === "add") {
      return holdsRoots(key) && entries.length > 0 ? [] : [entryToStore(typed, key, settings.host)];
    }
    if (entries.length === 0) {
      throw new Failure("input", `${typed} is not in ${key.name}. Nothing was changed.`);
    }
    return entries;
  });
  save(command, ...keepingOtherFolders(settings, [{ list: key.path, [action]: changes }]));
  if (isDenyList(key) && action === "add") changes.forEach((pattern) => console.log(`Denied: ${pattern}`));
  if (holdsRoots(key)) console.log(describeRoots(settingsOf(command)));
}

function describeRoots({ pathRules }: Settings): string {
  const { roots, readonly, home, os } = pathRules;
  const paths = new PathPolicy(pathRules);
  const remark = (root: string) => {
    if (readonly.includes(root)) return " (read-only, until `config remove readonly-root`)";
    if (paths.denial(root, true)) return " (stays hidden: it is denied, or holds credentials)";
    return isWithin(home, root, os) ? " (warning: this opens your whole home folder)" : "";
  };
  return `Allowed folders:${roots.map((root) => `\n  ${root}${remark(root)}`).join("") || " none"}`;
}

function show(typed: string | undefined, settings: Settings): void {
  if (typed === undefined) {
    return console.log(`Config: ${settings.locations.configFile}\n${describeRoots(settings)}`);
  }
  const key = keyNamed(typed);
  const value = holdsRoots(key) ? itemsOf(key, settings) : valueAt(settings.config, key.path);
  console.log(JSON.stringify(value ?? null, null, 2));
}

export function define(command: Command): void {
  const lists = `${[...LISTS.keys()].join(", ")}, or a list's full key`;
  command.description("show and change the config without editing JSON").addHelpText(
    "after",
    `\nExamples:\n  personal-mcp config add root ~/Repos\n  personal-mcp config add command "docker compose"\n  personal-mcp config set ssh.enabled true`,
  );
  command.action(() => {
    const [unknown] = command.args;
    if (unknown !== undefined) command.error(`error: unknown command '${unknown}'`);
    show(undefined, settingsOf(command));
  });
  command.command("show").description(
    "show the allowed folders, or a key's value in force",
  )
    .argument("[key]").action((key?: string) => show(key, settingsOf(command)));
  for (const action of ["add", "remove"] as const) {
    command.command(action).description(`${action} folders, commands or other entries of a list`)
      .argument("<list>", lists).argument("<entries...>")
      .action((list: string, entries: string[]) => editList(action, list, entries, command));
  }
  command.command("set").description("set a key, such as ssh.enabled").argument("<key>").argument("<value>")
    .action((typed: string, value: string) => {
      const { path, schema } = keyNamed(typed);
      const conformer = new Conformer();
      const conformed = conformer.conform(schema, value);
      if (conformer.strays[0]) {
        throw new Failure("input", `${conformer.strays[0].path.join(".")} is not a key of ${typed}.`);
      }
      save(command, { set: path, value: conformed });
    });
  command.command("unset").description("put a key back to its default").argument("<key>")
    .action((typed: string) => unset(typed, command));
  command.command("schema").description("print the JSON Schema, for editors").action(() =>
    console.log(configJsonSchema().trimEnd())
  );
  // Last, so that the subcommands do not inherit it.
  command.allowExcessArguments();
}
