/** Whether what git stores may differ from what is in a file. See gitattributes(5). */
import { Buffer } from "node:buffer";

export type Conversion = "none" | "line endings" | "any";

const setting = (names: string): RegExp => new RegExp(`^(?![ \\t]*#).*[ \\t](${names})(=|\\s|$)`, "m");
const [LINE_ENDINGS, ANY] = [setting("text|eol|crlf"), setting("filter|ident|working-tree-encoding")];

/** The pathspec of the files that git may change in other ways than by their line endings. */
export const FILTERED_FILES = [".", ":(exclude,attr:!filter !ident !working-tree-encoding)"];

/** The file that git stored as `blob`, if it is `size` long because each of its lines ended in CRLF. */
export function withCrlf(blob: Buffer, size: number): Buffer | undefined {
  if (blob.includes("\r")) return undefined;
  const bytes = Buffer.from(blob.toString("latin1").replaceAll("\n", "\r\n"), "latin1");
  return bytes.length === size ? bytes : undefined;
}

/** `text` is that of an attributes file, or undefined if it could not be read. */
export function conversionIn(text: string | undefined): Conversion {
  if (text === undefined || ANY.test(text)) return "any";
  return LINE_ENDINGS.test(text) ? "line endings" : "none";
}
