/** Learns from all of a column's values what they are, and converts them. */
import { grouped } from "../base/wording.ts";
import {
  CODE,
  type DateOrder,
  type DecimalMark,
  NO_VALUE,
  PLAIN_NUMBER,
  writtenDate,
  writtenNumber,
} from "./notations.ts";
import type { Field } from "./source.ts";

export type Value = string | number | null;

/** How a column's text is converted. */
export interface Reading {
  readonly type: "INTEGER" | "REAL" | "TEXT";
  readonly mark?: DecimalMark;
  readonly order?: DateOrder;
}

/** What a value can show about its column. "1,234" is a `doubtful comma`: it may be a decimal one or not. */
type Sign =
  | DecimalMark
  | DateOrder
  | "doubtful ."
  | "doubtful ,"
  | "doubtful date"
  | "text"
  | "code"
  | "decorated"
  | "formula"
  | "fraction";

const ISO_DATE = /^\d{4}-\d\d-\d\d/;

export class Column {
  reading: Reading = { type: "TEXT" };
  /** The first value that gave each sign, worded for a message. */
  readonly #signs = new Map<Sign, string>();
  readonly #currencies = new Set<string>();
  #numbers = 0;
  #texts = 0;

  constructor(readonly name: string, readonly index: number) {}

  has(sign: Sign): boolean {
    return this.#signs.has(sign);
  }

  /** Forgets the values so far, and keeps the reading. */
  restart(): void {
    this.#signs.clear();
    this.#currencies.clear();
    this.#numbers = this.#texts = 0;
  }

