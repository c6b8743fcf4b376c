/** Word's paragraphs and tables, reduced to what Markdown can show. */
import type { TextBudget } from "../document.ts";
import type { Relationship } from "../office_package.ts";
import type { WordOutline } from "./outline.ts";
import type { Element } from "../xml.ts";

/** Word's own limit. */
const MAX_COLUMNS = 63;

export interface Paragraph {
  /** A heading's hashes, or a list item's indent and number. */
  readonly prefix: string;
  readonly plain: string;
  /** With emphasis, links and references. */
  readonly marked: string;
}

type Cell = readonly Paragraph[];

const BLANK: Cell = [];

export type Block = Paragraph | { readonly rows: readonly (readonly Cell[])[] };

export function paragraphsOf(blocks: readonly Block[]): Paragraph[] {
  return blocks.flatMap((block) => "rows" in block ? block.rows.flat(2) : [block]);
}

interface Run {
  plain: string;
  marked: string;
  readonly emphasis: string;
}

const EMPHASIS = [["strike", "~~"], ["b", "**"], ["i", "*"]] as const;
/** Without these, ten cubed would read as 103. */
const POSITIONS = new Map<string | undefined, string>([["superscript", "^"], ["subscript", "~"]]);
const CHARACTERS = new Map([["tab", "\t"], ["ptab", "\t"], ["br", "\n"], ["cr", "\n"], [
  "noBreakHyphen",
  "-",
]]);
/** Properties, text that a tracked change removes, and the second copy of a shape for older readers. */
const UNREAD = new Set(["pPr", "rPr", "del", "moveFrom", "Fallback"]);

export class WordBlocks {
  readonly #targets: ReadonlyMap<string | undefined, string>;

  constructor(
    private readonly outline: WordOutline,
    related: readonly Relationship[],
    private readonly budget: TextBudget,
  ) {
    this.#targets = new Map(related.map(({ id, target }) => [id, target]));
  }

  /** `elements` are paragraphs and tables. */
  of(elements: Iterable<Element>): Block[] {
    return Iterator.from(elements)
      .flatMap((element) => element.name === "tbl" ? [this.#table(element)] : this.#paragraph(element))
      .toArray();
  }

  #table(table: Element): Block {
    const rows = table.find("tr").filter((row) => !row.child("trPr", "del")).map((row) => this.#row(row));
    // Markdown drops the cells that lie beyond the first row's.
    const width = rows.reduce((widest, row) => Math.max(widest, row.length), 0);
    while (rows[0] && rows[0].length < width) rows[0].push(BLANK);
    return { rows };
  }

  /** A merged cell is followed by blank ones, so that the columns stay in line. */
  #row(row: Element): Cell[] {
    const cells: Cell[] = [];
    const skip = (count: number) => {
      for (; count > 0 && cells.length < MAX_COLUMNS; count--) cells.push(BLANK);
    };
    skip(Number(row.value("trPr", "gridBefore")));
    for (const cell of row.find("tc")) {
      cells.push(paragraphsOf(this.of(cell.find("p", "tbl"))));
      skip(Number(cell.value("tcPr", "gridSpan")) - 1);
    }
    this.budget.spend(" | ".repeat(cells.length));
    return cells;
  }

  /** The paragraph, followed by the text boxes that are anchored in it. */
  #paragraph(paragraph: Element): Block[] {
    const removed = paragraph.child("pPr", "rPr", "del") !== undefined;
    const prefix = removed ? "" : this.budget.spend(this.outline.prefixOf(paragraph));
    const boxes: Block[] = [];
    const { plain, marked } = joined(this.#runs(paragraph, "", boxes));
    if (marked.trim() === "") return boxes;
    return [{ prefix, plain: plain.trim(), marked: this.budget.spend(marked.trim()) }, ...boxes];
  }

  #runs(element: Element, emphasis: string, boxes: Block[]): Run[] {
    const { name, attributes } = element;
    if (UNREAD.has(name)) return [];
    const text = name === "t" ? element.text : CHARACTERS.get(name);
    if (text !== undefined) return [{ plain: text, marked: text, emphasis }];
    const reference = /^(footnote|endnote|comment)Reference$/.exec(name)?.[1];
    if (reference) return [{ plain: "", marked: `[^${reference}${attributes.id}]`, emphasis: "" }];
    if (name === "txbxContent") {
      for (const block of this.of(element.find("p", "tbl"))) boxes.push(block);
      return [];
    }
    if (name === "drawing" && element.find("txbxContent").length === 0) {
      const { descr, name } = element.find("docPr")[0]?.attributes ?? {};
      return [{ plain: "", marked: `[Picture: ${descr || name || "unnamed"}]`, emphasis: "" }];
    }
    const inner = name === "r" ? emphasisOf(element) : emphasis;
    const runs = element.children.flatMap((child) => this.#runs(child, inner, boxes));
    const address = name === "hyperlink" ? this.#targets.get(attributes.id) : undefined;
    if (address === undefined) return runs;
    const { plain, marked } = joined(runs);
    return [{ plain, marked: `[${marked}](${this.budget.spend(address)})`, emphasis: "" }];
  }
}

function emphasisOf(run: Element): string {
  const marks = EMPHASIS.map(([property, mark]) => {
    const setting = run.child("rPr", property);
    return setting && !/^(0|false|off)$/.test(setting.attributes.val ?? "") ? mark : "";
  });
  return marks.join("") + (POSITIONS.get(run.value("rPr", "vertAlign")) ?? "");
}

/** Word splits runs anywhere, so neighbours that look alike share one pair of marks. */
function joined(runs: readonly Run[]): Pick<Run, "plain" | "marked"> {
  const merged: Run[] = [];
  for (const run of runs) {
    const last = merged.at(-1);
    if (last?.emphasis === run.emphasis) last.marked += run.marked;
    else merged.push({ ...run });
  }
  const marked = merged.map(({ marked, emphasis }) => {
    const words = marked.trim();
    return words ? marked.replace(words, () => emphasis + words + [...emphasis].reverse().join("")) : marked;
  });
  return { plain: runs.map(({ plain }) => plain).join(""), marked: marked.join("") };
}
