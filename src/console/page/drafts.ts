/** What the person has typed in Settings and not saved. It outlasts a change of view. */
import { useLayoutEffect, useState } from "preact/hooks";
import type { Draft } from "./draft.ts";

type ByKey<T> = Readonly<Record<string, T | undefined>>;

/** A form's values, by field. */
export type Typed = ByKey<string>;

export interface Drafts {
  /** These outlast a reload too. */
  readonly settings: ByKey<Draft>;
  /** These may hold secrets, so they are never stored. */
  readonly forms: ByKey<Typed>;
  setSettings(drafts: ByKey<Draft>): void;
  setForm(key: string, typed: Typed): void;
}

export const formKey = (id: string, parameter = ""): string => `${id} ${parameter}`;

/** What the form's unsaved values were typed for, if it has any. */
export function unsavedParameter({ forms }: Drafts, id: string): string | undefined {
  const prefix = formKey(id);
  const hasValues = (key: string) => Object.values(forms[key] ?? {}).some((value) => value !== undefined);
  return Object.keys(forms).find((key) => key.startsWith(prefix) && hasValues(key))?.slice(prefix.length);
}

export function useDrafts(): Drafts {
  const [settings, setSettings] = useState<ByKey<Draft>>(() =>
    JSON.parse(sessionStorage.getItem("drafts") ?? "{}")
  );
  const [forms, setForms] = useState<ByKey<Typed>>({});
  useLayoutEffect(() => sessionStorage.setItem("drafts", JSON.stringify(settings)), [settings]);
  return {
    settings,
    forms,
    setSettings: (drafts) => setSettings((all) => ({ ...all, ...drafts })),
    setForm: (key, typed) => setForms((all) => ({ ...all, [key]: typed })),
  };
}
