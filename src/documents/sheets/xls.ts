/** The sheets of an .xls file: Excel's format until 2007, or the HTML or XML that programs export by that name. */
import { type CellObject, read, set_cptable, type WorkBook } from "@e965/xlsx";
import * as codePages from "@e965/xlsx/dist/cpexcel.full.mjs";
import type { RegularFile } from "../../files/read/regular_file.ts";
import type { JobContext } from "../../workers/job.ts";
import { encrypted } from "../document.ts";
import { cellAt } from "../selections.ts";
import { type NumberReader, numberReader } from "./number_formats.ts";
import {
  byAuthor,
  type Cell,
  type CellValue,
  linkIn,
  logical,
  type Note,
  type Sheet,
  textual,
} from "./sheet.ts";

set_cptable(codePages);

export function xlsSheets(file: RegularFile, context: JobContext): Sheet[] {
  const { SheetNames, Sheets, Workbook } = parse(file);
  const readers = new Map<string, NumberReader>();
  function valueOf({ t: type, v: value, w: shown, z: pattern = "General" }: CellObject): CellValue {
    if (type === "b") return logical(Boolean(value));
    if (type === "e") return textual("error", shown ?? "#VALUE!");
    if (type !== "n") return textual("text", String(value ?? ""));
    const reader = readers.getOrInsertComputed(
      String(pattern),
      (key) => numberReader(key, Workbook?.WBProps?.date1904),
    );
    return reader(Number(value));
  }

  return SheetNames.map((name, i) => {
    const entries = () =>
      Object.entries<CellObject>(Sheets[name] ?? {}).filter(([address]) => !address.startsWith("!"))
        .map(([address, cell]) => ({ ...cellAt(address), cell }))
        .sort((a, b) => a.row - b.row || a.column - b.column);
    return {
      name,
      hidden: Boolean(Workbook?.Sheets?.[i]?.Hidden),
      *rows(first = 1) {
        for (const [number, row] of Map.groupBy(entries(), ({ row }) => row)) {
          context.checkpoint();
          const cells = row.map(({ column, cell }): Cell => ({
            ...valueOf(cell),
            column,
            link: cell.l?.Target ?? linkIn(cell.f),
          }))
            .filter(({ text }) => text);
          if (number >= first && cells.length > 0) yield { number, cells };
        }
      },
      notes: () =>
        Promise.resolve(
          entries().flatMap(({ row, column, cell }) =>
            (cell.c ?? []).map(({ a, t }): Note => ({
              row,
              column,
              kind: "Comment",
              text: byAuthor(a, t ?? ""),
            }))
          ),
        ),
    };
  });
}

function parse(file: RegularFile): WorkBook {
  try {
    // `raw` keeps it from guessing dates and numbers in an export that is only text.
    return read(file.slice(0, file.size), { type: "array", cellNF: true, cellHTML: false, raw: true });
  } catch (error) {
    throw error instanceof Error && /password|encrypt/i.test(error.message) ? encrypted() : error;
  }
}
