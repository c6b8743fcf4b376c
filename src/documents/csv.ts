/**
 * Records from text that is separated by commas, semicolons, tabs or bars. CSV libraries make an array for
 * each record, and with a worker's small young heap, collecting those can take longer than all the rest.
 */
import { Failure, orUndefined } from "../base/failure.ts";
import { grouped } from "../base/wording.ts";

/** Of two that fit equally well, the earlier wins: a comma may be a decimal one. */
const DELIMITERS = ["\t", ";", ",", "|"];
const SAMPLE_RECORDS = 200;
const MAX_RECORD_CHARACTERS = 4_000_000;
const [QUOTE, SPACE, NEWLINE] = [34, 32, 10];
/** Excel may name the delimiter in a first line. */
const SEPARATOR_LINE = /^"?sep=(.)"?\n/i;

/** The value that occurs most often; of several, the greatest. */
export function commonest(values: readonly number[]): number {
  const groups = [...Map.groupBy(values, (value) => value)];
  return groups.sort(([a, ofA], [b, ofB]) => ofB.length - ofA.length || b - a)[0]?.[0] ?? 0;
}

/** The one that splits most records into equally many fields. */
export function delimiterOf(start: string): string {
  const scores = DELIMITERS.map((delimiter) => {
    const widths: number[] = [];
    const note = (fields: readonly string[]) =>
      !fields.join("").trim() || widths.push(fields.length) < SAMPLE_RECORDS;
    orUndefined(() => new CsvParser(delimiter).parse(start, true, note));
    const width = commonest(widths.filter((width) => width > 1));
    const fitting = widths.filter((other) => other === width).length;
    return delimiter === "," || fitting * 4 > widths.length ? fitting : 0;
  });
  const best = Math.max(...scores);
  return SEPARATOR_LINE.exec(start)?.[1] ?? (best > 0 && DELIMITERS[scores.indexOf(best)] || ",");
}

/** Takes text piece by piece. Its lines end with "\n". */
export class CsvParser {
  readonly #fields: string[] = [];
  #rest = "";
  #row = 0;

  constructor(private readonly delimiter: string) {}

  /**
   * Visits each complete record until `visit` returns false, and says whether it never did. An empty line is
   * a record too. The array is used again for the next record.
   */
  parse(piece: string, isLast: boolean, visit: (fields: readonly string[], row: number) => boolean): boolean {
    const joined = this.#rest + (this.#row === 0 ? piece.replace(SEPARATOR_LINE, "\n") : piece);
    const text = isLast && joined !== "" && !joined.endsWith("\n") ? `${joined}\n` : joined;
    const [fields, delimiter] = [this.#fields, this.delimiter];
    let [recordStart, at, count, lineEnd, nextDelimiter] = [0, 0, 0, -1, -1];
    while (at < text.length) {
      let opening = at;
      while (text.charCodeAt(opening) === SPACE) opening++;
      let quotedText: string | undefined;
      if (text.charCodeAt(opening) === QUOTE) {
        let closing = text.indexOf('"', opening + 1);
        const isEscaped = text.charCodeAt(closing + 1) === QUOTE;
        while (closing >= 0 && text.charCodeAt(closing + 1) === QUOTE) {
          closing = text.indexOf('"', closing + 2);
        }
        if (closing < 0) break;
        quotedText = text.slice(opening + 1, closing);
        if (isEscaped) quotedText = quotedText.replaceAll('""', '"');
        at = closing + 1;
      }
      if (lineEnd < at) lineEnd = text.indexOf("\n", at);
      if (lineEnd < 0) break;
      if (nextDelimiter < at) nextDelimiter = text.indexOf(delimiter, at);
      if (nextDelimiter < 0) nextDelimiter = text.length;
      const end = Math.min(lineEnd, nextDelimiter);
      if (quotedText !== undefined && end > at && text.slice(at, end).trim() !== "") {
        throw this.#brokenQuote();
      }
      fields[count++] = quotedText ?? text.slice(at, end);
      at = end + 1;
      if (text.charCodeAt(end) !== NEWLINE) continue;
      if (fields.length !== count) fields.length = count;
      if (!visit(fields, ++this.#row)) return false;
      recordStart = at;
      count = 0;
    }
    this.#rest = text.slice(recordStart);
    if (this.#rest.length > (isLast ? 0 : MAX_RECORD_CHARACTERS)) throw this.#brokenQuote();
    return true;
  }

  #brokenQuote(): Failure {
    return new Failure(
      "input",
      `row ${
        grouped(this.#row + 1)
      } has a quotation mark that is not closed, or is too long. Inside quotes, write one as "".`,
    );
  }
}
