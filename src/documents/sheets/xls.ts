/** The sheets of an .xls file: Excel's format until 2007, or the HTML or XML that programs export by that name. */
import { Buffer } from "node:buffer";
import { type CellObject, read, set_cptable, type WorkBook } from "@e965/xlsx";
import * as codePages from "@e965/xlsx/dist/cpexcel.full.mjs";
import type { RegularFile } from "../../files/read/regular_file.ts";
import type { JobContext } from "../../workers/job.ts";
import { encrypted } from "../document.ts";
import { type NumberReader, numberReader } from "./number_formats.ts";
import {
  byAuthor,
  type Cell,
  cellOf,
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
    // Both levels have holes, which the methods of an array pass over.
    const rows: CellObject[][] = Sheets[name]?.["!data"] ?? [];
    return {
      name,
      hidden: Boolean(Workbook?.Sheets?.[i]?.Hidden),
      *rows(first = 1) {
        for (let number = Math.max(first, 1); number <= rows.length; number++) {
          context.checkpoint();
          const cells: Cell[] = [];
          rows[number - 1]?.forEach((cell, i) => {
            const value = valueOf(cell);
            if (value.text) cells.push(cellOf(value, i + 1, cell.l?.Target ?? linkIn(cell.f)));
          });
          if (cells.length > 0) yield { number, cells };
        }
      },
      notes() {
        const notes: Note[] = [];
        rows.forEach((cells, i) =>
          cells.forEach(({ c: comments = [] }, j) => {
            for (const { a, t = "" } of comments) {
              notes.push({ row: i + 1, column: j + 1, kind: "Comment", text: byAuthor(a, t) });
            }
          })
        );
        return Promise.resolve(notes);
      },
    };
  });
}

function parse(file: RegularFile): WorkBook {
  try {
    // `raw` keeps it from guessing dates and numbers in an export that is only text.
    return read(Buffer.from(file.slice(0, file.size).buffer), {
      type: "buffer",
      dense: true,
      cellNF: true,
      cellHTML: false,
      raw: true,
    });
  } catch (error) {
    throw error instanceof Error && /password|encrypt/i.test(error.message) ? encrypted() : error;
  }
}
