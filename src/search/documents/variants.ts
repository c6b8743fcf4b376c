/** A person types "O'Brien" and "well-known" for what a document holds as "O’Brien" and "well-⏎known". */
import { asTyped } from "../../documents/typography.ts";
import type { Redactor } from "../../policy/redactor.ts";
import { Lines } from "../contents/lines.ts";
import type { Pattern } from "../contents/pattern.ts";

/** Stands for a hyphen at the end of a line, which may or may not belong to the word. */
export const BREAKING_HYPHEN = "\u00ad";

/** The text as it is written, except for the lines that match only as a keyboard would spell them. */
export function spelledToMatch(text: string, pattern: Pattern, redactor: Redactor): string {
  const written = text.replaceAll(BREAKING_HYPHEN, "");
  const typed = asTyped(text);
  if (typed === written) return written;
  const matches = (line: string) => new Lines(line, redactor).matches(pattern, 1).length > 0;
  if (!matches(typed)) return written;
  const others = typed.split("\n");
  return written.split("\n").map((line, i) => {
    const other = others[i] ?? line;
    return other !== line && matches(other) && !matches(line) ? other : line;
  }).join("\n");
}
