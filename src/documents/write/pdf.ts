/** A PDF from Markdown. */
// @ts-types="@types/pdfmake"
import pdfmake from "pdfmake";
// @ts-types="@types/pdfmake/interfaces.d.ts"
import type { Content, ContentText } from "pdfmake/interfaces";
import type { JobContext } from "../../workers/job.ts";
import { FACES, Fonts } from "./fonts.ts";
import {
  COLOURS,
  fitted,
  HEADING_SIZES,
  INDENT,
  PAGE,
  type Report,
  tableLayout,
  TEXT_WIDTH,
  titleOf,
  today,
} from "./layout.ts";
import { allBlocks, allSpans, type Block, plainText, type Span, type TableBlock } from "./markdown.ts";

const GAP = 7;
const LINE = 0.5;

/** Without the marks that only choose how an emoji looks. */
const drawable = (text: string): string =>
  text.normalize().replace(/\ufe0e|\ufe0f|\u200b|\ufeff|\u00ad/g, "").replaceAll("\t", "    ");

/** Whether they surely fit on one page. What is kept together and does not fit would be cut off. */
function isShort(blocks: readonly Block[]): boolean {
  const spans = allSpans(blocks);
  const text = plainText(spans);
  const rows = allBlocks(blocks).reduce(
    (sum, it) => sum + (it.kind === "table" ? it.rows.length : it.kind === "list" ? it.items.length : 1),
    0,
  );
  const hasTable = allBlocks(blocks).some(({ kind }) => kind === "table");
  return text.length < (hasTable ? 200 : 1000) && rows + text.split("\n").length < 14 &&
    spans.every(({ picture }) => picture === undefined);
}

class Body {
  constructor(
    private readonly report: Report,
    private readonly fonts: Fonts,
    private readonly checkpoint: () => void,
  ) {}

  blocks(blocks: readonly Block[], room: number, gap = GAP): Content[] {
    const contents: Content[] = [];
    for (const [i, block] of blocks.entries()) {
      const content = this.#block(block, room, gap);
      // A heading must not stand alone at the foot of a page.
      const heading = blocks[i - 1]?.kind === "heading" && isShort([blocks[i - 1] ?? block, block]) &&
        block.kind !== "heading" && contents.pop();
      contents.push(heading ? { stack: [heading, content], unbreakable: true } : content);
    }
    return contents;
  }

