/** The ways in which people write numbers and dates in a table. */

export type DecimalMark = "." | ",";
export type DateOrder = "day first" | "month first";

/** With nothing to remove. Longer whole numbers, and those that start with 0, are codes. */
export const PLAIN_NUMBER = /^-?(?:0|[1-9]\d{0,14})(?:\.\d+)?$/;
export const CODE = /^(?:0\d+|\d{16,})$/;
export const NO_VALUE = /^(?:n\/a|na|#n\/a|nan|null|none|\\N|[-–—]{1,2})$/i;

const UNIT = String.raw`[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|PLN|CZK|INR|CNY|kr\.?|zł|Kč`;
const DRESSED = new RegExp(
  String
    .raw`^(\(?)([-+−]?)\s?(${UNIT})?\s?([-−]?)(\d(?:[\d.,'’\s]{0,40}\d)?|[.,]\d+)([eE][-+]?\d{1,3})?\s?(${UNIT}|%)?(-?)(\)?)$`,
  "u",
);
const DIGITS = {
  ".": /^(?:0|[1-9]\d{0,14}|[1-9]\d{0,2}([,'’\s])(?:\d{2,3}\1)*\d{3})?(?:\.\d+)?$/,
  ",": /^(?:0|[1-9]\d{0,14}|[1-9]\d{0,2}([.'’\s])(?:\d{3}\1)*\d{3})?(?:,\d+)?$/,
};

export interface WrittenNumber {
  /** Its value under each mark; undefined if it cannot have been written with that one. */
  readonly values: Readonly<Record<DecimalMark, number | undefined>>;
  readonly currency: string | undefined;
}

/** Such as "1.234,50 €", "(1,200)" or "12%". */
export function writtenNumber(text: string): WrittenNumber | undefined {
  const [, open, sign, before, lateSign, digits, exponent = "", after, lastSign, close] =
    DRESSED.exec(text) ?? [];
  if (digits === undefined || !open !== !close) return undefined;
  const isNegative = !!(open || lateSign || lastSign || sign && sign !== "+");
  const valueWith = (mark: DecimalMark) => {
    if (!DIGITS[mark].test(digits)) return undefined;
    const bare = digits.replace(mark === "." ? /[^\d.]/g : /[^\d,]/g, "").replace(",", ".");
    const value = Number(bare + (exponent || (after === "%" ? "e-2" : "")));
    return Number.isFinite(value) ? (isNegative ? -value : value) : undefined;
  };
  const values = { ".": valueWith("."), ",": valueWith(",") };
  // "+4930123456" is a telephone number.
  if ((values["."] ?? values[","]) === undefined || /^\+[\d ]{8,}$/.test(text)) return undefined;
  return { values, currency: before ?? (after === "%" ? undefined : after) };
}

const DATE = /^(\d{1,4})([-./])(\d\d?)\2(\d{1,4})(?:[ T,]+(\d\d?)(:\d\d(?::\d\d)?)(?: ?([ap])m)?)?$/i;

const MONTHS = "january february march april may june july august september october november december".split(
  " ",
);

/** "4 Mar 2026" and "March 4, 2026" become "04.03.2026". */
function withoutMonthName(text: string): string {
  return text.replace(
    /^(?:(\d\d?)[ -]([a-z]{3,9})|([a-z]{3,9})\.? (\d\d?)),?[ -](?=\d\d)/i,
    (all, day, name, earlyName, lateDay) => {
      const month = MONTHS.findIndex((month) => month.startsWith((name ?? earlyName).toLowerCase())) + 1;
      return month === 0 ? all : `${(day ?? lateDay).padStart(2, "0")}.${String(month).padStart(2, "0")}.`;
    },
  );
}

/** A date such as "4.3.2026" or "03/04/26 9:30 PM" in ISO form, for each order in which it is one. */
export function writtenDate(text: string): Readonly<Record<DateOrder, string | undefined>> | undefined {
  // Most text with a number in it has only one.
  if (!/\d\D+\d/.test(text)) return undefined;
  const [, a = "", mark, b = "", c = "", hour, minutes, half] = DATE.exec(withoutMonthName(text)) ?? [];
  const isShort = c.length === 2 && a.length <= 2 && (mark === "/" || a.length + b.length === 4);
  if (a.length !== 4 && c.length !== 4 && !isShort) return undefined;
  const two = (number: number | string) => String(number).padStart(2, "0");
  const hours = half ? Number(hour) % 12 + (/p/i.test(half) ? 12 : 0) : hour;
  const iso = (year: string, month: string, day: string) =>
    Number(month) >= 1 && Number(month) <= 12 && Number(day) >= 1 && Number(day) <= 31
      ? `${year}-${two(month)}-${two(day)}${hours === undefined ? "" : ` ${two(hours)}${minutes}`}`
      : undefined;
  // Excel's rule for two digits.
  const year = isShort ? (Number(c) < 30 ? "20" : "19") + c : c;
  const [dayFirst, monthFirst] = a.length === 4
    ? [iso(a, b, c), iso(a, b, c)]
    : [iso(year, b, a), mark === "." ? undefined : iso(year, a, b)];
  return dayFirst || monthFirst ? { "day first": dayFirst, "month first": monthFirst } : undefined;
}
