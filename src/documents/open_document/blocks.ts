/** OpenDocument's paragraphs, lists, tables and frames, with tracked changes accepted. */
import {
  type Block,
  emphasisOf,
  headingPrefix,
  itemPrefix,
  labelled,
  linkRun,
  markRun,
  type Paragraph,
  paragraphOf,
  paragraphsOf,
  pictureRun,
  type Run,
  type Style,
  type TableCell,
  textRun,
} from "../blocks.ts";
import { TextBudget } from "../document.ts";
import type { Element } from "../xml.ts";
import { charactersOf } from "./package.ts";
import { type OpenStyles, OUTLINE } from "./styles.ts";

const MAX_REPEATS = 256;
const MAX_LEVEL = 10;
/** Deleted text, the patterns that an index is made from, and what only describes a shape. */
const UNREAD =
  /^(tracked-changes|forms|.*-source|.*-decls|title|desc|number|page-number|ruby-text|binary-data|script)$/;

interface List {
  readonly style: string | undefined;
  readonly level: number;
  readonly counters: number[];
}

export class OpenBlocks {
  readonly #budget = new TextBudget();
  readonly #notes: Paragraph[] = [];
  /** By the style and by the id of a list, either of which a later list may continue. */
  readonly #counters = new Map<string | undefined, number[]>();
  readonly #headings: number[] = [];
  #comments = 0;

  constructor(
    private readonly styles: OpenStyles,
    private readonly equations: ReadonlyMap<Element, string>,
  ) {}

  /** The footnotes and comments that have been met since the last call. */
  takeNotes(): Paragraph[] {
    return this.#notes.splice(0);
  }

  of(elements: readonly Element[], list?: List): Block[] {
    return elements.flatMap((element): Block[] => {
      const { name, children } = element;
      if (UNREAD.test(name)) return [];
      if (name === "p" || name === "h") return this.#paragraph(element);
      if (name === "list") return this.#list(element, list);
      if (name === "table") return [{ rows: element.find("table-row").flatMap((row) => this.#rows(row)) }];
      if (name !== "frame" && name !== "annotation") return this.of(children);
      const boxes: Block[] = [];
      return [...paragraphOf(this.#runs(element, {}, boxes)), ...boxes];
    });
  }

  #list({ attributes, children }: Element, outer: List | undefined): Block[] {
    const style = attributes["style-name"] ?? outer?.style;
    const continued = attributes["continue-list"] ??
      (attributes["continue-numbering"] === "true" ? style : undefined);
    const counters = outer?.counters ?? (continued ? this.#counters.get(continued) : undefined) ?? [];
    this.#counters.set(style, counters).set(attributes.id, counters);
    const list = { style, counters, level: outer ? Math.min(outer.level + 1, MAX_LEVEL) : 0 };
    return children.flatMap(({ name, attributes, children }) => {
      const [first, ...rest] = children.filter(({ name }) => name !== "number" && name !== "soft-page-break");
      if (name !== "list-item" || first === undefined || first.name === "list") {
        return this.of(children, list);
      }
      const label = this.styles.nextLabel(style, counters, list.level, attributes["start-value"]);
      const own = /^[ph]$/.test(first.name) ? this.#paragraph(first, label, list.level) : this.of([first]);
      return [...own, ...this.of(rest, list)];
    });
  }

  #rows({ attributes, children }: Element): TableCell[][] {
    const repeated = <T>(item: T, times: string | undefined): T[] =>
      Array(Math.max(1, Math.min(Math.trunc(Number(times)) || 1, MAX_REPEATS))).fill(item);
    const row = children.filter(({ name }) => name.endsWith("table-cell")).flatMap((cell) =>
      repeated(paragraphsOf(this.of(cell.children)), cell.attributes["number-columns-repeated"])
    );
    const rows = repeated(row, attributes["number-rows-repeated"]);
    const text = row.map((cell) => cell.map(({ marked }) => marked).join("\n")).join(" | ");
    rows.forEach(() => this.#budget.spend(text));
    return rows;
  }

  /** The paragraph, followed by the text boxes that are anchored in it. */
  #paragraph(element: Element, label?: string, level = 0): Block[] {
    let prefix = label ? itemPrefix(level, label) : "";
    if (element.name === "h") {
      const rank = Math.max(
        1,
        Math.min(Math.trunc(Number(element.attributes["outline-level"])) || 1, MAX_LEVEL),
      );
      if (element.attributes["is-list-header"] !== "true") {
        label ??= this.styles.nextLabel(OUTLINE, this.#headings, rank - 1);
      }
      prefix = headingPrefix(rank) + (label && label !== "-" ? `${label} ` : "");
    }
    const boxes: Block[] = [];
    const runs = element.content().flatMap((piece) => this.#runs(piece, {}, boxes));
    return [...paragraphOf(runs, this.#budget.spend(prefix)), ...boxes];
  }

  #runs(piece: string | Element, style: Style, boxes: Block[]): Run[] {
    const text = charactersOf(piece);
    if (typeof piece === "string" || text !== undefined) {
      return [textRun(this.#budget.spend(text ?? ""), emphasisOf(style))];
    }
    const { name, attributes } = piece;
    if (UNREAD.test(name)) return [];
    if (name === "note" || name === "annotation") return [this.#note(piece)];
    if (name === "frame" || piece.child("p")) {
      const equation = this.equations.get(piece.child("object") ?? piece);
      if (equation !== undefined) return [textRun(equation)];
      const inside = this.of(piece.children);
      for (const block of inside) boxes.push(block);
      const description = piece.child("desc")?.text || piece.child("title")?.text || attributes.name;
      if (inside.length === 0 && piece.child("object")) {
        return [markRun(`[Embedded object: ${description ?? "unnamed"}]`)];
      }
      return inside.length === 0 && piece.child("image") ? [pictureRun(description)] : [];
    }
    const inner = name === "span" ? this.styles.ofSpan(attributes["style-name"], style) : style;
    const runs = piece.content().flatMap((child) => this.#runs(child, inner, boxes));
    return name === "a" && attributes.href && !attributes.href.startsWith("#")
      ? [linkRun(runs, attributes.href)]
      : runs;
  }

  #note(note: Element): Run {
    const mark = note.name === "note"
      ? `[^${note.attributes["note-class"] ?? "footnote"}${note.child("note-citation")?.text ?? ""}]`
      : `[^comment${++this.#comments}]`;
    const author = note.child("creator")?.text;
    const paragraphs = labelled(`${mark}: ${author ? `${author}: ` : ""}`, this.of(note.children));
    for (const paragraph of paragraphs) this.#notes.push(paragraph);
    return markRun(mark);
  }
}
