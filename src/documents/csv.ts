/** Records from text that is separated by commas, semicolons, tabs or bars. */
import Papa from "papaparse";
import { Failure } from "../base/failure.ts";
import { grouped } from "../base/wording.ts";

/** Of two that fit equally well, the earlier wins: a comma may be a decimal one. */
const DELIMITERS = ["\t", ";", ",", "|"];
const SAMPLE_RECORDS = 200;
const MAX_RECORD_CHARACTERS = 4_000_000;

/** The value that occurs most often; of several, the greatest. */
export function commonest(values: readonly number[]): number {
  const groups = [...Map.groupBy(values, (value) => value)];
  return groups.sort(([a, ofA], [b, ofB]) => ofB.length - ofA.length || b - a)[0]?.[0] ?? 0;
}

/** The one that splits most records into equally many fields. Excel may name it in a first line, "sep=;". */
export function delimiterOf(start: string): string {
  const scores = DELIMITERS.map((delimiter) => {
    const { data } = new Papa.Parser({ delimiter, newline: "\n", preview: SAMPLE_RECORDS }).parse(
      start,
      0,
      false,
    );
    const widths = (data as string[][]).filter((record) => record.join("").trim()).map(({ length }) =>
      length
    );
    const width = commonest(widths.filter((width) => width > 1));
    const fitting = widths.filter((other) => other === width).length;
    return delimiter === "," || fitting * 4 > widths.length ? fitting : 0;
  });
  const best = Math.max(...scores);
  return /^"?sep=(.)"?\n/i.exec(start)?.[1] ?? (best > 0 && DELIMITERS[scores.indexOf(best)] || ",");
}

/** Takes text piece by piece. Its lines end with "\n". */
export class CsvParser {
  #rest = "";
  #count = 0;

  constructor(readonly delimiter: string) {}

  /** The records that are complete. An empty line is a record too, so that their numbers are the rows'. */
  records(text: string, isLast: boolean): string[][] {
    const input = this.#rest + (this.#count === 0 ? text.replace(/^"?sep=."?\n/i, "\n") : text);
    const parser = new Papa.Parser({ delimiter: this.delimiter, newline: "\n" });
    const { data, errors, meta } = parser.parse(input, 0, !isLast) as Papa.ParseResult<string[]>;
    this.#rest = input.slice(meta.cursor);
    const broken = errors.find(({ row = 0 }) => isLast || row < data.length)?.row ??
      (!isLast && this.#rest.length > MAX_RECORD_CHARACTERS ? data.length : undefined);
    if (broken !== undefined) {
      throw new Failure(
        "input",
        `row ${
          grouped(this.#count + broken + 1)
        } has a quotation mark that is not closed, or is too long. Inside quotes, write one as "".`,
      );
    }
    this.#count += data.length;
    return data;
  }
}
