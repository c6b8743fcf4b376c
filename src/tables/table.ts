/** A source as a table: its columns, and its rows without the titles, totals and notes around them. */
import { Failure } from "../base/failure.ts";
import { grouped } from "../base/wording.ts";
import { Column, type Value } from "./column.ts";
import { columnNames, findStart, type SampleRow, textOf } from "./header.ts";
import type { DecimalMark } from "./notations.ts";
import type { Field, Source } from "./source.ts";
import { Totals } from "./totals.ts";

const SAMPLE_ROWS = 400;
const HEADER_SAMPLE_ROWS = 60;
const MAX_COLUMNS = 2000;
const MAX_FOOTER_ROWS = 10;
/** A sentence or a label, unlike a name whose other fields are empty. */
const REMARK = /^[*#]|: |( \S+){3}|^(exported|generated|printed|source|page) /i;

/** What is left of the Markdown that a table was pasted from. */
const isFence = (fields: readonly Field[]): boolean =>
  fields.length === 1 && /^```\w*$/.test(textOf(fields[0]));

export class Table {
  readonly columns: readonly Column[];
  /** What was left out or assumed. */
  readonly notes = new Set<string>();
  readonly #headings: readonly string[];
  readonly #firstRow: number;

  private constructor(
    readonly source: Source,
    sample: readonly SampleRow[],
    private readonly decimal: DecimalMark | undefined,
  ) {
    const { index, isHeader } = findStart(sample.slice(0, HEADER_SAMPLE_ROWS));
    const start = sample[index] ?? { row: 1, fields: [] };
    const data = sample.slice(index + Number(isHeader));
    // In CSV, a row that is longer than the header is a mistake. In a sheet, it has a column with no heading.
    const width = Math.max(
      start.fields.length,
      ...source.delimiter && isHeader ? [] : data.map(({ fields }) => fields.length),
    );
    this.#headings = Array.from({ length: width }, (_, i) => isHeader ? textOf(start.fields[i]) : "");
    this.#firstRow = start.row + Number(isHeader);
    this.columns = columnNames(this.#headings).map((name, i) => new Column(name, i))
      .filter(({ index }) => this.#headings[index] || data.some(({ fields }) => textOf(fields[index])));
    if (this.columns.length > MAX_COLUMNS) {
      throw new Failure("limit", `it has more than ${grouped(MAX_COLUMNS)} columns.`);
    }
    if (!isHeader) {
      this.notes.add(
        `row ${start.row} looks like data and not like a header, so the columns are named by their letters.`,
      );
    } else if (sample.slice(0, index).some(({ fields }) => fields.filter(textOf).length > 2)) {
      this.notes.add(`row ${start.row} was taken as the header, and the rows above it were left out.`);
    }
    // A guess, which `read` checks against all rows.
    for (const { row, fields } of data) {
      if (!this.#isHeader(fields)) {
        for (const column of this.columns) column.take(fields[column.index], row);
      }
    }
    this.#settle(this.columns);
  }

  /** Undefined if the source is empty. */
  static async of(source: Source, decimal: DecimalMark | undefined): Promise<Table | undefined> {
    const sample: SampleRow[] = [];
    await source.scan((fields, row) =>
      !fields.some(textOf) || isFence(fields) || sample.push({ row, fields: [...fields] }) < SAMPLE_ROWS
    );
    return sample.length > 0 ? new Table(source, sample, decimal) : undefined;
  }

  /** Hands over these columns' values, row by row. False means that they proved the guess wrong: read again. */
  async read(columns: readonly Column[], add: (value: Value) => void): Promise<boolean> {
    for (const column of columns) column.restart();
    const isAmount = ({ reading }: Column) => reading.type !== "TEXT";
    // One column of amounts is followed in any case, so that counting rows leaves out the same total as summing.
    const extra = this.columns.filter(isAmount).slice(-1).filter((column) => !columns.includes(column));
    const totals = new Totals(this.columns[0], [...columns.filter(isAmount), ...extra]);
    const emit = (fields: readonly Field[], row: number) => {
      for (const column of columns) {
        const value = column.take(fields[column.index], row);
        totals.add(column, value);
        add(value);
      }
      for (const column of extra) totals.add(column, column.take(fields[column.index], row));
    };
    /** Rows that are a footer if no data follows them. */
    const held: (SampleRow & { isTotal: boolean })[] = [];
    const releaseHeld = () => {
      const total = held.find(({ isTotal }) => isTotal);
      if (total && this.notes.size < 3) {
        this.notes.add(`row ${grouped(total.row)} looks like a subtotal, and counts as data.`);
      }
      for (const { fields, row } of held.splice(0)) emit(fields, row);
    };
    let previous = this.#firstRow - 1;
    /** About the latest row of data. */
    let doubt: string | undefined, last = 0;
    await this.source.scan((fields, row) => {
      const first = row < this.#firstRow ? undefined : fields.find(textOf);
      if (first === undefined || this.#isHeader(fields) || isFence(fields)) return true;
      if (fields.length > this.#headings.length) this.#requireFit(fields, row);
      const isRemark = (held.length > 0 || row > previous + 1) && this.columns.length > 1 &&
        fields.filter(textOf).length === 1 &&
        typeof first === "string" && REMARK.test(first);
      previous = row;
      if (held.length >= MAX_FOOTER_ROWS) releaseHeld();
      const verdict = totals.judge(fields, first, row);
      const isTotal = verdict === "total";
      if (isRemark || isTotal) return held.push({ row, fields: [...fields], isTotal }) > 0;
      doubt = verdict ? "a total" : this.#isLone(fields) ? "a remark" : undefined;
      last = row;
      if (held.length > 0) releaseHeld();
      emit(fields, row);
      return true;
    });
    if (doubt) this.notes.add(`row ${grouped(last)} may be ${doubt}, and counts as data.`);
    const [footer] = held;
    if (footer) {
      const text = JSON.stringify(textOf(footer.fields.find(textOf)).slice(0, 40));
      this.notes.add(
        `left out ${text} in row ${grouped(footer.row)}${
          held.length > 1 ? " and the rows below it" : ""
        }, as a total or a remark.`,
      );
    }
    return !this.#settle(columns);
  }

  /** One value in a wide table. */
  #isLone(fields: readonly Field[]): boolean {
    return this.columns.length > 3 && !(fields[0] && fields[1]) && fields.filter(textOf).length === 1;
  }

  /** Files that were joined repeat their header. */
  #isHeader(fields: readonly Field[]): boolean {
    return this.#headings.length > 1 && this.#headings.every((heading, i) => heading === textOf(fields[i]));
  }

  #requireFit(fields: readonly Field[], row: number): void {
    const { delimiter } = this.source;
    if (delimiter === undefined || !fields.slice(this.#headings.length).some(textOf)) return;
    throw new Failure(
      "input",
      `row ${
        grouped(row)
      } has ${fields.length} fields, but the header has ${this.#headings.length}. A value that holds ${
        JSON.stringify(delimiter)
      } needs quotes around it.`,
    );
  }

  /** A column whose own values leave the decimal mark open follows the others, or the custom of plain CSV. */
  #settle(columns: readonly Column[]): boolean {
    const marks = new Set(this.columns.flatMap(({ mark }) => mark ?? []));
    const usual = this.decimal ?? (marks.size === 1 ? [...marks][0] : undefined);
    const customary = (column: Column) =>
      this.source.delimiter === ";" || column.has("doubtful ,") ? undefined : ".";
    return columns.map((column) => column.settle(usual ?? customary(column))).includes(true);
  }
}
