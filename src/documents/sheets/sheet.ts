/** What the reader of each spreadsheet format yields. */

export type CellValue =
  & {
    /** As `fs_read` shows it: "12.5%", "$5", "01234". */
    readonly text: string;
  }
  & (
    | { readonly type: "number"; readonly value: number }
    | { readonly type: "boolean"; readonly value: boolean }
    /** A date or time is in ISO form. A "formula" is one that has no saved result, from its "=" on. */
    | { readonly type: "text" | "date" | "error" | "formula" | "picture"; readonly value: string }
  );

/** Columns and rows count from 1. */
export type Cell = CellValue & { readonly column: number; readonly link?: string };

export interface Row {
  readonly number: number;
  /** Those that have a value, from left to right. */
  readonly cells: readonly Cell[];
}

/** Something that is attached to a cell, apart from its value. */
export interface Note {
  readonly row: number;
  readonly column: number;
  readonly kind: "Comment" | "Link" | "Drawing";
  readonly text: string;
}

export interface Sheet {
  readonly name: string;
  readonly hidden: boolean;
  /** The rows that have a value, from the top, and from row `first` on. Stopping early saves the rest. */
  rows(first?: number): AsyncIterable<Row> | Iterable<Row>;
  /** Ask after reading the rows: some formats know only the notes of the rows that were read. */
  notes(): Promise<Note[]>;
}

/** Spelled out, because spreading takes several times as long, and a sheet can have millions of cells. */
export function cellOf({ type, value, text }: CellValue, column: number, link: string | undefined): Cell {
  return { type, value, text, column, link } as Cell;
}

export function textual(type: "text" | "date" | "error" | "formula" | "picture", text: string): CellValue {
  return { type, value: text, text };
}

export function logical(value: boolean): CellValue {
  return { type: "boolean", value, text: value ? "TRUE" : "FALSE" };
}

/** The address in a formula such as `HYPERLINK("https://example.com", "Home")`. */
export function linkIn(formula: string | undefined): string | undefined {
  return formula && /HYPERLINK\(\s*"((?:[^"]|"")+)"\s*[,;)]/i.exec(formula)?.[1]?.replaceAll('""', '"');
}

export function byAuthor(author: string | undefined, text: string): string {
  // Excel starts a note with its author's name.
  return (author?.trim() && !text.startsWith(`${author}:`) ? `${author}: ${text}` : text).trim();
}
