/** Fonts that draw other signs than their codes say. Read as codes, "5 µg" would be "5 mg". */
import { codePoint } from "dingbat-to-unicode";
import type { Run } from "./blocks.ts";

export const SYMBOL_FONT = /^(Symbol|Webdings|Wingdings( [23])?)$/i;

/** Word may add 0xF000 to the code. */
const signAt = (font: string, code: number): string | undefined =>
  codePoint(font, code >> 8 === 0xf0 ? code & 0xff : code)?.string;

export function symbolAt(font = "", code: number): string {
  return signAt(font, code) ?? (SYMBOL_FONT.test(font) || !code ? "\ufffd" : String.fromCharCode(code));
}

export function inSymbolFont<T extends Run>(font: string, run: T): T {
  if (run.plain !== run.marked) return run;
  const text = run.plain.replace(/[!-~\uf021-\uf0ff]/g, (sign) => signAt(font, sign.charCodeAt(0)) ?? sign);
  return { ...run, plain: text, marked: text };
}
