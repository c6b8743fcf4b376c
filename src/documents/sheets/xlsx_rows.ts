/**
 * A sheet's rows as its XML has them. Rows in the plain form that nearly all have are read by pattern, since
 * making elements of millions of cells takes most of the time. Every other row goes through the XML parser.
 */
import { inflatesTooFar, MAX_INFLATED_BYTES } from "../document.ts";
import { type Element, ElementParser } from "../xml.ts";
import { stringOf } from "./xlsx_strings.ts";

const ROW_END = "</row>";
const MAX_PLAIN_ROW = 64 * 1024;
const PLAIN_ROW = /\s*<row r="(\d+)"(?: [\w:]+="[^"<]*")*>/y;
const PLAIN_CELL =
  /<c r="([A-Z]+\d+)"(?: s="(\d+)")?(?: t="(\w+)")?(?: ?\/>|>(?:<v>([^<&\r]*)<\/v>|<is><t>([^<&_\r]*)<\/t><\/is>)?<\/c>)/y;

export interface StoredCell {
  readonly address: string | undefined;
  readonly style: string | undefined;
  readonly type: string | undefined;
  readonly saved: string | undefined;
  readonly inline: string | undefined;
  readonly formula: string | undefined;
  /** The number of a picture or another rich value. */
  readonly rich: string | undefined;
}

export interface StoredRow {
  readonly number: string | undefined;
  readonly cells: readonly StoredCell[];
}

function parsedRow(row: Element): StoredRow {
  const cells = row.children.filter(({ name }) => name === "c").map((cell) => {
    const [{ r: address, s: style, t: type, vm: rich }, text] = [cell.attributes, cell.child("is")];
    const [saved, formula] = [cell.child("v")?.text, cell.child("f")?.text];
    return { address, style, type, saved, inline: text && stringOf(text), formula, rich };
  });
  return { number: row.attributes.r, cells };
}

/** The row between `start` and its closing tag at `end`, if it is plain. */
function plainRow(xml: string, start: number, end: number): StoredRow | undefined {
  PLAIN_ROW.lastIndex = start;
  const number = PLAIN_ROW.exec(xml)?.[1];
  if (number === undefined) return undefined;
  const cells: StoredCell[] = [];
  for (PLAIN_CELL.lastIndex = PLAIN_ROW.lastIndex; PLAIN_CELL.lastIndex < end;) {
    const it = PLAIN_CELL.exec(xml);
    if (!it) return undefined;
    cells.push({
      address: it[1],
      style: it[2],
      type: it[3],
      saved: it[4],
      inline: it[5],
      formula: undefined,
      rich: undefined,
    });
  }
  return { number, cells };
}

/** Takes a sheet's XML piece by piece. */
export class RowParser {
  readonly #parser = new ElementParser(["row"]);
  #rest = "";
  /** Whether the XML parser stands right after a row, so that the next one can be kept from it. */
  #isBetweenRows = false;
  #sinceLastRow = 0;

  constructor(private readonly checkpoint: () => void) {}

  *write(piece: string): Generator<StoredRow> {
    const xml = this.#rest + piece;
    let start = 0;
    for (let end; (end = xml.indexOf(ROW_END, start)) >= 0; start = end + ROW_END.length) {
      const row = this.#isBetweenRows && plainRow(xml, start, end);
      if (row) yield row;
      else yield* this.#parse(xml.slice(start, end + ROW_END.length));
    }
    this.#rest = xml.slice(start);
    if (this.#rest.length > MAX_PLAIN_ROW) yield* this.#flush();
  }

  /** Throws if the XML was cut short. */
  *close(): Generator<StoredRow> {
    yield* this.#flush();
    this.#parser.close();
  }

  *#flush(): Generator<StoredRow> {
    yield* this.#parse(this.#rest);
    [this.#rest, this.#isBetweenRows] = ["", false];
  }

  *#parse(xml: string): Generator<StoredRow> {
    if ((this.#sinceLastRow += xml.length) > MAX_INFLATED_BYTES) throw inflatesTooFar();
    for (const row of this.#parser.write(xml, this.checkpoint)) {
      this.#sinceLastRow = 0;
      yield parsedRow(row);
    }
    // The closing tag may have stood in a comment or in character data.
    this.#isBetweenRows = this.#sinceLastRow === 0 && !xml.includes("<!") &&
      this.#parser.unclosed().length === 0;
  }
}