  #saw(sign: Sign, text: string, row: number): void {
    if (!this.#signs.has(sign)) {
      this.#signs.set(sign, `${JSON.stringify(text.slice(0, 60))} in row ${grouped(row)}`);
    }
  }

  /** Converts a value under the present reading, and notes what it shows. */
  take(field: Field | undefined, row: number): Value {
    if (field === undefined) return null;
    const { type, mark = ".", order } = this.reading;
    if (typeof field !== "string") return this.#takeCell(field, row);
    let text = field.trim();
    if (text === "") return null;
    const isNumeric = type !== "TEXT";
    if (PLAIN_NUMBER.test(text)) {
      const point = text.indexOf(".");
      if (point < 0 || text.length - point !== 4) {
        if (point >= 0) this.#saw(".", text, row);
        this.#numbers++;
        return isNumeric ? Number(text) : text;
      }
    }
    // Accents and digits that look alike are made alike.
    if (/[^\0-\xff]/.test(text)) text = text.normalize(/^[-\d.,\uff0b-\uff19]+$/.test(text) ? "NFKC" : "NFC");
    const hasDigit = text.length < 64 && /\d/.test(text) && !ISO_DATE.test(text);
    const number = hasDigit && !CODE.test(text) ? writtenNumber(text) : undefined;
    if (number) {
      const { ".": withPoint, ",": withComma } = number.values;
      if (withPoint === undefined || withComma === undefined) {
        this.#saw(withPoint === undefined ? "," : ".", text, row);
      } else if (withPoint !== withComma) {
        this.#saw(text.includes(",") ? "doubtful ," : "doubtful .", text, row);
      }
      if (!Number.isInteger(number.values[mark] ?? 0)) this.#saw("fraction", text, row);
      if (!isNumeric && Number(text) !== number.values[mark]) this.#saw("decorated", text, row);
      if (number.currency) this.#currencies.add(number.currency);
      this.#numbers++;
      return isNumeric ? number.values[mark] ?? text : text;
    }
    if (text.length <= 4 && NO_VALUE.test(text)) return isNumeric ? null : text;
    this.#texts++;
    this.#saw(hasDigit && CODE.test(text) ? "code" : "text", text, row);
    const date = hasDigit ? writtenDate(text) : undefined;
    if (!date) return text;
    const { "day first": dayFirst, "month first": monthFirst } = date;
    if (dayFirst === monthFirst) return dayFirst ?? text;
    this.#saw(dayFirst && monthFirst ? "doubtful date" : dayFirst ? "day first" : "month first", text, row);
    return order && date[order] || text;
  }

  #takeCell(cell: Exclude<Field, string>, row: number): Value {
    if (cell.type !== "number") {
      this.#texts++;
      this.#saw(cell.type === "formula" ? "formula" : "text", cell.text, row);
      return cell.text;
    }
    const currency = /\p{Sc}/u.exec(cell.text)?.[0];
    if (currency) this.#currencies.add(currency);
    if (!Number.isInteger(cell.value)) this.#saw("fraction", cell.text, row);
    if (this.reading.type === "TEXT" && Number(cell.text) !== cell.value) {
      this.#saw("decorated", cell.text, row);
    }
    if (CODE.test(cell.text)) this.#saw("code", cell.text, row);
    this.#numbers++;
    return this.reading.type === "TEXT" ? cell.text : cell.value;
  }

  /** The mark that this column's values prove. */
  get mark(): DecimalMark | undefined {
    return this.has(".") === this.has(",") ? undefined : this.has(".") ? "." : ",";
  }

  /** Sets the reading from what was seen, and says whether that changed it. `usual` is the table's mark. */
  settle(usual: DecimalMark | undefined): boolean {
    const isNumeric = this.#numbers > 0 && this.#numbers >= this.#texts && !this.has("code");
    const mark = this.mark ?? usual;
    const isReal = this.has("fraction") || this.has(".") || this.has(",") ||
      this.has(`doubtful ${mark ?? "."}`);
    const order = this.has("day first") === this.has("month first")
      ? undefined
      : this.has("day first")
      ? "day first"
      : "month first";
    const reading: Reading = isNumeric
      ? { type: isReal ? "REAL" : "INTEGER", mark }
      : { type: "TEXT", order };
    const changed = JSON.stringify(reading) !== JSON.stringify(this.reading);
    this.reading = reading;
    return changed;
  }

  /** Why no answer that uses this column could be trusted. */
  problem(isSummed: boolean): string | undefined {
    const sign = (name: Sign) => this.#signs.get(name);
    const isNumeric = this.reading.type !== "TEXT";
    if (this.has("formula")) {
      return `has a formula with no saved result: ${
        sign("formula")
      }. Open and save the file in a spreadsheet program, or work it out in SQL from other columns.`;
    }
    if (isNumeric && this.has(".") && this.has(",")) {
      return `mixes decimal points and commas: ${sign(".")}, but ${sign(",")}.`;
    }
    const doubtful = sign("doubtful ,") ?? sign("doubtful .");
    if (isNumeric && doubtful && this.reading.mark === undefined) {
      return `has ${doubtful}, where the mark may be a decimal one or separate thousands. Set decimal to "." or ",".`;
    }
    if (isSummed && this.has("text")) {
      return `has text among its numbers: ${
        sign("text")
      }. To leave such rows out, add WHERE typeof("${this.name}") <> 'text'.`;
    }
    if (isSummed && this.has("code") && this.has("decorated")) {
      return `is text because of ${sign("code")}, so ${sign("decorated")} would not count as that number.`;
    }
    return undefined;
  }

  /** What could make an answer misleading. */
  warning(isCalculatedWith: boolean): string | undefined {
    const sign = (name: Sign) => this.#signs.get(name);
    const text = sign("text") ?? sign("decorated");
    if (isCalculatedWith && text) {
      return `has text, such as ${text}, which counts as 0 or as the number that it starts with.`;
    }
    if (this.reading.type !== "TEXT") {
      if (this.#currencies.size > 1) {
        return `mixes currencies (${[...this.#currencies].join(", ")}), which were not converted.`;
      }
      return this.has("text") ? `has text among its numbers, such as ${sign("text")}.` : undefined;
    }
    const date = sign("doubtful date") ?? sign("day first");
    return date && !this.reading.order
      ? `stays text: it is not clear whether day or month comes first, as in ${date}.`
      : undefined;
  }
}
