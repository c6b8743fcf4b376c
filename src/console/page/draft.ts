/** An unsaved edit of one setting, and what it changes. */
import type { SettingChange, SettingView } from "../protocol.ts";

/** A list remembers what it was typed over: only the difference is the person's, whatever the file has by now. */
export type Draft = boolean | { readonly base: readonly string[]; readonly text: string };

const entriesOf = (
  text: string,
): string[] => [...new Set(text.split("\n").map((line) => line.trim()).filter(Boolean))];

export function changeOf({ key, value }: SettingView, draft: Draft | undefined): SettingChange | undefined {
  if (typeof draft !== "object") {
    return draft === undefined || draft === value ? undefined : { key, on: draft };
  }
  const entries = entriesOf(draft.text);
  const add = entries.filter((entry) => !draft.base.includes(entry));
  const remove = draft.base.filter((entry) => !entries.includes(entry));
  return add.length + remove.length > 0 ? { key, add, remove } : undefined;
}

/** The same edit over the setting's present value. Undefined if that value has all of it. */
export function rebased(draft: Draft | undefined, setting: SettingView): Draft | undefined {
  const { value } = setting;
  if (typeof draft !== "object" || typeof value === "boolean") return draft === value ? undefined : draft;
  if (draft.base.join("\n") === value.join("\n")) return draft;
  const typed = entriesOf(draft.text);
  const kept = typed.filter((entry) => value.includes(entry) || !draft.base.includes(entry));
  const arrived = value.filter((entry) => !draft.base.includes(entry) && !typed.includes(entry));
  const next = { base: value, text: [...kept, ...arrived].join("\n") };
  return changeOf(setting, next) && next;
}
