/** How names, contents and times are shown. */
import type { VNode } from "preact";
import { visibleLine, visibleText } from "../../base/wording.ts";

const UNPRINTABLE = /([\p{C}\p{Zl}\p{Zp}])/u;

/** Text from a file or an agent. Characters that would hide or reorder it are spelled out, and marked. */
export function Untrusted({ text, lines = false }: { text: string; lines?: boolean }): VNode {
  const spell = lines ? visibleText : visibleLine;
  if (spell(text) === text) return <>{text}</>;
  return (
    <>
      {text.split(UNPRINTABLE).map((part, i) =>
        spell(part) === part ? part : <mark key={i}>{spell(part)}</mark>
      )}
    </>
  );
}

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const DAY = new Intl.DateTimeFormat("en", { dateStyle: "medium" });

export function clockTime(at: number): string {
  return CLOCK.format(at);
}

export function dayOf(at: number): string {
  const day = DAY.format(at);
  return day === DAY.format(Date.now()) ? "Today" : day;
}

export function timeLeft(until: number): string {
  const seconds = Math.max(0, Math.ceil((until - Date.now()) / 1000));
  return seconds < 60 ? `${seconds} s left` : `${Math.round(seconds / 60)} min left`;
}

export function duration(ms: number): string {
  if (ms >= 1000) return `${(ms / 1000).toFixed(1)} s`;
  return `${ms.toFixed(ms < 10 ? 1 : 0)} ms`;
}
