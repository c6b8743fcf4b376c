/** Replaces text exactly, except that a line break in the search matches any kind in the file. */
import { Failure } from "../../base/failure.ts";
import { lineNumberAt } from "../../base/text.ts";
import { counted } from "../../base/wording.ts";
import { hasPlaceholder, placeholderSpans } from "../../policy/redactor.ts";
import { type EditedText, MAX_REPLACEMENTS, requireModestEdit, withSplices } from "./edited_text.ts";
import { nearestMatch } from "./nearest_match.ts";

const MAX_LISTED = 20;
const LEAD_CHARACTERS = 200;
const MAX_WASTED_COMPARISONS = 5e8;
const MAX_OVERLAPPING = 1000;

export interface Replacement {
  readonly old_str: string;
  readonly new_str: string;
  readonly replace_all?: boolean;
}

type Span = readonly [start: number, end: number];

const withLf = (text: string): string => text.replaceAll("\r\n", "\n");

function occurrences(text: string, sought: string, overlapping: boolean): Span[] {
  // Searching for a long text is quadratic in a repetitive one, so its start is searched for and misses are counted.
  const lead = sought.slice(0, LEAD_CHARACTERS);
  const spans: Span[] = [];
  let wasted = 0;
  for (
    let at = text.indexOf(lead);
    at >= 0 && spans.length <= (overlapping ? MAX_OVERLAPPING : MAX_REPLACEMENTS);
  ) {
    const found = text.startsWith(sought, at);
    if (found) spans.push([at, at + sought.length]);
    else if ((wasted += sought.length) > MAX_WASTED_COMPARISONS) {
      throw new Failure(
        "limit",
        "The file is too repetitive to search for so long an old_str. Start it at something distinctive.",
      );
    }
    at = text.indexOf(lead, at + (found && !overlapping ? sought.length : 1));
  }
  return spans;
}

/** Converts ascending positions in `withLf(text)` into positions in `text`. */
function positionsIn(text: string): (position: number) => number {
  let [dropped, next] = [0, text.indexOf("\r\n")];
  return (position) => {
    for (; next >= 0 && next - dropped < position; next = text.indexOf("\r\n", next + 2)) dropped++;
    return position + dropped;
  };
}

export function matchesOf(text: string, { old_str, replace_all }: Replacement, literal: boolean): Span[] {
  const [starts, ends] = [positionsIn(text), positionsIn(text)];
  const spans = literal
    ? occurrences(text, old_str, !replace_all)
    : occurrences(withLf(text), withLf(old_str), !replace_all).map((
      [start, end],
    ): Span => [starts(start), ends(end)]);
  // A placeholder is one indivisible thing: changing part of it would lose the secret.
  const inside = new Set(
    placeholderSpans(text).flatMap(([start, end]) =>
      Array.from({ length: end - start - 1 }, (_, i) => start + i + 1)
    ),
  );
  return spans.filter(([start, end]) => !inside.has(start) && !inside.has(end));
}

/** Gives the line ending in use at each of a series of ascending positions. */
function endingsIn(text: string): (position: number) => string {
  let newline = text.indexOf("\n");
  const last = text.lastIndexOf("\n");
  return (position) => {
    if (newline < position && newline !== last) {
      newline = position > last ? last : text.indexOf("\n", position);
    }
    return text[newline - 1] === "\r" ? "\r\n" : "\n";
  };
}

/** `where` names the file in messages. */
export function splice(edited: EditedText, asked: Replacement, where: string): EditedText {
  const { text } = edited;
  const withCr = (lines: string) => lines.replace(/\r?\n/g, "\r");
  const ended = !text.includes("\n") && text.includes("\r") && !asked.old_str.includes("\r")
    ? { ...asked, old_str: withCr(asked.old_str), new_str: withCr(asked.new_str) }
    : asked;
  // An accent looks the same composed or decomposed, so the caller cannot tell which the file has.
  const spellings = new Set([ended.old_str, ended.old_str.normalize("NFC"), ended.old_str.normalize("NFD")]);
  const stored = spellings.size > 1 && [...spellings].find((one) => withLf(text).includes(withLf(one)));
  const edit = { ...ended, old_str: stored || ended.old_str };
  // A search that spells out carriage returns means them, and may be changing the line endings themselves.
  const literal = edit.old_str.includes("\r") ? text.includes(edit.old_str) : !text.includes("\r\n");
  const spans = matchesOf(text, edit, literal);
  if (spans.length === 0) {
    const hint = nearestMatch(text, edit.old_str) ??
      (hasPlaceholder(text)
        ? "Secrets appear as placeholders; match them as fs_read shows them."
        : undefined);
    throw new Failure(
      "input",
      `old_str not found in ${where}.\n${hint ?? "Nothing comes close; read the file again."}`,
    );
  }
  if (spans.length > 1 && !edit.replace_all) {
    const lines = new Set(spans.slice(0, MAX_LISTED).map(([start]) => lineNumberAt(text, start)));
    const [times, more] = spans.length > MAX_LISTED
      ? ["many times", ", …"]
      : [counted(spans.length, "time"), ""];
    throw new Failure(
      "input",
      `old_str matches ${times} in ${where}, at lines ${
        [...lines].join(", ")
      }${more}. Add surrounding text to pick one, or set replace_all.`,
    );
  }
  requireModestEdit(spans.length, spans.length * edit.new_str.length, where);
  const endingAt = endingsIn(text);
  const lines = withLf(edit.new_str).split("\n");
  /** Lines that replace others one for one keep their endings. */
  const withEndings = ([start, end]: Span) => {
    const [own, usual] = [text.slice(start, end).match(/\r?\n/g) ?? [], endingAt(start)];
    return lines.map((line, i) => i === 0 ? line : (own[i - 1] ?? usual) + line).join("");
  };
  return withSplices(edited, spans.map((span) => [...span, literal ? edit.new_str : withEndings(span)]));
}
