import { isJsonObject } from "../base/json.ts";
import type { Redactor } from "../policy/redactor.ts";

const MAX_TEXT = 1000;
const MAX_ITEMS = 100;
const MAX_DEPTH = 4;
const SECRET_NAME = /password|passphrase|secret|token$|api_?key|confirm_code/i;

export function auditedText(text: string, redactor: Redactor): string {
  return redactor.redactSlice(text, 0, Math.min(text.length, MAX_TEXT)).toWellFormed() +
    (text.length > MAX_TEXT ? "…" : "");
}

/** Arguments as the audit keeps them: no secrets, codes or contents, and of bounded size. */
export function auditedArguments(args: unknown, unaudited: readonly string[], redactor: Redactor): string {
  const summary = (value: unknown, depth: number): unknown => {
    if (typeof value === "string") return auditedText(value, redactor);
    if (typeof value !== "object" || value === null) return value;
    if (depth > MAX_DEPTH) return "…";
    const entries = Object.entries(value);
    const kept = entries.slice(0, MAX_ITEMS).map(([key, item]): [string, unknown] => {
      if (SECRET_NAME.test(key)) return [key, "***"];
      if (!unaudited.includes(key)) return [key, summary(item, depth + 1)];
      return [key, `<${(typeof item === "string" ? item : JSON.stringify(item) ?? "").length} characters>`];
    });
    if (entries.length > MAX_ITEMS) kept.push(["…", `${entries.length - MAX_ITEMS} more`]);
    return isJsonObject(value) ? Object.fromEntries(kept) : kept.map(([, item]) => item);
  };
  return JSON.stringify(summary(args, 0));
}
