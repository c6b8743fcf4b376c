/** Whether what git stores may differ from what is in a file. See gitattributes(5). */

export type Conversion = "none" | "line endings" | "any";

const setting = (names: string): RegExp => new RegExp(`^[^#\\n]*\\s(${names})(=|\\s|$)`, "m");
const [LINE_ENDINGS, ANY] = [setting("text|eol|crlf"), setting("filter|ident|working-tree-encoding")];

/** The pathspec of the files that git may change in other ways than by their line endings. */
export const FILTERED_FILES = [".", ":(exclude,attr:!filter !ident !working-tree-encoding)"];

/** `text` is that of an attributes file, or undefined if it could not be read. */
export function conversionIn(text: string | undefined): Conversion {
  if (text === undefined || ANY.test(text)) return "any";
  return LINE_ENDINGS.test(text) ? "line endings" : "none";
}
