/** A workbook's sheets as Markdown tables, with the row numbers and column letters that the person sees. */
import { Failure } from "../base/failure.ts";
import type { RegularFile } from "../files/read/regular_file.ts";
import type { Redactor } from "../policy/redactor.ts";
import type { JobContext } from "../workers/job.ts";
import { CellValues } from "./cell_values.ts";
import { damaged, markdownTable, redactTogether, type Selection, TextBudget } from "./document.ts";
import { OfficePackage } from "./office_package.ts";
import { type CellRange, cellRange, columnLetters, columnNumber } from "./selections.ts";
import type { Element } from "./xml.ts";

interface Sheet {
  readonly name: string;
  readonly hidden: boolean;
  readonly part: string;
}

/** The cells that have a value: by column, then by row. */
type Columns = Map<number, Map<number, string>>;

export async function textOf(
  source: RegularFile,
  selection: Selection,
  context: JobContext,
): Promise<string> {
  const range = cellRange(selection.range);
  const file = await OfficePackage.open(source, context);
  const main = await file.mainPart();
  const related = await file.relationships(main);
  const [workbook] = await file.elements(main, "workbook");
  if (workbook === undefined) throw damaged("it holds no workbook");
  const sheets = workbook.find("sheet").map(({ attributes: { name = "", state = "visible", id } }) => ({
    name,
    hidden: state !== "visible",
    part: related.find((relationship) => relationship.id === id)?.target ?? name,
  }));
  const sheet = chooseSheet(sheets, selection.sheet);
  const values = new CellValues(
    workbook,
    await file.related(related, "styles", "numFmts", "cellXfs"),
    await file.related(related, "sharedStrings", "si"),
  );
  const columns = columnsOf(await file.elements(sheet.part, "row"), values, range);
  const where = selection.range === undefined ? "" : `, ${selection.range}`;
  return context.redactor.redact(`Sheets: ${listed(sheets)}\n\n## ${sheet.name}${where}\n\n`) +
    tableOf(redacted(columns, context.redactor), range);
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

/** Redacts whole columns, because the first line of a pasted key may lie outside the range. */
function columnsOf(rows: Iterable<Element>, values: CellValues, range: CellRange): Columns {
  const budget = new TextBudget();
  const columns: Columns = new Map();
  let row = 0;
  for (const element of rows) {
    row = Number(element.attributes.r) || row + 1;
    let column = 0;
    for (const cell of element.children) {
      if (cell.name !== "c") continue;
      column = columnNumber(/^[A-Z]{1,3}/i.exec(cell.attributes.r ?? "")?.[0] ?? "") || column + 1;
      const text = range.hasColumn(column) ? values.textOf(cell) : "";
      if (text) columns.set(column, (columns.get(column) ?? new Map()).set(row, budget.spend(text)));
    }
  }
  return columns;
}

function redacted(columns: Columns, redactor: Redactor): Columns {
  for (const cells of columns.values()) {
    const texts = redactTogether([...cells.values()], redactor);
    [...cells.keys()].forEach((row, i) => cells.set(row, texts[i] ?? ""));
  }
  return columns;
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
