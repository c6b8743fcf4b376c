/** Tells a row of totals from data. Summing it with the rows above would double the answer. */
import type { Column, Value } from "./column.ts";
import { textOf } from "./header.ts";
import { writtenNumber } from "./notations.ts";
import type { Field } from "./source.ts";

const WORDS =
  "(grand |sub-?)?totals?|totale|totaal|sum|summe|gesamt|gesamtsumme|zwischensumme|suma|итого|всего|合计|合計";
const ONLY_THE_WORD = new RegExp(`^(${WORDS}):?$`, "i");
const WITH_THE_WORD = new RegExp(`^ *(${WORDS})([ :(]|$)| (${WORDS}):? *$`, "i");

export class Totals {
  readonly #sums: number[];
  #rows = 0;
  #hasUnlabelledRows = false;

  /** `label` is the table's first column, and `amounts` are those whose sums are followed. */
  constructor(private readonly label: Column | undefined, private readonly amounts: readonly Column[]) {
    this.#sums = Array.from({ length: Math.max(0, ...amounts.map(({ index }) => index + 1)) }, () => 0);
  }

  /** Call with each value of the rows that are data. */
  add(column: Column, value: Value): void {
    if (typeof value === "number") this.#sums[column.index] = (this.#sums[column.index] ?? 0) + value;
    if (column === this.amounts[0]) this.#rows++;
  }

  /** "Total Energies" may be a customer, so a longer label, or none, makes a total only if the row adds up. */
  judge(fields: readonly Field[], first: Field, row: number): "total" | "perhaps" | undefined {
    if (typeof first === "string" && WITH_THE_WORD.test(first)) {
      return ONLY_THE_WORD.test(first.trim()) || this.#addsUp(fields, row) ? "total" : "perhaps";
    }
    if (this.#hasUnlabelledRows || !this.label || textOf(fields[this.label.index])) return undefined;
    const hasWords = fields.some((it) => typeof it === "string" && it.trim() && !writtenNumber(it.trim()));
    if (!hasWords && this.#addsUp(fields, row)) return "total";
    this.#hasUnlabelledRows = true;
    return undefined;
  }

  #addsUp(fields: readonly Field[], row: number): boolean {
    return this.#rows > 1 && this.amounts.some((column) => {
      const [value, sum = 0] = [column.take(fields[column.index], row), this.#sums[column.index]];
      return typeof value === "number" && sum !== 0 && Math.abs(value - sum) <= 1e-9 * Math.abs(sum);
    });
  }
}
