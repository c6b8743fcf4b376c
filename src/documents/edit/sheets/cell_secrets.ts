/** The edited cells as the caller saw them, and new values with their secrets put back. */
import { Failure } from "../../../base/failure.ts";
import { withSecretsRestored } from "../../../files/edit/keep_secrets.ts";
import type { Redactor } from "../../../policy/redactor.ts";
import { redactTogether } from "../../document.ts";
import type { Cell, Sheet } from "../../sheets/sheet.ts";
import { addressOf, type Place } from "./area.ts";

/** A private key pasted down a column has fewer lines than this. */
const KEY_ROWS = 500;

export interface Entry extends Place {
  readonly typed: string;
}

export interface CheckedEntry extends Entry {
  /** `typed`, with the real secret for each placeholder. */
  readonly real: string;
  /** What the cell holds now, with its text redacted. */
  readonly old?: Cell;
}

/** Refuses an edit that would lose a secret, or bare one in another cell. */
export async function checkedEntries(
  entries: readonly Entry[],
  sheet: Sheet | undefined,
  redactor: Redactor,
): Promise<CheckedEntry[]> {
  const byColumn = Map.groupBy(entries, ({ column }) => column);
  const cells = new Map(byColumn.keys().map((column) => [column, new Map<number, Cell>()]));
  const rows = entries.map(({ row }) => row).sort((a, b) => a - b);
  for await (const row of sheet?.rows((rows[0] ?? 0) - KEY_ROWS) ?? []) {
    if (row.number > (rows.at(-1) ?? 0) + KEY_ROWS) break;
    for (const cell of row.cells) cells.get(cell.column)?.set(row.number, cell);
  }
  return [...byColumn].flatMap(([column, own]) => inColumn(own, cells.get(column) ?? new Map(), redactor));
}

function inColumn(
  entries: readonly Entry[],
  cells: ReadonlyMap<number, Cell>,
  redactor: Redactor,
): CheckedEntry[] {
  const texts = [...cells.values()].map(({ text }) => text);
  const redacted = redactTogether(texts, redactor);
  const seen = new Map([...cells.keys()].map((row, i) => [row, redacted[i] ?? ""]));
  const after = [...new Map([...seen, ...entries.map(({ row, typed }) => [row, typed] as const)])]
    .filter(([, text]) => text !== "").sort(([a], [b]) => a - b);
  const lines = withSecretsRestored(after.map(([, text]) => text).join("\n"), texts.join("\n"), redactor)
    .split("\n");
  let next = 0;
  const restored = new Map(
    after.map(([row, text]) => [row, lines.slice(next, next += text.split("\n").length).join("\n")]),
  );
  return entries.map((entry) => {
    const [real, cell] = [restored.get(entry.row) ?? "", cells.get(entry.row)];
    if (real !== entry.typed && real.startsWith("=")) {
      throw new Failure(
        "refused",
        `The formula for ${addressOf(entry)} has a secret in it, which its result could show.`,
      );
    }
    return { ...entry, real, old: cell && { ...cell, text: seen.get(entry.row) ?? "" } };
  });
}
