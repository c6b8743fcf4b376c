/** The keys of the config that the page can change. */
import * as z from "zod";
import { asFailure } from "../base/failure.ts";
import { checkEdits, type ConfigEdit, editConfig, valueAt } from "../config/edit.ts";
import { settingsFrom } from "../config/load.ts";
import { usualProjectFolders } from "../config/path_rules.ts";
import { configSchema } from "../config/schema.ts";
import type { Settings } from "../config/settings.ts";
import { isWithin } from "../platform/paths.ts";
import type { ConsoleContext, Endpoints } from "./context.ts";
import type { Finding, SettingChange, SettingsView, SettingView } from "./protocol.ts";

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

/** The folders that apply while the config names none. */
function impliedRoots({ config, host, overrides }: Settings): string[] {
  return config.security.paths_readonly.length > 0 || overrides.folders?.length
    ? []
    : usualProjectFolders(host);
}

async function viewOf(context: ConsoleContext): Promise<SettingsView> {
  const settings = context.currentSettings();
  return {
    configFile: settings.locations.configFile,
    settings: EDITABLE.map(([section, key, label]) => {
      const value = valueAt(settings.config, key.split(".")) as SettingView["value"] | undefined;
      return { section, key, label, help: descriptionOf(key), value: value ?? impliedRoots(settings) };
    }),
    forms: (await context.forms()).map(({ id, title, description }) => ({ id, title, description })),
  };
}

function editOf(change: SettingChange, settings: Settings): ConfigEdit {
  const key = change.key.split(".");
  if ("on" in change) return { set: key, value: change.on };
  const absent = change.key === ROOTS ? impliedRoots(settings) : undefined;
  return { list: key, add: change.add, remove: change.remove, absent };
}

function findingsOf(change: SettingChange, settings: Settings): Finding[] {
  const { key } = change;
  try {
    checkEdits(settings.locations.configFile, editOf(change, settings));
  } catch (error) {
    // Drops the line and column, which refer to a file that was never written.
    const message = asFailure(error).message.replace(/^.*?:\d+:\d+: [\w.]+\[\d+\]/, "One entry");
    return [{ key, severity: "error", message }];
  }
  const added = "add" in change ? change.add : [];
  return warningsAbout(key, added, settings).map((message) => ({ key, severity: "warning", message }));
}

function warningsAbout(key: string, added: readonly string[], { host }: Settings): string[] {
  if (key.startsWith("security.commands.")) {
    return added.filter((entry) => /[|&;,<>*]/.test(entry))
      .map((entry) =>
        `"${entry}" is matched word for word. Give one program a line, with any first arguments.`
      );
  }
  if (key !== ROOTS && key !== READ_ONLY_ROOTS) return [];
  const { warnings, pathRules } = settingsFrom(
    JSON.stringify({ security: { paths_allow: added } }),
    {},
    host,
  );
  const wide = pathRules.roots.filter((root) => isWithin(pathRules.home, root, host.os));
  return [
    ...warnings,
    ...wide.map((root) => `${root} opens your whole home folder. Project folders are safer.`),
  ];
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
  const input = z.object({ changes: z.array(change).max(EDITABLE.length) });
  return {
    settings: { input: z.object({}), answer: () => viewOf(context) },
    checkSettings: {
      input,
      answer: ({ changes }) => changes.flatMap((change) => findingsOf(change, context.currentSettings())),
    },
    saveSettings: {
      input,
      async answer({ changes }) {
        await context.audited("console:settings", { changes }, () => {
          const settings = context.currentSettings();
          editConfig(settings.locations.configFile, ...changes.map((change) => editOf(change, settings)));
        });
        return viewOf(context);
      },
    },
  };
}
