/** Numbers as text: unrounded, with their unit, and dates in ISO form whatever their format. */
import { format, getFormatFromId, isDateFormat, isPercentFormat, isValidFormat, tokenize } from "numfmt";
import { type CellValue, textual } from "./sheet.ts";

/** The days between the two calendars that a workbook can count in. */
const DAYS_1900_TO_1904 = 1462;
const SECONDS_A_DAY = 86_400;
const DIGITS = new Set(["ZERO", "HASH", "QMARK", "GENERAL"]);
const LITERALS = new Set(["STRING", "ESCAPED", "CHAR", "CURRENCY"]);

export type NumberReader = (value: number) => CellValue;

/** A spreadsheet keeps 15 digits; what lies beyond them is the noise of binary fractions. */
export function plainNumber(value: number): string {
  const shortest = String(value);
  return shortest.length <= 15 || Number.isSafeInteger(value)
    ? shortest
    : String(Number(value.toPrecision(15)));
}

const numeric = (write: (value: number) => string): NumberReader => (value) => ({
  type: "number",
  value,
  text: write(value),
});

export const generalNumber = numeric(plainNumber);

export function withUnit(before: string, after: string): NumberReader {
  return numeric((value) => `${value < 0 ? "-" : ""}${before}${plainNumber(Math.abs(value))}${after}`);
}

/** The pattern of a format that a file names only by its number. */
export function builtInPattern(id: number): string {
  // These are the dates and times of East Asian editions.
  if (id >= 27 && id <= 36 || id >= 50 && id <= 58) return id === 32 || id === 33 ? "h:mm:ss" : "yyyy-mm-dd";
  return getFormatFromId(id) ?? "General";
}

export function numberReader(pattern: string, from1904 = false): NumberReader {
  if (!isValidFormat(pattern)) return generalNumber;
  // Postcodes and part numbers: the leading zeros are part of the value.
  if (/^00+(\\?-0+)*$/.test(pattern)) {
    return numeric((value) => Number.isInteger(value) ? format(pattern, value) : plainNumber(value));
  }
  if (isPercentFormat(pattern)) return numeric((value) => `${plainNumber(value * 100)}%`);
  if (!isDateFormat(pattern)) return withUnit(...unitOf(pattern));
  const elapsed = /\[(h+|m+|s+)\]/i.test(pattern);
  const timeOnly = !/[dy]|mmm/i.test(pattern.replace(/"[^"]*"|\[[^\]]*\]|\\./g, ""));
  return (value) => {
    if (elapsed) return textual("date", format("[h]:mm:ss", value));
    if (timeOnly && value >= 0 && value < 1) return textual("date", format("hh:mm:ss", value));
    const midnight = Math.round(value * SECONDS_A_DAY) % SECONDS_A_DAY === 0;
    const day = value + (from1904 ? DAYS_1900_TO_1904 : 0);
    const text = format(midnight ? "yyyy-mm-dd" : "yyyy-mm-dd hh:mm:ss", day);
    return /^\d{4}-/.test(text) ? textual("date", text) : generalNumber(value);
  };
}

/** The words and signs that a format puts before and after a number. */
function unitOf(pattern: string): [before: string, after: string] {
  const all = tokenize(pattern);
  const end = all.findIndex(({ type }) => type === "BREAK");
  const tokens = end < 0 ? all : all.slice(0, end);
  const first = tokens.findIndex(({ type }) => DIGITS.has(type));
  const last = tokens.findLastIndex(({ type }) => DIGITS.has(type));
  if (first < 0) return ["", ""];
  const written = (part: typeof tokens) =>
    part.map(({ type, value, raw }) => {
      if (type === "LOCALE") return /^\[\$([^\]-]*)/.exec(raw)?.[1] ?? "";
      return type === "SPACE" ? " " : LITERALS.has(type) ? String(value) : "";
    }).join("").replace(/^[\s()+-]+$/, "");
  const sides = [written(tokens.slice(0, first)).trimStart(), written(tokens.slice(last + 1)).trimEnd()];
  // The "K" of a number in thousands, or the "Cr" of a positive one, would be wrong beside the whole value.
  const words = (text: string) => text.match(/\p{L}+/gu) ?? [];
  const negative = end < 0
    ? undefined
    : all.slice(end + 1).map(({ raw }) => raw).join("").replaceAll("\\", "");
  const partial = /^(SCALE|COMMA|GROUP)$/.test(tokens[last + 1]?.type ?? "") ||
    all.some(({ type }) => type === "CONDITION") ||
    negative !== undefined && /[0#?]/.test(negative) &&
      words(sides.join(" ")).some((word) => !negative.includes(word));
  const [before = "", after = ""] = partial ? sides.map((side) => /\p{Sc}/u.exec(side)?.[0] ?? "") : sides;
  return [before, after];
}

/** A date that a file holds as "2026-03-04T00:00:00Z", in the form that the others get. */
export function isoDate(written: string): string {
  return written.replace(/(\.\d+)?Z?$/, "").replace(/(?<=\d)T00:00:00$/, "").replace("T", " ").trim();
}
