/** A workbook's sheets as Markdown tables, with the row numbers and column letters that the person sees. */
import { Failure } from "../../base/failure.ts";
import type { RegularFile } from "../../files/read/regular_file.ts";
import type { Redactor } from "../../policy/redactor.ts";
import type { JobContext } from "../../workers/job.ts";
import {
  damaged,
  markdownTable,
  type Passage,
  type Reader,
  redactAcross,
  redactTogether,
  type Selection,
  TextBudget,
} from "../document.ts";
import { type CellRange, cellRange, columnLetters } from "../selections.ts";
import type { Note, Sheet } from "./sheet.ts";
import { sheetsOf } from "./workbook.ts";

/** A private key pasted down a column has fewer lines than this, so redaction reads this far around a range. */
const KEY_ROWS = 500;

/** The cells that have a value: by column, then by row. */
type Columns = Map<number, Map<number, string>>;

export const reader: Reader = { textOf, passagesOf };

async function textOf(file: RegularFile, selection: Selection, context: JobContext): Promise<string> {
  const range = cellRange(selection.range);
  const sheets = await sheetsOf(file, context);
  const sheet = chooseSheet(sheets, selection.sheet);
  const { columns, notes } = await contentOf(sheet, range, context.redactor);
  const where = selection.range === undefined ? "" : `, ${selection.range}`;
  const lines = notes.map(({ kind, row, column, text }) =>
    `${kind} at ${columnLetters(column)}${row}: ${text.replace(/\r?\n/g, "\n    ")}`
  );
  return context.redactor.redact(`Sheets: ${listed(sheets)}\n\n## ${sheet.name}${where}\n\n`) +
    [tableOf(columns, range), lines.join("\n")].filter(Boolean).join("\n\n");
}

async function passagesOf(file: RegularFile, context: JobContext): Promise<Passage[]> {
  const budget = new TextBudget();
  const passages: Passage[] = [];
  for (const sheet of await sheetsOf(file, context)) {
    const name = context.redactor.redact(sheet.name);
    const { columns, notes } = await contentOf(sheet, cellRange(undefined), context.redactor);
    const cells = [...columns].flatMap(([column, rows]) =>
      Array.from(rows, ([row, text]) => ({ row, column, text, kind: "" }))
    );
    passages.push({ place: "sheet name", text: name });
    for (const { row, column, text, kind } of cells.concat(notes).sort(byPosition)) {
      const place = `${name}!${columnLetters(column)}${row}${kind && ` ${kind.toLowerCase()}`}`;
      passages.push({ place, text: budget.spend(text) });
    }
  }
  return passages;
}

function byPosition(a: Pick<Note, "row" | "column">, b: Pick<Note, "row" | "column">): number {
  return a.row - b.row || a.column - b.column;
}

function listed(sheets: readonly Sheet[]): string {
  return sheets.map(({ name, hidden }) => JSON.stringify(name) + (hidden ? " (hidden)" : "")).join(", ");
}

function chooseSheet(sheets: readonly Sheet[], wanted: string | undefined): Sheet {
  const sheet = wanted === undefined
    ? sheets.find(({ hidden }) => !hidden) ?? sheets[0]
    : sheets.find(({ name }) => name.toLowerCase() === wanted.toLowerCase()) ?? sheets[Number(wanted) - 1];
  if (sheet) return sheet;
  if (wanted === undefined) throw damaged("it has no sheets");
  throw new Failure("input", `it has no sheet "${wanted}". Its sheets are ${listed(sheets)}.`);
}

/** Redacted. `columns` has some rows beyond the range. */
async function contentOf(
  sheet: Sheet,
  range: CellRange,
  redactor: Redactor,
): Promise<{ columns: Columns; notes: Note[] }> {
  const budget = new TextBudget();
  const columns: Columns = new Map();
  const notes: Note[] = [];
  for await (const { number: row, cells } of sheet.rows(range.firstRow - KEY_ROWS)) {
    if (row > range.lastRow + KEY_ROWS) break;
    const texts = redactAcross(cells.map(({ text }) => text), redactor);
    for (const [i, { column, link }] of cells.entries()) {
      if (!range.hasColumn(column)) continue;
      columns.getOrInsertComputed(column, () => new Map()).set(row, budget.spend(texts[i] ?? ""));
      if (link) notes.push({ row, column, kind: "Link", text: link });
    }
  }
  for (const cells of columns.values()) {
    const plain = [...cells.values()];
    const texts = redactTogether(plain, redactor);
    if (texts !== plain) [...cells.keys()].forEach((row, i) => cells.set(row, texts[i] ?? ""));
  }
  return {
    columns,
    notes: notes.concat(await sheet.notes())
      .filter(({ row, column }) => range.hasRow(row) && range.hasColumn(column))
      .sort(byPosition)
      .map((note) => ({ ...note, text: redactor.redact(budget.spend(note.text)) })),
  };
}

/** Rows and columns without a value are left out. */
function tableOf(columns: Columns, range: CellRange): string {
  const usedRows = new Set<number>();
  const usedColumns = new Set<number>();
  for (const [column, cells] of columns) {
    for (const row of cells.keys()) {
      if (!range.hasRow(row)) continue;
      usedRows.add(row);
      usedColumns.add(column);
    }
  }
  if (usedRows.size === 0) return "[No cell here has a value.]";
  const ascending = (numbers: Set<number>) => [...numbers].sort((a, b) => a - b);
  const shown = ascending(usedColumns);
  function* rows(): Generator<string[]> {
    yield ["", ...shown.map(columnLetters)];
    for (const row of ascending(usedRows)) {
      yield [String(row), ...shown.map((column) => columns.get(column)?.get(row) ?? "")];
    }
  }
  return markdownTable(rows(), new TextBudget());
}
