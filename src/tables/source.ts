import type { Cell } from "../documents/sheets/sheet.ts";

/** A cell of a sheet that is not text. Text, and all of a CSV file, is a string. */
export type Field = string | Cell;

/** Copy `fields` to keep it. */
export type Visit = (fields: readonly Field[], row: number) => boolean;

/** Row by row from the top, until `visit` returns false. Empty rows may be left out. */
export type Scan = (visit: Visit) => Promise<void> | void;

export interface Source {
  /** For messages. */
  readonly label: string;
  /** What a query may call it, the usual name first. */
  readonly names: readonly string[];
  /** Undefined for a sheet. */
  readonly delimiter?: string;
  readonly scan: Scan;
}
