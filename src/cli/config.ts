import { resolve } from "node:path";
import type { Command } from "commander";
import type * as z from "zod";
import { Conformer, unwrapped } from "../config/conform.ts";
import { type ConfigEdit, editConfig, type KeyPath, valueAt } from "../config/edit.ts";
import { expandPath } from "../config/expand.ts";
import { configJsonSchema } from "../config/json_schema.ts";
import { locate } from "../config/load.ts";
import { realIfVisible } from "../config/path_rules.ts";
import { configSchema } from "../config/schema.ts";
import type { Settings } from "../config/settings.ts";
import { Failure } from "../platform/failure.ts";
import { expandHome } from "../platform/paths.ts";
import { existingFolder } from "./folders.ts";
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
const ROOTS = ["security", "paths_allow"];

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

function allowedFolders({ config, pathRules }: Settings): readonly string[] {
  return config.security.paths_allow ?? pathRules.roots.filter((root) => !pathRules.readonly.includes(root));
}

function itemsOf(key: Key, settings: Settings): readonly string[] {
  return key.name === ROOTS.join(".")
    ? allowedFolders(settings)
    : valueAt(settings.config, key.path) as string[] ?? [];
}

/** The entries of a list that mean the same as `typed`. A folder has many spellings. */
function entriesFor(typed: string, key: Key, settings: Settings): string[] {
  const { host } = settings;
  const isSameFolder = (entry: string) =>
    realIfVisible(resolve(expandPath(entry, host))) === realIfVisible(resolve(expandHome(typed, host)));
  return itemsOf(key, settings).filter((entry) =>
    entry === typed.trim() || (holdsRoots(key) && isSameFolder(entry))
  );
}

function save(command: Command, ...edits: ConfigEdit[]): void {
  const { configFile } = locate(overridesOf(command));
  console.log(
    editConfig(configFile, ...edits)
      ? `Saved ${configFile}. Running servers pick it up.`
      : "Nothing to change.",
  );
}

function editList(
  action: "add" | "remove",
  [list = "", ...items]: readonly string[],
  command: Command,
): void {
  const key = listNamed(list);
  const settings = settingsOf(command);
  const changes = items.flatMap((typed) => {
    const entries = entriesFor(typed, key, settings);
    if (action === "add") {
      return entries.length > 0
        ? []
        : [holdsRoots(key) ? existingFolder(typed, settings.host) : typed.trim()];
    }
    if (entries.length === 0) {
      throw new Failure("input", `${typed} is not in ${key.name}. Nothing was changed.`);
    }
    return entries;
  });
  // The folders in force by default are written down first, so that this edit changes no other folder.
  const isImplicit = holdsRoots(key) && changes.length > 0 &&
    settings.config.security.paths_allow === undefined;
  save(command, ...(isImplicit ? [{ set: ROOTS, value: allowedFolders(settings) }] : []), {
    list: key.path,
    [action]: changes,
  });
  if (holdsRoots(key)) console.log(describeRoots(settingsOf(command)));
}

function describeRoots({ pathRules: { roots, readonly } }: Settings): string {
  const lines = roots.map((root) => `\n  ${root}${readonly.includes(root) ? " (read-only)" : ""}`);
  return `Allowed folders:${lines.join("") || " none"}`;
}

function show(typed: string | undefined, settings: Settings): void {
  if (typed === undefined) {
    return console.log(`Config: ${settings.locations.configFile}\n${describeRoots(settings)}`);
  }
  const key = keyNamed(typed);
  console.log(
    JSON.stringify(
      holdsRoots(key) ? itemsOf(key, settings) : valueAt(settings.config, key.path) ?? null,
      null,
      2,
    ),
  );
}

export function define(command: Command): void {
  const lists = `${[...LISTS.keys()].join(", ")}, or a list's full key`;
  command.description("show and change the config without editing JSON").addHelpText(
    "after",
    `\nExamples:\n  personal-mcp config add root ~/Repos\n  personal-mcp config add command "docker compose"\n  personal-mcp config set ssh.enabled true`,
  );
  command.command("show", { isDefault: true }).description(
    "show the allowed folders, or a key's value in force",
  )
    .argument("[key]").action((key?: string) => show(key, settingsOf(command)));
  for (const action of ["add", "remove"] as const) {
    command.command(action).description(`${action} folders, commands or other entries of a list`)
      .argument("<list>", lists).argument("<entries...>")
      .action((list: string, entries: string[]) => editList(action, [list, ...entries], command));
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
    .action((typed: string) => save(command, { unset: keyNamed(typed).path }));
  command.command("schema").description("print the JSON Schema, for editors").action(() =>
    console.log(configJsonSchema().trimEnd())
  );
}
