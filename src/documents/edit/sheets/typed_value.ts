/** What a spreadsheet makes of text that is typed into a cell. Whatever would be a guess stays text. */
import { parseDate, parseTime } from "numfmt";
import { Failure } from "../../../base/failure.ts";
import { grouped } from "../../../base/wording.ts";
import { element, escaped } from "../xml_source.ts";

const MAX_DIGITS = 15;
const MAX_CELL_CHARACTERS = 32_767;
const DAYS_1900_TO_1904 = 1462;
const NUMBER =
  /^(-?)([$€£¥₹] ?)?(-?)((?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?|\.\d+)((?:e[-+]\d{1,3})?)( ?[%$€£¥₹])?$/i;
const DATE = /^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?$/;
const TIME = /^\d\d?:[0-5]\d(:[0-5]\d)?$/;

export interface TypedValue {
  readonly value: string | number | boolean;
  /** The number format that shows it as it was typed. */
  readonly pattern?: string;
}

export function typedValue(text: string, { from1904 = false } = {}): TypedValue {
  const bare = text.trim();
  if (/^(true|false)$/i.test(bare)) return { value: /^t/i.test(bare) };
  const date = DATE.test(bare) ? parseDate(bare.replace("T", " "))?.value : undefined;
  if (date !== undefined && (!from1904 || date >= DAYS_1900_TO_1904)) {
    const pattern = "yyyy-mm-dd hh:mm:ss".slice(0, bare.length);
    return { value: date - (from1904 ? DAYS_1900_TO_1904 : 0), pattern };
  }
  const time = TIME.test(bare) ? parseTime(bare)?.value : undefined;
  if (time !== undefined) {
    return {
      value: time,
      pattern: (time < 1 ? "h" : "[h]") + bare.replace(/^\d+:\d+/, ":mm").replace(/\d+/, "ss"),
    };
  }
  return numberIn(bare) ?? { value: text };
}

/** A code such as 007, +4930123 or a card number is no number: it would lose digits. */
function numberIn(text: string): TypedValue | undefined {
  const [, minus, before = "", lateMinus, digits, exponent, after = ""] = NUMBER.exec(text) ?? [];
  if (digits === undefined || minus && lateMinus || before && after) return undefined;
  const plain = digits.replaceAll(",", "");
  if (!plain.includes(".") && plain.length > MAX_DIGITS) return undefined;
  const isPercent = after.endsWith("%");
  const value = Number(`${minus}${lateMinus}${plain}${exponent || (isPercent ? "e-2" : "")}`);
  if (!Number.isFinite(value) || exponent && isPercent) return undefined;
  const decimals = plain.replace(/^\d*/, "").replace(/\d/g, "0");
  if (isPercent) return { value, pattern: `0${decimals}%` };
  if (!before && !after && plain === digits) return { value };
  const quoted = (unit: string) => unit && `"${unit}"`;
  return { value, pattern: `${quoted(before)}#,##0${decimals}${quoted(after)}` };
}

/** Excel reads "_x0041_" as "A", and XML cannot hold a control character. */
export function escapedString(text: string): string {
  return text.replace(
    /_(?=x[0-9a-f]{4}_)|(?![\t\n])[\p{Cc}\p{Cs}\ufffe\uffff]/giu,
    (sign) => `_x${sign.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}_`,
  );
}

/** Text is kept in the cell itself, so the workbook's table of strings need not change. */
export function cellXml(
  prefix: string,
  { address, style }: { address: string; style: number },
  value: TypedValue["value"],
): string {
  const cell = (t: string | undefined, content: string) =>
    element(`${prefix}c`, { r: address, s: style || undefined, t }, content);
  if (value === "") return cell(undefined, "");
  if (typeof value !== "string") {
    return cell(
      typeof value === "boolean" ? "b" : undefined,
      element(`${prefix}v`, {}, String(Number(value))),
    );
  }
  if (value.length > MAX_CELL_CHARACTERS) {
    throw new Failure(
      "limit",
      `The text for ${address} is longer than a cell's ${grouped(MAX_CELL_CHARACTERS)} characters.`,
    );
  }
  const text = element(`${prefix}t`, { "xml:space": "preserve" }, escaped(escapedString(value)));
  return cell("inlineStr", element(`${prefix}is`, {}, text));
}
