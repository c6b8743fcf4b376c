/** What a Word file and a PDF that we write have in common. Lengths are in points. */
import { type Block, plainText, type TableBlock } from "./markdown.ts";
import type { Picture } from "./pictures.ts";

/** A4. */
export const PAGE = { width: 595.3, height: 841.9, margin: 64 };
export const TEXT_WIDTH = PAGE.width - 2 * PAGE.margin;
export const INDENT = 20;
export const HEADING_SIZES = [20, 15, 12.5, 11, 11, 11];
export const COLOURS = {
  heading: "1F3864",
  link: "0563C1",
  line: "BFBFBF",
  shade: "F2F2F2",
  quote: "595959",
};

const POINTS_A_PIXEL = 0.75;
const MAX_PICTURE_HEIGHT = PAGE.height - 2 * PAGE.margin - 60;

export interface Report {
  readonly blocks: readonly Block[];
  /** By their address in the Markdown. */
  readonly pictures: ReadonlyMap<string, Picture>;
}

export function titleOf({ blocks }: Report): string | undefined {
  const [first] = blocks;
  return first?.kind === "heading" ? plainText(first.spans) : undefined;
}

/** The start of today. An approval holds only for the same bytes, so they cannot hold the time. */
export const today = (): Date => new Date(new Date().setHours(0, 0, 0, 0));

export function fitted({ width, height }: Picture, room: number): { width: number; height: number } {
  const scale = Math.min(POINTS_A_PIXEL, room / width, MAX_PICTURE_HEIGHT / height);
  return { width: width * scale, height: height * scale };
}

/**
 * Each column gets room for its longest word, and what is left goes to those with more text. If the words
 * do not fit, `scale` says how much smaller to set the table.
 */
export function tableLayout(
  { rows, alignments }: TableBlock,
  room: number,
): { widths: number[]; scale: number } {
  const widthOf = (texts: string[], most: number) =>
    Math.min(most, texts.reduce((longest, { length }) => Math.max(longest, length), 1)) * 7 + 12;
  const needs = alignments.map((_, column) => {
    const texts = rows.map((row) =>
      row[column]?.map(({ picture, text }) => picture ? "x".repeat(16) : text).join("") ?? ""
    );
    return { least: widthOf(texts.flatMap((text) => text.split(/\s/)), 22), most: widthOf(texts, 80) };
  });
  const [least, most] = [
    needs.reduce((sum, it) => sum + it.least, 0),
    needs.reduce((sum, it) => sum + it.most, 0),
  ];
  const widths = needs.map((it) => {
    if (most <= room) return it.most * room / most;
    return least >= room
      ? it.least * room / least
      : it.least + (it.most - it.least) * (room - least) / (most - least);
  });
  return { widths, scale: Math.max(0.5, Math.min(1, room / least)) };
}
