/** The notations for a part of a document: page ranges and cell ranges. */
import { Failure } from "../base/failure.ts";
import { counted } from "../base/wording.ts";

/** The pages that "1,4-6,9-" names, in order. A range may run past the end, but not start there. */
export function selectPages(notation: string, total: number, unit = "page"): number[] {
  const pages = new Set<number>();
  for (const part of notation.replace(/\s/g, "").split(",")) {
    const [, from, dash, to] = /^(\d+)(?:(-)(\d*))?$/.exec(part) ?? [];
    const first = Number(from);
    const last = dash ? Number(to || Infinity) : first;
    if (!(first >= 1 && last >= first)) {
      throw new Failure("input", `pages "${notation}" is not like "3", "2-5", "7-" or "1,4-6".`);
    }
    if (first > total) throw new Failure("input", `it has ${counted(total, unit)}, so no ${unit} ${first}.`);
    for (let page = first; page <= Math.min(last, total); page++) pages.add(page);
  }
  return [...pages].sort((a, b) => a - b);
}

/** 1 for "A", 27 for "AA". */
export function columnNumber(letters: string): number {
  let number = 0;
  for (let i = 0; i < letters.length; i++) number = number * 26 + letters.charCodeAt(i) % 32;
  return number;
}

export function columnLetters(number: number): string {
  if (number < 1) return "";
  return columnLetters(Math.floor((number - 1) / 26)) + String.fromCharCode(65 + (number - 1) % 26);
}

/** Where "B2" is, or the first cell of "B2:D4". */
export function cellAt(address = ""): { row: number; column: number } {
  const [, letters = "A", row = 1] = /^\$?([A-Z]{1,3})\$?(\d+)/i.exec(address) ?? [];
  return { row: Number(row), column: columnNumber(letters) };
}

export interface CellRange {
  readonly firstRow: number;
  readonly lastRow: number;
  hasRow(row: number): boolean;
  hasColumn(column: number): boolean;
}

const RANGE = /^([A-Z]{0,3})([1-9]\d*)?(?::([A-Z]{0,3})([1-9]\d*)?)?$/i;

/** "B2", "B2:D20", "A:C", "5:9" or "A2:C". A side that is left out is open. */
export function cellRange(notation: string | undefined): CellRange {
  if (notation === undefined) {
    return {
      firstRow: 1,
      lastRow: Infinity,
      hasRow: () => true,
      hasColumn: () => true,
    };
  }
  const plain = notation.replace(/[$\s]/g, "");
  const match = RANGE.exec(plain.includes(":") ? plain : `${plain}:${plain}`);
  if (!match || match[0].startsWith(":") || match[0].endsWith(":")) {
    throw new Failure("input", `range "${notation}" is not like "B2:D20", "A:C" or "5:9".`);
  }
  const [, left, top, right, bottom] = match;
  const rows = [Number(top ?? 1), Number(bottom ?? Infinity)] as const;
  return {
    firstRow: Math.min(...rows),
    lastRow: Math.max(...rows),
    hasRow: between(...rows),
    hasColumn: between(columnNumber(left || "A"), right ? columnNumber(right) : Infinity),
  };
}

function between(a: number, b: number): (value: number) => boolean {
  return (value) => value >= Math.min(a, b) && value <= Math.max(a, b);
}
