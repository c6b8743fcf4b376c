/** Finds the row that names a table's columns, below any title. */
import { commonest } from "../documents/csv.ts";
import { columnLetters } from "../documents/selections.ts";
import { NO_VALUE, writtenDate, writtenNumber } from "./notations.ts";
import type { Field } from "./source.ts";

export interface SampleRow {
  readonly row: number;
  readonly fields: readonly Field[];
}

export const textOf = (field: Field | undefined): string =>
  (typeof field === "string" ? field : field?.text ?? "").trim();

const isNumber = (field: Field): boolean =>
  typeof field === "string" ? !!writtenNumber(field.trim()) : field.type === "number";
const isDate = (field: Field): boolean => !!writtenDate(textOf(field));
const filled = ({ fields }: SampleRow): Field[] => fields.filter(textOf);
const reach = ({ fields }: SampleRow): number => fields.findLastIndex((field) => textOf(field)) + 1;
const isAllText = (row: SampleRow): boolean => !filled(row).some((field) => isNumber(field) || isDate(field));
/** Such as "Account:, 1234". */
const isCaption = (row: SampleRow): boolean =>
  filled(row).length === 2 && textOf(filled(row)[0]).endsWith(":");

/** Years, dates or 1, 2, 3 can head columns too. */
function hasSeriesOfHeadings(row: SampleRow, below: readonly SampleRow[]): boolean {
  const numbers = filled(row).filter(isNumber).map((field) => Number(textOf(field)));
  const isYear = (number: number) => Number.isInteger(number) && number >= 1900 && number <= 2100;
  const isLikeData = row.fields.some((field, i) =>
    isDate(field) && below.some(({ fields }) => isDate(fields[i] ?? "")) ||
    isNumber(field) && below.length > 0 && below.every(({ fields }) => isYear(Number(textOf(fields[i]))))
  );
  return !isLikeData &&
    (numbers.every(isYear) || numbers.length > 2 && numbers.every((number, i) => number === i + 1));
}

/** Where the table starts in `rows`, none of which is empty, and whether that row is a header or data. */
export function findStart(rows: readonly SampleRow[]): { index: number; isHeader: boolean } {
  const wide = rows.filter((row) => filled(row).length > 1);
  const isNarrow = wide.length === 0 || wide[0] !== rows[0] && wide.length * 10 < rows.length;
  const [count, width] = isNarrow
    ? [1, 1]
    : [commonest(wide.map((row) => filled(row).length)), commonest(wide.map(reach))];
  const spans = (row: SampleRow) => reach(row) >= width && filled(row).length * 2 > count && !isCaption(row);
  const first = Math.max(0, rows.findIndex(spans));
  const [above, own] = [rows[first - 1], rows[first]];
  if (!own) return { index: 0, isHeader: false };
  // A short block above an empty row is about the table, and no part of it.
  const afterGap = rows.findIndex((row, i) =>
    i > first && i < first + 8 && row.row > (rows[i - 1]?.row ?? 0) + 1 && spans(row) && isAllText(row) &&
    rows.slice(i + 1, i + 3).some((next) => !isAllText(next)) && (i === first + 1 || !isAllText(own))
  );
  if (
    afterGap > 0 && (isNarrow || !isAllText(own) || filled(rows[afterGap] ?? own).length > filled(own).length)
  ) {
    return { index: afterGap, isHeader: true };
  }
  // Notes above the header leave some of their columns empty.
  const firstData = rows.findIndex((row, i) => i > first && !isAllText(row));
  const fuller = firstData - 1 > first && firstData < first + 8 ? rows[firstData - 1] : undefined;
  const headsAmounts = (row: SampleRow) =>
    rows.slice(firstData, firstData + 3).every((data) => !isAllText(data)) &&
    !filled(row).some((field) => NO_VALUE.test(textOf(field)));
  const hasHoles = own.fields.slice(1, width).some((field) => !textOf(field));
  if (fuller && isAllText(own) && hasHoles && filled(fuller).length >= width && headsAmounts(fuller)) {
    return { index: firstData - 1, isHeader: true };
  }
  if (isAllText(own) || hasSeriesOfHeadings(own, rows.slice(first + 1))) {
    return { index: first, isHeader: true };
  }
  // The last columns may have no heading.
  const isHeader = !!above && filled(above).length > 1 && isAllText(above) && !isCaption(above);
  return { index: isHeader ? first - 1 : first, isHeader };
}

/** A column without a heading is named by its letter, and a repeated heading gets a number. */
export function columnNames(headings: readonly string[]): string[] {
  const taken = new Set<string>();
  return headings.map((heading, i) => {
    const stem = heading.normalize().replace(/\s+/g, " ") || columnLetters(i + 1);
    let name = stem;
    for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${stem}_${number}`;
    taken.add(name.toLowerCase());
    return name;
  });
}
