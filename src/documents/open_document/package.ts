/** What OpenDocument's texts, presentations and spreadsheets share. */
import { encrypted } from "../document.ts";
import type { Element } from "../xml.ts";
import type { ZipParts } from "../zip_parts.ts";

export const CONTENT = "content.xml";
const MANIFEST = "META-INF/manifest.xml";
const MAX_SPACES = 200;

export async function requireNoPassword(file: ZipParts): Promise<void> {
  if (file.has(MANIFEST) && (await file.text(MANIFEST)).includes("encryption-data")) throw encrypted();
}

/** The characters that a piece of a paragraph stands for, if it is text or white space. */
export function charactersOf(piece: string | Element): string | undefined {
  if (typeof piece === "string") return piece.replace(/[ \t\r\n]+/g, " ");
  if (piece.name === "s") {
    return " ".repeat(Math.max(0, Math.min(Number(piece.attributes.c) || 1, MAX_SPACES)));
  }
  return piece.name === "tab" ? "\t" : piece.name === "line-break" ? "\n" : undefined;
}

/** The text of an element's own paragraphs. */
export function plainTextOf({ children }: Element): string {
  const textOf = (piece: string | Element): string =>
    charactersOf(piece) ?? (piece as Element).content().map(textOf).join("");
  return children.filter(({ name }) => name === "p" || name === "h").map(textOf).join("\n");
}
