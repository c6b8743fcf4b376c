/** Word's paragraphs and tables, reduced to what Markdown can show. */
import {
  type Block,
  emphasisOf,
  linkRun,
  markRun,
  paragraphOf,
  paragraphsOf,
  pictureRun,
  type Style,
  type TableCell,
  textRun,
} from "../blocks.ts";
import { officeMath } from "../mathematics.ts";
import type { TextBudget } from "../document.ts";
import type { Relationship } from "../office_package.ts";
import { addressIn, choiceIn, type FieldRun, withFieldLinks } from "./fields.ts";
import { inSymbolFont, SYMBOL_FONT, symbolAt } from "../symbols.ts";
import type { WordOutline } from "./outline.ts";
import type { Element } from "../xml.ts";

/** Word's own limit. */
const MAX_COLUMNS = 63;

const BLANK: TableCell = [];
const CHARACTERS = new Map([["tab", "\t"], ["ptab", "\t"], ["br", "\n"], ["cr", "\n"], [
  "noBreakHyphen",
  "-",
]]);
/** Properties, text that a tracked change removes, pronunciation guides, and the second copy of a shape. */
const UNREAD = new Set(["pPr", "rPr", "del", "moveFrom", "rt", "Fallback"]);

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
    return { rows: table.find("tr").filter((row) => !row.child("trPr", "del")).map((row) => this.#row(row)) };
  }

  /** A merged cell is followed by blank ones, so that the columns stay in line. */
  #row(row: Element): TableCell[] {
    const cells: TableCell[] = [];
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
    const own = paragraphOf(withFieldLinks(this.#runs(paragraph, "", boxes)), prefix);
    this.budget.spend(own[0]?.marked ?? "");
    return [...own, ...boxes];
  }

  #runs(element: Element, emphasis: string, boxes: Block[]): FieldRun[] {
    const { name, attributes } = element;
    if (UNREAD.has(name)) return [];
    const text = name === "t" ? element.text : CHARACTERS.get(name);
    if (text !== undefined) return [textRun(text, emphasis)];
    if (name === "sym") {
      return [textRun(symbolAt(attributes.font, parseInt(attributes.char ?? "", 16)), emphasis)];
    }
    if (name === "ffData") return [textRun(choiceIn(element), emphasis)];
    if (name === "instrText") return [{ ...markRun(""), instruction: element.text }];
    if (name === "fldChar") {
      return [...element.children.flatMap((it) => this.#runs(it, emphasis, boxes)), {
        ...markRun(""),
        field: attributes.fldCharType,
      }];
    }
    if (name === "oMath") return [textRun(officeMath(element))];
    if (name === "oMathPara") return [textRun(element.find("oMath").map(officeMath).join("\n"))];
    const reference = /^(footnote|endnote|comment)Reference$/.exec(name)?.[1];
    if (reference) return [markRun(`[^${reference}${attributes.id}]`)];
    if (name === "txbxContent") {
      for (const block of this.of(element.find("p", "tbl"))) boxes.push(block);
      return [];
    }
    // Equations from before 2007 are such objects.
    if (name === "object") {
      return [markRun(`[Embedded object: ${element.find("OLEObject")[0]?.attributes.ProgID ?? "unnamed"}]`)];
    }
    if (name === "drawing" && element.find("txbxContent").length === 0) {
      const { descr, name } = element.find("docPr")[0]?.attributes ?? {};
      return [pictureRun(descr || name)];
    }
    const inner = name === "r" ? emphasisOf(styleOf(element)) : emphasis;
    const runs = element.children.flatMap((child) => this.#runs(child, inner, boxes));
    const font = name === "r" ? element.child("rPr", "rFonts")?.attributes.ascii : undefined;
    if (font && SYMBOL_FONT.test(font)) return runs.map((run) => inSymbolFont(font, run));
    const address = name === "hyperlink" ? this.#targets.get(attributes.id) : addressIn(attributes.instr);
    return address === undefined ? runs : [linkRun(runs, this.budget.spend(address))];
  }
}

function styleOf(run: Element): Style {
  const has = (property: string) => {
    const setting = run.child("rPr", property);
    return setting && !/^(0|false|off)$/.test(setting.attributes.val ?? "");
  };
  const position = run.value("rPr", "vertAlign");
  const rise = position === "superscript" ? 1 : position === "subscript" ? -1 : 0;
  return { strike: has("strike") || has("dstrike"), bold: has("b"), italic: has("i"), rise };
}
