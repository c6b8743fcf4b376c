import { cellAt, columnLetters } from "../../selections.ts";

export const MAX_ROWS = 1_048_576;
export const MAX_COLUMNS = 16_384;

/** Rows and columns count from 1. */
export interface Place {
  readonly row: number;
  readonly column: number;
}

export interface Area {
  readonly top: number;
  readonly left: number;
  readonly bottom: number;
  readonly right: number;
}

export const addressOf = ({ row, column }: Place): string => columnLetters(column) + row;

/** From "B2" or "B2:D4". */
export function areaOf(reference = ""): Area {
  const [first, last] = [cellAt(reference), cellAt(reference.split(":").at(-1))];
  return { top: first.row, left: first.column, bottom: last.row, right: last.column };
}

export function referenceOf({ top, left, bottom, right }: Area): string {
  return `${addressOf({ row: top, column: left })}:${addressOf({ row: bottom, column: right })}`;
}

export function contains({ top, left, bottom, right }: Area, { row, column }: Place): boolean {
  return row >= top && row <= bottom && column >= left && column <= right;
}

export function* placesIn({ top, left, bottom, right }: Area): Generator<Place> {
  for (let row = top; row <= bottom; row++) {
    for (let column = left; column <= right; column++) yield { row, column };
  }
}
