/** The edited cells as the caller saw them, and new values with their secrets put back. */
import { Failure } from "../../../base/failure.ts";
import { withSecretsRestored } from "../../../files/edit/keep_secrets.ts";
import { hasPlaceholder, type Redactor } from "../../../policy/redactor.ts";
import { redactAcross, redactTogether } from "../../document.ts";
import type { Cell, Row, Sheet } from "../../sheets/sheet.ts";
import { wouldShow } from "../edited.ts";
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
  const byRow = Map.groupBy(entries, ({ row }) => row);
  const labelled = new Map<string, CheckedEntry>();
  for await (const row of sheet?.rows((rows[0] ?? 0) - KEY_ROWS) ?? []) {
    if (row.number > (rows.at(-1) ?? 0) + KEY_ROWS) break;
    for (const cell of row.cells) cells.get(cell.column)?.set(row.number, cell);
    for (const it of inRow(byRow.get(row.number) ?? [], row, redactor)) labelled.set(addressOf(it), it);
  }
  const others = (own: readonly Entry[]) => own.filter((entry) => !labelled.has(addressOf(entry)));
  return [...byColumn].flatMap(([column, own]) =>
    inColumn(others(own), cells.get(column) ?? new Map(), redactor)
  )
    .concat([...labelled.values()]);
}

/** The entries for cells whose secret is known by the label in the cell before them. */
function inRow(entries: readonly Entry[], { number: row, cells }: Row, redactor: Redactor): CheckedEntry[] {
  if (entries.length === 0) return [];
  const redacted = (texts: ReadonlyMap<number, string>) => {
    const filled = [...texts].filter(([, text]) => text !== "").sort(([a], [b]) => a - b);
    const seen = redactAcross(filled.map(([, text]) => text), redactor);
    return new Map(filled.map(([column], i) => [column, seen[i] ?? ""]));
  };
  const texts = new Map(cells.map(({ column, text }) => [column, text]));
  const before = redacted(texts);
  const secrets = cells.filter(({ column, text }) => before.get(column) !== text);
  const checked: CheckedEntry[] = [];
  for (const entry of entries) {
    const cell = secrets.find(({ column }) => column === entry.column);
    const text = before.get(entry.column) ?? "";
    const real = cell && entry.typed === text ? cell.text : entry.typed;
    texts.set(entry.column, real);
    if (cell && (entry.typed === text || !hasPlaceholder(real))) {
      checked.push({ ...entry, real, old: { ...cell, text } });
    } else if (cell) {
      throw new Failure(
        "input",
        `${addressOf(entry)} holds a secret. Keep it as it is, or replace all of it.`,
      );
    }
  }
  const after = redacted(texts);
  const exposed = secrets.find(({ column, text }) => redactor.redact(after.get(column) ?? "") === text);
  if (exposed) throw wouldShow(addressOf({ row, column: exposed.column }));
  return checked;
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
