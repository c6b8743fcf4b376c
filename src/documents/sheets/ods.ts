/** The sheets of an .ods file, which all lie in one part. */
import type { JobContext } from "../../workers/job.ts";
import { damaged } from "../document.ts";
import { CONTENT, plainTextOf } from "../open_document/package.ts";
import type { Element } from "../xml.ts";
import type { ZipParts } from "../zip_parts.ts";
import { generalNumber, isoDate, numberReader, withUnit } from "./number_formats.ts";
import {
  byAuthor,
  type Cell,
  cellOf,
  type CellValue,
  linkIn,
  logical,
  type Note,
  type Row,
  type Sheet,
  textual,
} from "./sheet.ts";

const MAX_ROWS = 1 << 24;
const MAX_COLUMNS = 1 << 14;
const percentage = numberReader("0%");
const duration = numberReader("[hh]:mm:ss");

/** The rows of the part, with the opening tag of each sheet before its own. `sheet` counts those tags. */
interface Cursor {
  readonly elements: AsyncIterator<Element, void>;
  sheet: number;
}

export async function odsSheets(file: ZipParts, context: JobContext): Promise<Sheet[]> {
  const outline = await Array.fromAsync(file.stream(CONTENT, ["style"], ["spreadsheet", "table"]));
  if (!outline.some(({ name }) => name === "spreadsheet")) throw damaged("it holds no workbook");
  const hiding = new Set(
    outline.filter((style) => style.child("table-properties")?.attributes.display === "false")
      .map(({ attributes }) => attributes.name),
  );
  /** Left where a sheet ended, so that reading the sheets in order takes one pass. */
  let idle: Cursor | undefined;

  async function* rowsOf(sheet: number, first: number, notes: Note[]): AsyncGenerator<Row> {
    const cursor = idle && idle.sheet <= sheet
      ? idle
      : { elements: file.stream(CONTENT, ["table-row"], ["table"]), sheet: -1 };
    idle = undefined;
    notes.length = 0;
    for (let number = 1; cursor.sheet <= sheet;) {
      const element = (await cursor.elements.next()).value;
      if (!element) return;
      if (element.name === "table") cursor.sheet++;
      if (element.name === "table" || cursor.sheet < sheet) continue;
      const cells = cellsOf(element, number, notes);
      const next = Math.min(number + (Number(element.attributes["number-rows-repeated"]) || 1), MAX_ROWS);
      for (number = Math.max(number, first); cells.length > 0 && number < next; number++) {
        context.checkpoint();
        yield { number, cells };
      }
      number = next;
    }
    idle = cursor;
  }

  return outline.filter(({ name }) => name === "table").flatMap(({ attributes }, i) => {
    const notes: Note[] = [];
    // A table without a name holds the data of a link to another program.
    return attributes.name === undefined ? [] : [{
      name: attributes.name,
      hidden: hiding.has(attributes["style-name"]),
      rows: (first = 1) => rowsOf(i, first, notes),
      notes: () => Promise.resolve(notes),
    }];
  });
}

function cellsOf(element: Element, row: number, notes: Note[]): Cell[] {
  const cells: Cell[] = [];
  let column = 1;
  for (const cell of element.children) {
    const comment = cell.child("annotation");
    if (comment) {
      notes.push({
        row,
        column,
        kind: "Comment",
        text: byAuthor(comment.child("creator")?.text, plainTextOf(comment)),
      });
    }
    const value = valueOf(cell);
    const link = cell.find("a")[0]?.attributes.href ?? linkIn(cell.attributes.formula);
    const next = Math.min(
      column + (Number(cell.attributes["number-columns-repeated"]) || 1),
      MAX_COLUMNS + 1,
    );
    for (; value.text && column < next; column++) cells.push(cellOf(value, column, link));
    column = next;
  }
  return cells;
}

function valueOf(cell: Element): CellValue {
  const { "value-type": type, formula, ...saved } = cell.attributes;
  const shown = plainTextOf(cell);
  if (type === "error") return textual("error", shown);
  if (type === "boolean") return logical(/^(true|1)$/i.test(saved["boolean-value"] ?? ""));
  if (/^\w+:=(TRUE|FALSE)\(\)$/.test(formula ?? "")) return logical(saved.value !== "0");
  if (saved["date-value"]) return textual("date", isoDate(saved["date-value"]));
  const time = /^(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?$/.exec(saved["time-value"] ?? "");
  if (time) {
    const [days = 0, hours = 0, minutes = 0, seconds = 0] = time.slice(2).map((part) => Number(part ?? 0));
    return textual("date", time[1] + duration(days + hours / 24 + minutes / 1440 + seconds / 86_400).text);
  }
  if (type !== "string" && saved.value) {
    const value = Number(saved.value);
    return type === "percentage" ? percentage(value) : numberOf(value, shown, saved.currency);
  }
  if (formula && type === undefined && !shown) return textual("formula", formula.replace(/^\w+:/, ""));
  const text = saved["string-value"] || shown;
  return !text && cell.find("image").length > 0 ? textual("picture", "[Picture]") : textual("text", text);
}

/** The file holds each number also as it is shown, which is where its unit is found. */
function numberOf(value: number, shown: string, currency: string | undefined): CellValue {
  if (/^0\d+$/.test(shown) && Number(shown) === value) return { type: "number", value, text: shown };
  const [, before = "", digits = "", after = ""] =
    /^(\D*)(\d(?:[\d.,'\s]*\d)?)(\D*)$/.exec(shown.slice(0, 100).replace(/[-−()]/g, "")) ?? [];
  // A number that is shown in thousands has another unit than its value.
  const whole = [Math.trunc, Math.round].some((cut) =>
    digits.replace(/\D/g, "").startsWith(String(cut(Math.abs(value))))
  );
  if (whole && /[^\s.,]/.test(before + after)) return withUnit(before.trimStart(), after.trimEnd())(value);
  return currency ? withUnit("", ` ${currency}`)(value) : generalNumber(value);
}
