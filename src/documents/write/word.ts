/** A Word file from Markdown, with real styles, lists and tables. */
import * as docx from "docx";
import { Uint8ArrayReader } from "@zip.js/zip.js/lib/zip-core-native.js";
import { decodeLossy } from "../../base/text.ts";
import { ZipReader } from "../../files/archive/zip_library.ts";
import { ZipBuilder } from "../edit/zip_builder.ts";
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
import type { Block, Span, TableBlock } from "./markdown.ts";

const LIST_LEVELS = 9;
const CODE_FONT = "Consolas";

const twips = (points: number): number => Math.round(points * 20);
const line = { style: docx.BorderStyle.SINGLE, size: 4, color: COLOURS.line };

const STYLES: docx.IStylesOptions = {
  default: {
    document: {
      run: { font: "Calibri", size: 22 },
      paragraph: { spacing: { after: 140, line: 264, lineRule: "auto" } },
    },
    hyperlink: { run: { color: COLOURS.link, underline: {} } },
    listParagraph: { paragraph: { spacing: { after: 60 } } },
    ...Object.fromEntries(HEADING_SIZES.map((size, i) => [`heading${i + 1}`, {
      run: { size: size * 2, bold: true, color: COLOURS.heading },
      paragraph: { keepNext: true, outlineLevel: i, spacing: { before: 280, after: 120 } },
    }])),
  },
  characterStyles: [{ id: "VerbatimChar", name: "Verbatim Char", run: { font: CODE_FONT, size: 20 } }],
  paragraphStyles: [
    { id: "Normal", name: "Normal", quickFormat: true },
    {
      id: "Compact",
      name: "Compact",
      basedOn: "Normal",
      run: { size: 20 },
      paragraph: { spacing: { before: 40, after: 40 } },
    },
    {
      id: "Quote",
      name: "Quote",
      basedOn: "Normal",
      run: { color: COLOURS.quote },
      paragraph: { indent: { left: twips(INDENT) }, border: { left: { ...line, size: 18, space: 8 } } },
    },
    {
      id: "SourceCode",
      name: "Source Code",
      basedOn: "Normal",
      run: { font: CODE_FONT, size: 18 },
      paragraph: { shading: { type: docx.ShadingType.CLEAR, fill: COLOURS.shade } },
    },
  ],
};

/** Where a block stands. */
interface Setting {
  readonly depth: number;
  readonly style?: string;
}

class Body {
  /** Each list has its own, so that each counts from its own start. */
  readonly numberings: { reference: string; levels: docx.ILevelsOptions[] }[] = [];
  #pictures = 0;

  constructor(private readonly report: Report) {}

  blocks(blocks: readonly Block[], setting: Setting): (docx.Paragraph | docx.Table)[] {
    return blocks.flatMap((block, i) => {
      // Word runs two tables together, and leaves no room below one.
      const gap = block.kind === "table" && blocks[i + 1]?.kind !== "heading";
      return [
        ...this.#block(block, setting),
        ...gap ? [new docx.Paragraph({ spacing: { after: 0, line: 160, lineRule: "exact" } })] : [],
      ];
    });
  }

