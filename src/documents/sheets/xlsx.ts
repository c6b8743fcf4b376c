/** The sheets of an .xlsx file. */
import type { JobContext } from "../../workers/job.ts";
import { damaged } from "../document.ts";
import type { OfficePackage, Relationship } from "../office_package.ts";
import { columnNumber } from "../selections.ts";
import type { Element } from "../xml.ts";
import { builtInPattern, generalNumber, isoDate, type NumberReader, numberReader } from "./number_formats.ts";
import {
  type Cell,
  cellOf,
  type CellValue,
  linkIn,
  logical,
  type Row,
  type Sheet,
  textual,
} from "./sheet.ts";
import { notesOf } from "./xlsx_notes.ts";
import { richValuesOf } from "./xlsx_rich_values.ts";
import { RowParser, type StoredCell, type StoredRow } from "./xlsx_rows.ts";
import { SharedStrings, unescaped } from "./xlsx_strings.ts";

export async function xlsxSheets(file: OfficePackage, context: JobContext): Promise<Sheet[]> {
  const main = await file.mainPart();
  if (main.endsWith(".bin")) throw damaged("it is a binary .xlsb workbook, which can be saved as .xlsx");
  const related = await file.relationships(main);
  const [workbook] = await file.elements(main, "workbook");
  if (workbook === undefined) throw damaged("it holds no workbook");
  const from1904 = /^(1|true)$/.test(workbook.child("workbookPr")?.attributes.date1904 ?? "");
  const cells = new Cells(
    file,
    related,
    numberReaders(await file.related(related, "styles", "numFmts", "cellXfs"), from1904),
    await richValuesOf(file, related),
    context.checkpoint,
  );
  const parts = new Map<string | undefined, string>(related.map(({ id, target }) => [id, target]));
  return (workbook.child("sheets")?.children ?? []).map(({ attributes: { name = "", state, id } }) => {
    const part = parts.get(id);
    return {
      name,
      hidden: (state ?? "visible") !== "visible",
      rows: (first = 1) => part === undefined ? [] : cells.rowsOf(part, first),
      notes: async () => part === undefined ? [] : await notesOf(file, { part, related }, context),
    };
  });
}

/** By a cell's style number. */
function numberReaders(styles: Iterable<Element>, from1904: boolean): NumberReader[] {
  const entries = [...styles].flatMap((list) => list.children);
  const patterns = new Map(
    entries.filter(({ name }) => name === "numFmt").map(({ attributes: a }) => [a.numFmtId, a.formatCode]),
  );
  const readers = new Map<string, NumberReader>();
  return entries.filter(({ name }) => name === "xf").map(({ attributes: { numFmtId: id = "0" } }) =>
    readers.getOrInsertComputed(
      id,
      () => numberReader(patterns.get(id) ?? builtInPattern(Number(id)), from1904),
    )
  );
}

/** 2 for "B7", and 0 if the address starts with no letter. */
function columnIn(address: string): number {
  let letters = 0;
  while (letters < 3 && address.charCodeAt(letters) >= 65) letters++;
  return columnNumber(address.slice(0, letters));
}

class Cells {
  readonly #strings: SharedStrings;

  constructor(
    private readonly file: OfficePackage,
    related: readonly Relationship[],
    private readonly numbers: readonly NumberReader[],
    private readonly richValues: readonly (CellValue | undefined)[],
    private readonly checkpoint: () => void,
  ) {
    const part = related.find(({ type }) => type === "sharedStrings")?.target;
    this.#strings = new SharedStrings(file, part);
  }

  async *rowsOf(part: string, first: number): AsyncGenerator<Row> {
    let number = 0;
    for await (const rows of this.#storedRows(part)) {
      for (const row of rows) {
        number = Number(row.number) || number + 1;
        if (number < first) continue;
        const cells: Cell[] = [];
        let column = 0;
        for (const cell of row.cells) {
          column = columnIn(cell.address ?? "") || column + 1;
          if (cell.type === "s" && Number(cell.saved) >= this.#strings.count) {
            await this.#strings.readUpTo(Number(cell.saved));
          }
          const value = this.#valueOf(cell);
          if (value?.text) cells.push(cellOf(value, column, linkIn(cell.formula)));
        }
        if (cells.length > 0) yield { number, cells };
      }
    }
  }

  async *#storedRows(part: string): AsyncGenerator<Iterable<StoredRow>> {
    const parser = new RowParser(this.checkpoint);
    for await (const text of this.file.chunks(part)) yield parser.write(text);
    yield parser.close();
  }

  #valueOf({ address, style, type = "n", saved, inline, formula, rich }: StoredCell): CellValue | undefined {
    const richValue = rich === undefined ? undefined : this.richValues[Number(rich) - 1];
    if (richValue) return richValue;
    if (inline !== undefined) return textual("text", inline);
    // How WPS Office puts a picture in a cell.
    if (formula?.includes("DISPIMG(")) return textual("picture", "[Picture]");
    if (!saved) {
      // Programs that cannot calculate save a formula without its result.
      if (formula === undefined || type === "str" && saved === "") return undefined;
      return textual("formula", `=${formula || "(shared formula)"}`);
    }
    if (type === "b") return logical(!/^(0|false)$/i.test(saved));
    if (type === "e") return textual("error", saved);
    if (type === "d") return textual("date", isoDate(saved));
    if (type === "n" && Number.isFinite(Number(saved))) {
      return (this.numbers[Number(style ?? 0)] ?? generalNumber)(Number(saved));
    }
    const text = type === "s" ? this.#strings.at(Number(saved)) : unescaped(saved);
    if (text === undefined) throw damaged(`the text of cell ${address} is missing`);
    return textual("text", text);
  }
}
