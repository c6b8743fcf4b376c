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

const BATCH_ROWS = 4 * KEY_ROWS;

/** The cells of a row that have a value. Their texts are one string, since millions of short ones are slow to keep. */
type TextRow = { readonly number: number; readonly columns: readonly number[]; line: string };

const lineOf = (texts: readonly string[]): string =>
  texts.map((text) => text.includes("\0") ? text.replaceAll("\0", "") : text).join("\0");
const textsOf = ({ line }: TextRow): string[] => line.split("\0");

/** Redacted. */
type Content = { readonly rows: readonly TextRow[]; readonly notes: readonly Note[] };

export const reader: Reader = { textOf, passagesOf };

async function textOf(file: RegularFile, selection: Selection, context: JobContext): Promise<string> {
  const range = cellRange(selection.range);
  using open = new DisposableStack();
  const sheets = await sheetsOf(file, open, context);
  const sheet = chooseSheet(sheets, selection.sheet);
  const { rows, notes } = await contentOf(sheet, range, context.redactor);
  const where = selection.range === undefined ? "" : `, ${selection.range}`;
  const lines = notes.map(({ kind, row, column, text }) =>
    `${kind} at ${columnLetters(column)}${row}: ${text.replace(/\r?\n/g, "\n    ")}`
  );
  return context.redactor.redact(`Sheets: ${listed(sheets)}\n\n## ${sheet.name}${where}\n\n`) +
    [tableOf(rows), lines.join("\n")].filter(Boolean).join("\n\n");
}

/** The redacted text of a cell, of a note on one, or of a sheet's name. */
export interface SheetPassage extends Passage {
  /** For a cell's own text. `sheet` is the sheet's position. */
  readonly cell?: { readonly sheet: number; readonly row: number; readonly column: number };
}

export async function passagesOf(
  file: RegularFile,
  context: JobContext,
): Promise<IteratorObject<SheetPassage>> {
  const budget = new TextBudget();
  const sheets: Iterable<SheetPassage>[] = [];
  using open = new DisposableStack();
  for (const sheet of await sheetsOf(file, open, context)) {
    const content = await contentOf(sheet, cellRange(undefined), context.redactor, budget);
    sheets.push(passagesIn(sheets.length, context.redactor.redact(sheet.name), content));
  }
  return sheets.values().flatMap((passages) => passages);
}

function* passagesIn(sheet: number, name: string, { rows, notes }: Content): Generator<SheetPassage> {
  const placeOf = (row: number, column: number) => `${name}!${columnLetters(column)}${row}`;
  yield { place: "sheet name", text: name };
  for (const row of rows) {
    const texts = textsOf(row);
    for (const [i, column] of row.columns.entries()) {
      yield {
        place: placeOf(row.number, column),
        text: texts[i] ?? "",
        cell: { sheet, row: row.number, column },
      };
    }
  }
  for (const { row, column, kind, text } of notes) {
    yield { place: `${placeOf(row, column)} ${kind.toLowerCase()}`, text };
  }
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

async function contentOf(
  sheet: Sheet,
  range: CellRange,
  redactor: Redactor,
  budget = new TextBudget(),
): Promise<Content> {
  const rows: TextRow[] = [];
  const notes: Note[] = [];
  for await (const { number, cells } of sheet.rows(range.firstRow - KEY_ROWS)) {
    if (number > range.lastRow + KEY_ROWS) break;
    const wanted = cells.filter(({ column }) => range.hasColumn(column));
    if (wanted.length === 0) continue;
    const texts = redactAcross(cells.map(({ text }) => text), redactor)
      .filter((_, i) => range.hasColumn(cells[i]?.column ?? 0));
    const above = rows.at(-1)?.columns;
    const isAlike = above?.length === wanted.length && wanted.every(({ column }, i) => column === above[i]);
    const columns = isAlike ? above : wanted.map(({ column }) => column);
    rows.push({ number, columns, line: budget.spend(lineOf(texts)) });
    for (const { column, link } of wanted) {
      if (link) notes.push({ row: number, column, kind: "Link", text: link });
    }
  }
  redactColumns(rows, redactor);
  return {
    rows: rows.filter(({ number }) => range.hasRow(number)),
    notes: notes.concat(await sheet.notes())
      .filter(({ row, column }) => range.hasRow(row) && range.hasColumn(column))
      .sort((a, b) => a.row - b.row || a.column - b.column)
      .map((note) => ({ ...note, text: redactor.redact(budget.spend(note.text)) })),
  };
}

/** Each column as one text, since a key that is pasted into a sheet fills a cell with each of its lines. */
function redactColumns(rows: readonly TextRow[], redactor: Redactor): void {
  const redactedLines = new Map<TextRow, string>();
  for (let start = 0; start < rows.length; start += BATCH_ROWS) {
    const near = rows.slice(Math.max(0, start - KEY_ROWS), start + BATCH_ROWS + KEY_ROWS);
    const plain: string[][] = [];
    for (const row of near) textsOf(row).forEach((text, i) => (plain[row.columns[i] ?? 0] ??= []).push(text));
    const redacted = plain.map((texts) => redactTogether(texts, redactor));
    if (redacted.every((texts, column) => texts === plain[column])) continue;
    const next = redacted.map((texts) => texts.values());
    const lines = new Map(
      near.map((row) => [row, lineOf(row.columns.map((it) => next[it]?.next().value ?? ""))]),
    );
    for (const row of rows.slice(start, start + BATCH_ROWS)) redactedLines.set(row, lines.get(row) ?? "");
  }
  for (const [row, line] of redactedLines) row.line = line;
}

/** Rows and columns without a value are left out. */
function tableOf(rows: readonly TextRow[]): string {
  if (rows.length === 0) return "[No cell here has a value.]";
  const shown = [...new Set(rows.values().flatMap(({ columns }) => columns))].sort((a, b) => a - b);
  const positions = new Map(shown.map((column, i) => [column, i + 1]));
  function* lines(): Generator<string[]> {
    yield ["", ...shown.map(columnLetters)];
    for (const row of rows) {
      const [line, texts] = [[String(row.number), ...shown.map(() => "")], textsOf(row)];
      row.columns.forEach((column, i) => line[positions.get(column) ?? 0] = texts[i] ?? "");
      yield line;
    }
  }
  return markdownTable(lines(), new TextBudget());
}