  #block(block: Block, setting: Setting): (docx.Paragraph | docx.Table)[] {
    const { depth, style } = setting;
    const indent = depth > 0 ? { left: twips(depth * INDENT) } : undefined;
    const room = TEXT_WIDTH - depth * INDENT;
    switch (block.kind) {
      case "heading":
        return [
          new docx.Paragraph({
            style: `Heading${block.level}`,
            indent,
            children: this.#runs(block.spans, room),
          }),
        ];
      case "paragraph":
        return [new docx.Paragraph({ style, indent, children: this.#runs(block.spans, room) })];
      case "code":
        return [
          new docx.Paragraph({
            style: "SourceCode",
            indent,
            children: this.#runs([{ text: block.text }], room),
          }),
        ];
      case "rule":
        return [new docx.Paragraph({ border: { bottom: line } })];
      case "quote":
        return this.blocks(block.blocks, { depth: style ? depth + 1 : depth, style: "Quote" });
      case "table":
        return [this.#table(block, room)];
      case "list": {
        const numbering = {
          reference: this.#numbering(block.start),
          level: Math.min(depth, LIST_LEVELS - 1),
        };
        return block.items.flatMap((item) => {
          const lead = item[0]?.kind === "paragraph" ? item[0] : undefined;
          return [
            new docx.Paragraph({ numbering, children: this.#runs(lead?.spans ?? [], room - INDENT) }),
            ...this.blocks(item.slice(lead ? 1 : 0), { depth: depth + 1, style: "ListParagraph" }),
          ];
        });
      }
    }
  }

  #numbering(start: number | undefined): string {
    const reference = start === undefined ? "bullets" : `list${this.numberings.length}`;
    if (this.numberings.some((known) => known.reference === reference)) return reference;
    const levels = Array.from({ length: LIST_LEVELS }, (_, level) => ({
      level,
      start,
      format: start === undefined ? docx.LevelFormat.BULLET : docx.LevelFormat.DECIMAL,
      text: start === undefined ? "•–"[level % 2] : `%${level + 1}.`,
      style: { paragraph: { indent: { left: twips((level + 1) * INDENT), hanging: twips(INDENT) } } },
    }));
    this.numberings.push({ reference, levels });
    return reference;
  }

  #table(table: TableBlock, room: number): docx.Table {
    const { widths, scale } = tableLayout(table, room);
    const size = scale < 1 ? Math.floor(20 * scale) : undefined;
    const margin = twips(5 * scale);
    const cell = (spans: readonly Span[], column: number, isHeader: boolean) => {
      const width = widths[column] ?? 0;
      const children = this.#runs(
        isHeader ? spans.map((span) => ({ ...span, bold: true })) : spans,
        width - 10,
        size,
      );
      return new docx.TableCell({
        width: { size: twips(width), type: docx.WidthType.DXA },
        shading: isHeader ? { type: docx.ShadingType.CLEAR, fill: COLOURS.shade } : undefined,
        children: [new docx.Paragraph({ style: "Compact", alignment: table.alignments[column], children })],
      });
    };
    return new docx.Table({
      width: { size: twips(room), type: docx.WidthType.DXA },
      indent: { size: twips(TEXT_WIDTH - room), type: docx.WidthType.DXA },
      columnWidths: widths.map(twips),
      margins: { left: margin, right: margin },
      borders: {
        top: line,
        bottom: line,
        left: line,
        right: line,
        insideHorizontal: line,
        insideVertical: line,
      },
      rows: table.rows.map((row, i) =>
        new docx.TableRow({
          tableHeader: i === 0 || undefined,
          children: row.map((spans, column) => cell(spans, column, i === 0)),
        })
      ),
    });
  }

  #runs(spans: readonly Span[], room: number, size?: number): docx.ParagraphChild[] {
    return spans.flatMap((span): docx.ParagraphChild[] => {
      const picture = this.report.pictures.get(span.picture ?? "");
      if (picture) {
        const { rotation, type } = picture;
        const data = new TextEncoder().encode(JSON.stringify(span.picture));
        const sides = Object.values(fitted(picture, room)).map((points) => points / 0.75);
        const [width = 0, height = 0] = rotation % 180 ? sides.reverse() : sides;
        const id = String(++this.#pictures);
        const altText = { id, name: `Picture ${id}`, description: span.text };
        return [
          new docx.ImageRun({ type, data, altText, transformation: { width, height, rotation } }),
        ];
      }
      const children = span.text.split("\n").map((text, i) =>
        new docx.TextRun({
          children: text.split(/(\t)/).filter(Boolean).map((part) => part === "\t" ? new docx.Tab() : part),
          break: i > 0 ? 1 : undefined,
          size,
          style: span.link ? "Hyperlink" : span.code ? "VerbatimChar" : undefined,
          bold: span.bold || undefined,
          italics: span.italic || undefined,
          strike: span.strike || undefined,
          underline: span.underline ? {} : undefined,
          superScript: span.raised,
          subScript: span.lowered,
        })
      );
      return span.link
        ? [new docx.ExternalHyperlink({ link: URL.parse(span.link)?.href ?? span.link, children })]
        : children;
    });
  }
}

export async function wordFile(report: Report): Promise<Uint8Array> {
  const body = new Body(report);
  const children = body.blocks(report.blocks, { depth: 0 });
  const margin = twips(PAGE.margin);
  const page = {
    size: { width: twips(PAGE.width), height: twips(PAGE.height) },
    margin: { top: margin, bottom: margin, left: margin, right: margin },
  };
  const document = new docx.Document({
    title: titleOf(report),
    styles: STYLES,
    numbering: { config: body.numberings },
    sections: [{ properties: { page }, children: children.length > 0 ? children : [new docx.Paragraph({})] }],
  });
  return finished(new Uint8Array(await docx.Packer.toArrayBuffer(document)), report);
}

/**
 * The library stamps the time and draws random ids for links, but an approval holds only for the same bytes.
 * It would also hash and deflate each picture, slowly, so it was given the picture's address in its place.
 */
async function finished(packed: Uint8Array, { pictures }: Report): Promise<Uint8Array> {
  const zip = new ZipBuilder();
  const ids = new Map<string, string>();
  for (const entry of await new ZipReader(new Uint8ArrayReader(packed)).getEntries()) {
    if (entry.directory) continue;
    const bytes = new Uint8Array(await entry.arrayBuffer());
    const xml = /\.(xml|rels)$/.test(entry.filename) && decodeLossy(bytes)
      .replace(
        /(<[^<>]* (?:r:id|Id)=")(rId[\w-]{21})"/g,
        (_, before, id) => `${before}${ids.getOrInsert(id, `rIdLink${ids.size}`)}"`,
      )
      .replace(
        /(<dcterms:(?:created|modified)[^>]*>)[^<]*/g,
        `$1${today().toISOString().replace(".000", "")}`,
      )
      .replace(/<(dc:creator|cp:lastModifiedBy)>Un-named<\/\1>/g, "");
    const picture = entry.filename.startsWith("word/media/") && pictures.get(JSON.parse(decodeLossy(bytes)));
    if (picture) await zip.store(entry.filename, picture.bytes);
    else await zip.add(entry.filename, xml || bytes);
  }
  return zip.close();
}
