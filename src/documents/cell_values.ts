import { format, getFormatFromId, isDateFormat, isPercentFormat } from "numfmt";
import { damaged } from "./document.ts";
import type { Element } from "./xml.ts";

/** The days between the two calendars that a workbook can count in. */
const DAYS_1900_TO_1904 = 1462;
const SECONDS_A_DAY = 86_400;

type NumberWriter = (value: number) => string;

/** A spreadsheet keeps 15 digits; what lies beyond them is the noise of binary fractions. */
const plainNumber: NumberWriter = (value) =>
  String(Number.isSafeInteger(value) ? value : Number(value.toPrecision(15)));

/** Converts a workbook's cells into text: numbers unrounded, and dates in ISO form whatever their format. */
export class CellValues {
  readonly #strings: string[];
  readonly #writers: NumberWriter[];

  constructor(workbook: Element, styles: Iterable<Element>, strings: Iterable<Element>) {
    const epoch = /^(1|true)$/.test(workbook.child("workbookPr")?.attributes.date1904 ?? "")
      ? DAYS_1900_TO_1904
      : 0;
    const entries = [...styles].flatMap((list) => list.children);
    const patterns = new Map(
      entries.filter(({ name }) => name === "numFmt").map((
        { attributes },
      ) => [attributes.numFmtId, attributes.formatCode]),
    );
    this.#writers = entries.filter(({ name }) => name === "xf").map(({ attributes: { numFmtId = "0" } }) =>
      numberWriter(patterns.get(numFmtId) ?? getFormatFromId(Number(numFmtId)), epoch)
    );
    this.#strings = Array.from(strings, stringOf);
  }

  textOf(cell: Element): string {
    const { t: type = "n", s: style = "0" } = cell.attributes;
    if (type === "inlineStr") return cell.find("is").map(stringOf).join("");
    const value = cell.child("v")?.text ?? "";
    if (value === "") {
      // Programs that cannot calculate save a formula without its result.
      const formula = type === "str" && cell.child("v") ? undefined : cell.child("f");
      return formula ? `=${formula.text || "(shared formula)"}` : "";
    }
    if (type === "b") return value === "0" ? "FALSE" : "TRUE";
    if (type === "n") return (this.#writers[Number(style)] ?? plainNumber)(Number(value));
    const text = type === "s" ? this.#strings[Number(value)] : unescaped(value);
    if (text === undefined) throw damaged(`the text of cell ${cell.attributes.r} is missing`);
    return text;
  }
}

/** `rPh` holds a pronunciation guide, which is no part of the text. */
function stringOf(item: Element): string {
  return item.find("t", "rPh").map(({ name, text }) => name === "t" ? unescaped(text) : "").join("");
}

function unescaped(text: string): string {
  return text.replace(/_x([0-9A-F]{4})_/gi, (_, code) => String.fromCharCode(parseInt(code, 16)));
}

function numberWriter(pattern: string, epoch: number): NumberWriter {
  // Postcodes and part numbers: the leading zeros are part of the value.
  if (/^00+$/.test(pattern)) {
    return (value) => Number.isInteger(value) ? format(pattern, value) : plainNumber(value);
  }
  if (isPercentFormat(pattern)) return (value) => `${plainNumber(value * 100)}%`;
  if (!isDateFormat(pattern)) return plainNumber;
  if (/\[(h+|m+|s+)\]/i.test(pattern)) return (value) => format("[h]:mm:ss", value);
  const timeOnly = !/[dy]/i.test(pattern.replace(/"[^"]*"|\[[^\]]*\]/g, ""));
  return (value) => {
    if (timeOnly && value >= 0 && value < 1) return format("hh:mm:ss", value);
    const midnight = Math.round(value * SECONDS_A_DAY) % SECONDS_A_DAY === 0;
    return format(midnight ? "yyyy-mm-dd" : "yyyy-mm-dd hh:mm:ss", value + epoch);
  };
}
