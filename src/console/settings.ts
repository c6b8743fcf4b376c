/** The keys of the config that the page can change. */
import * as z from "zod";
import { entryAt } from "../base/presence.ts";
import {
  allowedFolders,
  type ConfigEdit,
  editConfig,
  keepingOtherFolders,
  previewEdits,
  valueAt,
} from "../config/edit.ts";
import { loadSettings, settingsFrom } from "../config/load.ts";
import { configSchema } from "../config/schema.ts";
import type { Settings } from "../config/settings.ts";
import { ChildEnvironment } from "../processes/environment.ts";
import { accessChanges } from "./access_changes.ts";
import { commandFindings } from "./command_findings.ts";
import type { ConsoleContext, Endpoints } from "./context.ts";
import { folderFinding, pathErrors, patternFindings } from "./path_findings.ts";
import type {
  AccessChange,
  Finding,
  Input,
  Review,
  SettingChange,
  SettingsView,
  SettingView,
} from "./protocol.ts";
import { commandLineOf, serversOf, serverView } from "./servers.ts";

const ROOTS = "security.paths_allow";
const READ_ONLY_ROOTS = "security.paths_readonly";

const EDITABLE: readonly (readonly [section: SettingView["section"], key: string, label: string])[] = [
  ["folders", ROOTS, "Allowed folders"],
  ["folders", READ_ONLY_ROOTS, "Read-only folders"],
  ["folders", "security.paths_deny", "Hidden files"],
  ["folders", "security.paths_skip", "Left out of searches"],
  ["commands", "security.commands.allow_prefix", "Run after approval"],
  ["commands", "security.commands.trusted_prefix", "Trusted"],
  ["commands", "security.commands.readonly_prefix", "Read-only"],
  ["commands", "security.commands.deny", "Never run"],
  ["groups", "shell.enabled", "Shell"],
  ["groups", "ssh.enabled", "SSH"],
  ["groups", "journal.enabled", "Journal and projects"],
  ["groups", "tasks.enabled", "Delegated tasks"],
  ["groups", "portal.enabled", "Zuar Portal"],
];

function descriptionOf(key: string): string {
  let schema: z.ZodType | undefined = configSchema;
  for (const name of key.split(".")) {
    const section: unknown = schema instanceof z.ZodPrefault ? schema.unwrap() : schema;
    schema = section instanceof z.ZodObject ? section.shape[name] : undefined;
  }
  return schema?.description ?? "";
}

/** The settings of each running server that follows this config, and last those of one started without options. */
function followers({ runtime }: ConsoleContext): Settings[] {
  const { overrides: { config }, host } = runtime.settings;
  const running = serversOf(runtime).flatMap(({ settings, sharesConfig }) =>
    sharesConfig && settings ? [settings] : []
  );
  const all = [...running, loadSettings({ config }, host)];
  return [...new Map(all.map((settings) => [commandLineOf(settings.overrides), settings])).values()];
}

/** The usual folders are not in force while every running server names its own, and a save must not open them. */
function inForce(context: ConsoleContext): Settings {
  const running = serversOf(context.runtime).filter(({ sharesConfig }) => sharesConfig);
  const server = running.find(({ overrides }) => !overrides.folders?.length) ?? running[0];
  return server?.settings ?? context.currentSettings();
}

async function viewOf(context: ConsoleContext): Promise<SettingsView> {
  const settings = inForce(context);
  const servers = serversOf(context.runtime);
  return {
    configFile: settings.locations.configFile,
    settings: EDITABLE.map(([section, key, label]) => {
      const value = key === ROOTS ? allowedFolders(settings) : valueAt(settings.config, key.split("."));
      return { section, key, label, help: descriptionOf(key), value: value as SettingView["value"] };
    }),
    hasFolders: [settings, ...servers.map((server) => server.settings)]
      .some((each) => each?.pathRules.roots.some((root) => entryAt(root)?.isDirectory)),
    servers: servers.map(serverView),
    forms: (await context.forms()).map(({ id, title, description }) => ({ id, title, description })),
  };
}

function editsOf(changes: readonly SettingChange[], settings: Settings): ConfigEdit[] {
  const edits = changes.map(({ key, ...change }): ConfigEdit =>
    "on" in change ? { set: key.split("."), value: change.on } : { list: key.split("."), ...change }
  );
  return keepingOtherFolders(settings, edits);
}

function accessWith(text: string, context: ConsoleContext): AccessChange[] {
  return accessChanges(
    followers(context).map((before) => {
      const options = commandLineOf(before.overrides);
      return {
        name: `a server started ${options ? `with ${options}` : "without options"}`,
        before,
        after: settingsFrom(text, before.overrides, before.host),
      };
    }),
  );
}

async function folderFindings(settings: Settings): Promise<Finding[]> {
  return [
    ...allowedFolders(settings).map((entry) => folderFinding(ROOTS, entry, settings)),
    ...settings.config.security.paths_readonly.map((entry) =>
      folderFinding(READ_ONLY_ROOTS, entry, settings)
    ),
    ...await patternFindings(settings),
  ];
}

/** What a section would mean with these changes. An entry that is not valid is reported and left out. */
async function review(
  { section, changes }: Input<"checkSettings">,
  context: ConsoleContext,
): Promise<Review> {
  const settings = inForce(context);
  const { host, locations, overrides } = settings;
  const errors = changes.flatMap((change) =>
    "add" in change && section === "folders"
      ? change.add.flatMap((entry) => pathErrors(change.key, entry, host))
      : []
  );
  const isValid = (key: string, entry: string) =>
    !errors.some((error) => error.key === key && error.entry === entry);
  const valid = changes.map((change) =>
    "add" in change ? { ...change, add: change.add.filter((entry) => isValid(change.key, entry)) } : change
  );
  const text = previewEdits(locations.configFile, ...editsOf(valid, settings));
  // Patterns apply in the folders that servers have from their command lines too.
  const folders = followers(context).flatMap(({ overrides }) => overrides.folders ?? []);
  const own = settingsFrom(text, overrides, host);
  const { pathRules } = settingsFrom(
    text,
    { ...overrides, folders: [...own.pathRules.roots, ...folders] },
    host,
  );
  const after = { ...own, pathRules };
  const findings = section === "folders"
    ? await folderFindings(after)
    : section === "commands"
    ? commandFindings(after, await context.runtime.service(ChildEnvironment).get())
    : [];
  return { findings: [...errors, ...findings], access: accessWith(text, context) };
}

export function settingsEndpoints(
  context: ConsoleContext,
): Endpoints<"settings" | "checkSettings" | "saveSettings"> {
  const key = z.enum(EDITABLE.map(([, key]) => key));
  const entries = z.array(z.string()).max(500);
  const change = z.union([
    z.object({ key, on: z.boolean() }),
    z.object({ key, add: entries, remove: entries }),
  ]);
  const changes = z.array(change).max(EDITABLE.length);
  return {
    settings: { input: z.object({}), answer: () => viewOf(context) },
    checkSettings: {
      input: z.object({ section: z.enum(EDITABLE.map(([section]) => section)), changes }),
      answer: (input) => review(input, context),
    },
    saveSettings: {
      input: z.object({ changes }),
      answer: ({ changes }) =>
        context.audited("console:settings", { changes }, () => {
          const settings = inForce(context);
          const edits = editsOf(changes, settings);
          const access = accessWith(previewEdits(settings.locations.configFile, ...edits), context);
          editConfig(settings.locations.configFile, ...edits);
          return access;
        }),
    },
  };
}
