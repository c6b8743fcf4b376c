/** The headings, paragraphs, lists and tables of a book's XHTML. */
import {
  type Block,
  emphasisOf,
  headingPrefix,
  itemPrefix,
  linkRun,
  paragraphOf,
  paragraphsOf,
  pictureRun,
  type Run,
  type Style,
  type TableCell,
  textRun,
} from "./blocks.ts";
import { mathMl } from "./mathematics.ts";
import { type Element, ElementParser } from "./xml.ts";

const MAX_SPAN = 64;
const UNREAD = /^(head|script|style|template|rt|rp)$/;
const BLOCKS =
  /^(p|div|h[1-6]|li|[oud]l|d[td]|pre|blockquote|section|article|aside|nav|header|footer|figure|figcaption|caption|address|hr|text)$/;
const STYLES = new Map<string, Style>(Object.entries({
  b: { bold: true },
  strong: { bold: true },
  i: { italic: true },
  em: { italic: true },
  s: { strike: true },
  del: { strike: true },
  sup: { rise: 1 },
  sub: { rise: -1 },
}));

export function htmlBlocks(xhtml: string, checkpoint: () => void): Block[] {
  const parser = new ElementParser(["html", "svg"], [], "html");
  return [...parser.write(xhtml, checkpoint), ...parser.unclosed()].flatMap(blocksIn);
}

function blocksIn(root: Element): Block[] {
  const blocks: Block[] = [];
  const lists: { next: number | undefined }[] = [];
  let runs: Run[] = [];
  let prefix = "";

  function endParagraph(): void {
    const [paragraph] = paragraphOf(runs, prefix);
    runs = [];
    if (paragraph === undefined) return;
    blocks.push(paragraph);
    prefix = "";
  }

  function visit(piece: string | Element, style: Style, verbatim: boolean): unknown {
    if (typeof piece === "string") {
      const text = verbatim ? piece : piece.replace(/[ \t\r\n]+/g, " ");
      const spaced = !verbatim && /\s/.test(runs.at(-1)?.marked.at(-1) ?? " ");
      const shown = spaced ? text.replace(/^ /, "") : text;
      return shown && runs.push(textRun(shown, emphasisOf(style)));
    }
    const { name, attributes } = piece;
    if (UNREAD.test(name)) return;
    // One of these that was not closed holds the text after it.
    if (name === "br") runs.push(textRun("\n"));
    if (name === "img" || name === "image") runs.push(pictureRun(attributes.alt));
    if (name === "math") return runs.push(textRun(mathMl(piece)));
    if (name === "table") {
      endParagraph();
      return blocks.push(
        ...piece.children.filter(({ name }) => name === "caption").flatMap(blocksIn),
        tableOf(piece),
      );
    }
    const isList = name === "ol" || name === "ul";
    if (BLOCKS.test(name)) endParagraph();
    if (isList) lists.push({ next: name === "ol" ? Number(attributes.start ?? 1) : undefined });
    if (/^h[1-6]$/.test(name)) prefix = headingPrefix(Number(name[1]));
    if (name === "li") {
      const list = lists.at(-1);
      prefix = itemPrefix(lists.length - 1, list?.next === undefined ? "-" : `${list.next++}.`);
    }
    const start = runs.length;
    const inner = { ...style, ...STYLES.get(attributes.type === "noteref" ? "sup" : name) };
    for (const child of piece.content()) visit(child, inner, verbatim || name === "pre");
    if (name === "a" && /^\w+:/.test(attributes.href ?? "") && runs.length > start) {
      runs.push(linkRun(runs.splice(start), attributes.href ?? ""));
    }
    if (isList) lists.pop();
    if (BLOCKS.test(name)) endParagraph();
    if (/^(li|h[1-6])$/.test(name)) prefix = "";
  }

  visit(root, {}, false);
  endParagraph();
  return blocks;
}

/** A merged cell is followed by blank ones, beside and below it, so that the columns stay in line. */
function tableOf(table: Element): Block {
  const span = (count: string | undefined) => Math.max(1, Math.min(Number(count) || 1, MAX_SPAN));
  /** For each column, the first row that no cell from above reaches into. */
  const freeFrom: number[] = [];
  const rows = table.find("tr").map((row, number) => {
    const cells: TableCell[] = [];
    for (const cell of row.find("td", "th")) {
      while ((freeFrom[cells.length] ?? 0) > number) cells.push([]);
      for (let i = 0; i < span(cell.attributes.colspan); i++) {
        freeFrom[cells.length] = number + span(cell.attributes.rowspan);
        cells.push(i === 0 ? paragraphsOf(blocksIn(cell)) : []);
      }
    }
    return cells;
  });
  return { rows };
}
