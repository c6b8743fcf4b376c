/** The paragraphs of a Word or PowerPoint part, as text that knows which element each character is in. */
import { symbolAt } from "../symbols.ts";
import { element, escaped, type SourceElement } from "./xml_source.ts";

/** A stretch of a paragraph's text that one element holds. */
export interface Piece {
  readonly element: SourceElement;
  readonly text: string;
  /** Where it starts in the paragraph's text. */
  readonly start: number;
  /** The XML to put in the element's place, for text without paragraph breaks. */
  write(text: string): string;
}

export interface Paragraph {
  readonly element: SourceElement;
  readonly pieces: readonly Piece[];
  readonly text: string;
  /** Word saves a text box twice, the second time for older readers. */
  readonly copy?: Paragraph;
}

/** Stands for a line break inside a paragraph, in the text that is given to `write`. */
export const LINE_BREAK = "\v";

/** Deleted text, formatting, equations and pronunciation guides. */
const NOT_TEXT = /^(del|moveFrom|oMath|oMathPara|m|rt|\w+Pr)$/;
const WORD_SIGNS = new Map([["tab", "\t"], ["ptab", "\t"], ["br", "\n"], ["cr", "\n"], [
  "noBreakHyphen",
  "-",
]]);

export type Dialect = "word" | "slides";

/** Those that have text, in the order in which they are read. */
export function paragraphsIn(parent: SourceElement, dialect: Dialect): Paragraph[] {
  if (parent.name === "AlternateContent") {
    const [first = [], ...others] = parent.children.map((version) => paragraphsIn(version, dialect));
    const copies = Map.groupBy(others.at(-1) ?? [], ({ text }) => text);
    return first.map((paragraph) => ({ ...paragraph, copy: copies.get(paragraph.text)?.shift() }));
  }
  const nested = parent.children.flatMap((child) =>
    NOT_TEXT.test(child.name) ? [] : paragraphsIn(child, dialect)
  );
  if (parent.name !== "p") return nested;
  let end = 0;
  const pieces = (dialect === "word" ? wordPieces(parent) : slidePieces(parent))
    .map((piece) => ({ ...piece, start: (end += piece.text.length) - piece.text.length }));
  const text = pieces.map(({ text }) => text).join("");
  return text.trim() === "" ? nested : [{ element: parent, pieces, text }, ...nested];
}

/** What goes inside a Word run. */
function runContent(prefix: string, text: string): string {
  return text.split(/([\t\v])/).filter(Boolean).map((part) =>
    part === "\t" || part === LINE_BREAK
      ? element(prefix + (part === "\t" ? "tab" : "br"), {})
      : element(`${prefix}t`, { "xml:space": "preserve" }, escaped(part))
  ).join("");
}

/** Whole runs, with the formatting that `properties` holds. */
export function runs(dialect: Dialect, prefix: string, properties: string, text: string): string {
  if (text === "") return "";
  if (dialect === "word") return element(`${prefix}r`, {}, properties + runContent(prefix, text));
  return text.split(LINE_BREAK)
    .map((line) => line && element(`${prefix}r`, {}, properties + element(`${prefix}t`, {}, escaped(line))))
    .join(element(`${prefix}br`, {}, properties));
}

function wordPieces(parent: SourceElement): Omit<Piece, "start">[] {
  return parent.children.flatMap((child) => {
    if (child.name === "p" || NOT_TEXT.test(child.name)) return [];
    const text = child.name === "t"
      ? child.text.replace(/[\r\n]/g, " ")
      : child.name === "sym"
      ? symbolAt(child.prefixed("font"), parseInt(child.prefixed("char") ?? "", 16))
      : WORD_SIGNS.get(child.name);
    if (text === undefined || parent.name !== "r") return wordPieces(child);
    return [{ element: child, text, write: (text: string) => runContent(child.prefix, text) }];
  });
}

function slidePieces(paragraph: SourceElement): Omit<Piece, "start">[] {
  return paragraph.children.filter(({ name }) => /^(r|br|fld)$/.test(name)).map((child) => ({
    element: child,
    text: child.name === "br" ? "\n" : child.child("t")?.text ?? "",
    write: (text: string) => runs("slides", child.prefix, child.child("rPr")?.xml ?? "", text),
  }));
}
