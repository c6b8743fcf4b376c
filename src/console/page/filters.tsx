/** Filters that are kept in the page's address, under `name`. */
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { visibleLine } from "../../base/wording.ts";
import { useSettled } from "./hooks.ts";
import { useKeys } from "./keyboard.ts";
import { refine } from "./route.ts";

interface FilterProps {
  readonly name: string;
  readonly value: string | undefined;
  readonly label: string;
}

export function Search({ name, value = "", label, hint }: FilterProps & { hint: string }): VNode {
  const [typed, setTyped] = useState(value);
  const settled = useSettled(typed);
  useEffect(() => void (settled !== value && refine({ [name]: settled })), [settled]);
  useEffect(() => void (settled !== value && setTyped(value)), [value]);
  const field = useRef<HTMLInputElement>(null);
  useKeys({ "/": () => field.current?.focus() });
  return (
    <input
      ref={field}
      type="search"
      aria-label={label}
      placeholder={`${hint}  ( / )`}
      value={typed}
      onInput={(event) => setTyped(event.currentTarget.value)}
    />
  );
}

interface ChoiceProps extends FilterProps {
  readonly options: readonly string[] | undefined;
  wording?(option: string): string;
}

export function Choice({ name, value = "", label, options = [], wording = String }: ChoiceProps): VNode {
  return (
    <select
      aria-label={label}
      value={value}
      onChange={(event) => refine({ [name]: event.currentTarget.value })}
    >
      <option value="">Any {label.toLowerCase()}</option>
      {[...new Set([...options, value])].filter(Boolean).map((option) => (
        <option key={option} value={option}>{visibleLine(wording(option))}</option>
      ))}
    </select>
  );
}