  #block(block: Block, room: number, gap: number): Content {
    this.checkpoint();
    switch (block.kind) {
      case "heading":
        return {
          stack: this.#lines(block.spans.map((span) => ({ ...span, bold: true })), room),
          fontSize: HEADING_SIZES[block.level - 1],
          color: `#${COLOURS.heading}`,
          margin: [0, 10, 0, 5],
        };
      case "paragraph":
        return { stack: this.#lines(block.spans, room), marginBottom: gap };
      case "code": {
        // Line by line, because the library's time grows with the square of the words in one text.
        const stack = block.text.split("\n").map((line) => ({
          text: this.#text({ text: line || " ", code: true }),
        }));
        const style = { preserveLeadingSpaces: true, fontSize: 8.5, fillColor: `#${COLOURS.shade}` };
        return this.#boxed({ stack, ...style }, room, 0);
      }
      case "quote":
        return this.#boxed(
          { stack: this.blocks(block.blocks, room - INDENT, 3), color: `#${COLOURS.quote}` },
          room,
          2,
        );
      case "rule":
        return {
          canvas: [{
            type: "line",
            x1: 0,
            y1: 0,
            x2: room,
            y2: 0,
            lineWidth: LINE,
            lineColor: `#${COLOURS.line}`,
          }],
          margin: [0, GAP, 0, 2 * GAP],
        };
      case "table":
        return this.#table(block, room);
      case "list": {
        const items = block.items.map((item) => ({
          stack: item.length > 0 ? this.blocks(item, room - INDENT, 2) : [" "],
        }));
        const marginBottom = gap === GAP ? GAP : 0;
        return block.start === undefined
          ? { ul: items, marginBottom }
          : { ol: items, start: block.start, marginBottom };
      }
    }
  }

  /** With a bar of that width on its left. */
  #boxed(content: Content, room: number, bar: number): Content {
    const layout = {
      hLineWidth: () => 0,
      vLineWidth: (i: number) => i === 0 ? bar : 0,
      vLineColor: () => `#${COLOURS.line}`,
      paddingLeft: () => 8,
      paddingRight: () => 8,
      paddingTop: () => 4,
      paddingBottom: () => 3,
    };
    return { table: { widths: [room - 16 - bar], body: [[content]] }, layout, marginBottom: GAP };
  }

  #table(table: TableBlock, room: number): Content {
    const { widths, scale } = tableLayout(table, room);
    const padding = 4 * scale;
    const inner = widths.map((width) => Math.max(1, width - 2 * padding - LINE));
    const body = table.rows.map((row, i) =>
      row.map((spans, column) => ({
        stack: this.#lines(
          i === 0 ? spans.map((span) => ({ ...span, bold: true })) : spans,
          inner[column] ?? 0,
        ),
        alignment: table.alignments[column],
        fillColor: i === 0 ? `#${COLOURS.shade}` : undefined,
      }))
    );
    const [width, colour, pad] = [() => LINE, () => `#${COLOURS.line}`, () => padding];
    return {
      table: { headerRows: 1, widths: inner, body },
      layout: {
        hLineWidth: width,
        vLineWidth: width,
        hLineColor: colour,
        vLineColor: colour,
        paddingLeft: pad,
        paddingRight: pad,
        paddingTop: () => 3,
      },
      fontSize: 9.5 * scale,
      marginBottom: GAP + 3,
    };
  }

  /** A picture cannot stand inside a line, so it gets its own. */
  #lines(spans: readonly Span[], room: number): Content[] {
    const lines: Content[] = [];
    let open: ContentText[] | undefined;
    for (const span of spans) {
      const picture = this.report.pictures.get(span.picture ?? "");
      if (picture) {
        lines.push({ image: `picture ${span.picture}`, ...fitted(picture, room), margin: [0, 2] });
        open = undefined;
      } else {
        if (!open) lines.push({ text: open = [] });
        open.push(...this.#text(span));
      }
    }
    return lines.length > 0 ? lines : [" "];
  }

  #text(span: Span): ContentText[] {
    const wanted = span.code
      ? "code"
      : span.bold
      ? (span.italic ? "bolditalics" : "bold")
      : span.italic
      ? "italics"
      : "normal";
    return this.fonts.stretches(drawable(span.text), wanted).map(({ text, face }) => ({
      text,
      font: face,
      sup: span.raised,
      sub: span.lowered,
      decoration: span.strike ? "lineThrough" : span.underline || span.link ? "underline" : undefined,
      ...span.link && { link: span.link, color: `#${COLOURS.link}` },
    }));
  }
}

export async function pdfFile(report: Report, context: JobContext): Promise<Uint8Array> {
  const fonts = context.singleton(Fonts);
  fonts.require(drawable(plainText(allSpans(report.blocks).filter(({ picture }) => picture === undefined))));
  // All that it needs is handed to it here.
  pdfmake.setUrlAccessPolicy(() => false);
  pdfmake.setLocalAccessPolicy(() => false);
  pdfmake.setFonts(
    Object.fromEntries(Object.entries(FACES).map(([name, bytes]) => [name, { normal: bytes }])),
  );
  const images = [...report.pictures].map((
    [address, { type, bytes }],
  ) => [`picture ${address}`, `data:image/${type};base64,${bytes.toBase64()}`]);
  return await pdfmake.createPdf({
    info: { ...titleOf(report) && { title: titleOf(report) }, creationDate: today() },
    pageSize: { width: PAGE.width, height: PAGE.height },
    pageMargins: PAGE.margin,
    defaultStyle: { font: "normal", fontSize: 10.5, lineHeight: 1.15 },
    images: Object.fromEntries(images),
    content: new Body(report, fonts, context.checkpoint).blocks(report.blocks, TEXT_WIDTH),
    footer: (page, count) =>
      count > 1 ? { text: String(page), alignment: "center", fontSize: 9, marginTop: 24 } : "",
  }).getBuffer();
}
