/** The notations for a part of a document: page ranges and cell ranges. */
import { Failure } from "../base/failure.ts";
import { counted } from "../base/wording.ts";

/** The pages that "1,4-6,9-" names, in order. A range may run past the end, but not start there. */
export function selectPages(notation: string, total: number): number[] {
  const pages = new Set<number>();
  for (const part of notation.replace(/\s/g, "").split(",")) {
    const [, from, dash, to] = /^(\d+)(?:(-)(\d*))?$/.exec(part) ?? [];
    const first = Number(from);
    const last = dash ? Number(to || Infinity) : first;
    if (!(first >= 1 && last >= first)) {
      throw new Failure("input", `pages "${notation}" is not like "3", "2-5", "7-" or "1,4-6".`);
    }
    if (first > total) throw new Failure("input", `it has ${counted(total, "page")}, so no page ${first}.`);
    for (let page = first; page <= Math.min(last, total); page++) pages.add(page);
  }
  return [...pages].sort((a, b) => a - b);
}

/** 1 for "A", 27 for "AA". */
export function columnNumber(letters: string): number {
  return [...letters.toUpperCase()].reduce((number, letter) => number * 26 + letter.charCodeAt(0) - 64, 0);
}

export function columnLetters(number: number): string {
  if (number < 1) return "";
  return columnLetters(Math.floor((number - 1) / 26)) + String.fromCharCode(65 + (number - 1) % 26);
}

export interface CellRange {
  hasRow(row: number): boolean;
  hasColumn(column: number): boolean;
}

const RANGE = /^([A-Z]{0,3})([1-9]\d*)?(?::([A-Z]{0,3})([1-9]\d*)?)?$/i;

/** "B2", "B2:D20", "A:C", "5:9" or "A2:C". A side that is left out is open. */
export function cellRange(notation: string | undefined): CellRange {
  if (notation === undefined) return { hasRow: () => true, hasColumn: () => true };
  const plain = notation.replace(/[$\s]/g, "");
  const match = RANGE.exec(plain.includes(":") ? plain : `${plain}:${plain}`);
  if (!match || match[0].startsWith(":") || match[0].endsWith(":")) {
    throw new Failure("input", `range "${notation}" is not like "B2:D20", "A:C" or "5:9".`);
  }
  const [, left, top, right, bottom] = match;
  return {
    hasRow: between(Number(top ?? 1), Number(bottom ?? Infinity)),
    hasColumn: between(columnNumber(left || "A"), right ? columnNumber(right) : Infinity),
  };
}

function between(a: number, b: number): (value: number) => boolean {
  return (value) => value >= Math.min(a, b) && value <= Math.max(a, b);
}
