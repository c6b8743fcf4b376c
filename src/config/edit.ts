/** Changes to the config file that keep the person's comments, order and layout. */
import { isJsonObject } from "../base/json.ts";
import { withFileLock } from "../base/own_files.ts";
import { Jsonc } from "./jsonc.ts";
import { settingsFrom } from "./load.ts";
import { usualProjectFolders } from "./path_rules.ts";
import { configSchema } from "./schema.ts";
import type { Settings } from "./settings.ts";
import { TextFile } from "./text_file.ts";

/** A place in the config, such as `["security", "paths_allow"]`. */
export type KeyPath = readonly string[];

interface ListEdit {
  readonly list: KeyPath;
  readonly add?: readonly string[];
  readonly remove?: readonly string[];
}

export type ConfigEdit =
  | { readonly set: KeyPath; readonly value: unknown }
  | { readonly unset: KeyPath }
  | ListEdit;

/** Applies all the edits or none, and says whether the file changed. The result must be a valid config. */
export function editConfig(path: string, ...edits: readonly ConfigEdit[]): boolean {
  return withFileLock(path, () => {
    const file = new TextFile(path);
    const text = editedText(file, edits);
    if (text !== file.text) file.replace(text);
    return text !== file.text;
  });
}

/** The text that `editConfig` would save. It fails as that would, and writes nothing. */
export function previewEdits(path: string, ...edits: readonly ConfigEdit[]): string {
  return editedText(new TextFile(path), edits);
}

/** `paths_allow`, or the folders that are in force because the config lacks it. */
export function allowedFolders({ config: { security }, overrides, host }: Settings): readonly string[] {
  const othersNamed = security.paths_readonly.length > 0 || Boolean(overrides.folders?.length);
  return security.paths_allow ?? (othersNamed ? [] : usualProjectFolders(host));
}

/**
 * Which folders are allowed by default depends on both lists of folders. So before either is edited, the
 * defaults in force are written down, and the edit changes no folder but those that it names.
 */
export function keepingOtherFolders(settings: Settings, edits: readonly ConfigEdit[]): ConfigEdit[] {
  const namesFolders = (edit: ConfigEdit) =>
    "list" in edit && /^security\.paths_(allow|readonly)$/.test(edit.list.join(".")) &&
    Boolean(edit.add?.length || edit.remove?.length);
  return settings.config.security.paths_allow === undefined && edits.some(namesFolders)
    ? [{ set: ["security", "paths_allow"], value: allowedFolders(settings) }, ...edits]
    : [...edits];
}

/** What the file itself has at `key`, also when it is not a valid config. */
export function writtenAt(path: string, key: KeyPath): unknown {
  const json = new Jsonc(new TextFile(path).text, path);
  return json.get(spelledIn(json, key));
}

function editedText(file: TextFile, edits: readonly ConfigEdit[]): string {
  const before = new Jsonc(file.text, file.path);
  const after = edits.reduce(edited, before);
  settingsFrom(after.text, { config: file.path });
  return after === before ? file.text : after.text;
}

/** The value at `key` in a parsed config, if there is one. */
export function valueAt(config: unknown, key: KeyPath): unknown {
  return key.reduce(
    (value, name) => Object.hasOwn(Object(value), name) ? Object(value)[name] : undefined,
    config,
  );
}

function edited(json: Jsonc, edit: ConfigEdit): Jsonc {
  if ("set" in edit) return json.set(spelledIn(json, edit.set), edit.value);
  if ("unset" in edit) return json.remove(spelledIn(json, edit.unset));
  const list = spelledIn(json, edit.list);
  if ((json.get(list) ?? null) !== null) return withListEdit(json, { ...edit, list });
  // A list in the file replaces the default, so the first edit must carry the default over.
  const seeded = json.set(list, valueAt(configSchema.parse({}), edit.list) ?? []);
  const result = withListEdit(seeded, { ...edit, list });
  if (result === seeded) return json;
  // A written `allow_prefix` is a whitelist, and allowing one more command must not rule out all others.
  const unlisted = spelledIn(json, ["security", "commands", "unlisted"]);
  const onlyAllows = edit.list.at(-1) === "allow_prefix" && !edit.remove?.length;
  return onlyAllows && json.get(unlisted) === undefined ? result.set(unlisted, "ask") : result;
}

/** The config is read without regard to the case of its keys. */
function spelledIn(json: Jsonc, key: KeyPath): string[] {
  const spelled: string[] = [];
  for (const name of key) {
    const parent = json.get(spelled);
    const names = isJsonObject(parent) && !Object.hasOwn(parent, name) ? Object.keys(parent) : [];
    spelled.push(names.find((other) => other.toLowerCase() === name.toLowerCase()) ?? name);
  }
  return spelled;
}

function withListEdit(json: Jsonc, { list, add = [], remove = [] }: ListEdit): Jsonc {
  const items = (): unknown[] => [json.get(list)].flat();
  for (const item of remove) {
    for (let index; (index = items().lastIndexOf(item)) >= 0 && Array.isArray(json.get(list));) {
      json = json.remove([...list, index]);
    }
  }
  for (const item of add) if (!items().includes(item)) json = json.set([...list, items().length], item);
  return json;
}
