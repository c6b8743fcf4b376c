/** Records as lines, so that a diff of a block shows its code rather than one long JSON string. */
import { isJsonObject } from "../../../base/json.ts";

function lines(value: unknown, path: string): string[] {
  if (typeof value === "string" && value.includes("\n")) {
    return [`${path}:`, ...value.split("\n").map((line) => `  | ${line}`)];
  }
  const entries = Array.isArray(value)
    ? value.map((item, i) => [`[${i}]`, item] as const)
    : isJsonObject(value)
    ? Object.keys(value).sort().map((key) =>
      [/^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`, value[key]] as const
    )
    : [];
  if (entries.length === 0) return [`${path}: ${JSON.stringify(value)}`];
  return entries.flatMap(([step, inner]) => lines(inner, (path + step).replace(/^\./, "")));
}

/** Unified-diff hunks. `undefined` is a record that does not exist. */
export async function diffOf(before: unknown, after: unknown): Promise<string> {
  const { unifiedDiff } = await import("../../../files/edit/unified_diff.ts");
  const text = (side: unknown) => side === undefined ? "" : `${lines(side, "").join("\n")}\n`;
  return unifiedDiff(text(before), text(after)).replace(/\n$/, "");
}
