/** The text boxes, tables, pictures, charts and diagrams on a slide. */
import {
  type Block,
  emphasisOf,
  headingPrefix,
  itemPrefix,
  linkRun,
  type Paragraph,
  paragraphOf,
  pictureRun,
  type Run,
  textRun,
} from "../blocks.ts";
import type { TextBudget } from "../document.ts";
import { officeMath } from "../mathematics.ts";
import { numeral } from "../numerals.ts";
import type { OfficePackage, Relationship } from "../office_package.ts";
import { inSymbolFont, SYMBOL_FONT } from "../symbols.ts";
import type { Element } from "../xml.ts";

const LEVELS = 9;
const NUMBER_FORMATS = new Map([["alphaLc", "lowerLetter"], ["alphaUc", "upperLetter"], [
  "romanLc",
  "lowerRoman",
], ["romanUc", "upperRoman"]]);

/** The role of a shape that the slide's layout provides for, such as "title". */
export function placeholderOf(shape: Element): string | undefined {
  const placeholder = shape.child("nvSpPr", "nvPr", "ph");
  return placeholder && (placeholder.attributes.type ?? "body");
}

export class SlideShapes {
  readonly #targets: ReadonlyMap<string | undefined, Relationship>;

  constructor(
    private readonly file: OfficePackage,
    related: readonly Relationship[],
    private readonly budget: TextBudget,
  ) {
    this.#targets = new Map(related.map((relationship) => [relationship.id, relationship]));
  }

  async of(shapes: readonly Element[]): Promise<Block[]> {
    const blocks: Block[][] = [];
    for (const shape of shapes) blocks.push(await this.#shape(shape));
    return blocks.flat();
  }

  async #shape(shape: Element): Promise<Block[]> {
    switch (shape.name) {
      case "grpSp":
        return await this.of(shape.children);
      case "AlternateContent":
        return await this.of(shape.children[0]?.children ?? []);
      case "pic": {
        const { descr, name } = shape.find("cNvPr")[0]?.attributes ?? {};
        return paragraphOf([pictureRun(descr || name)]);
      }
      case "graphicFrame":
        return await this.#graphic(shape);
      default:
        return placeholderOf(shape) === "sldNum" ? [] : this.#text(shape, placeholderOf(shape));
    }
  }

  async #graphic(frame: Element): Promise<Block[]> {
    const [content] = frame.find("tbl", "chart", "relIds");
    if (content?.name === "tbl") {
      return [{ rows: content.find("tr").map((row) => row.find("tc").map((cell) => this.#text(cell))) }];
    }
    const part = this.#targets.get(content?.attributes.id ?? content?.attributes.dm)?.target;
    if (part === undefined || !this.file.has(part)) return [];
    if (content?.name === "chart") return this.#chart([...await this.file.elements(part, "title", "ser")]);
    return [...await this.file.elements(part, "pt")].flatMap((point) => this.#text(point, "body"));
  }

  /** Its titles, and the values that it was last drawn from. */
  #chart(elements: readonly Element[]): Block[] {
    const words = (of: Element | undefined) => of?.find("t", "v").map(({ text }) => text).join("") ?? "";
    const titles = elements.filter(({ name }) => name === "title").map(words).filter(Boolean);
    const series = elements.filter(({ name }) => name === "ser").map((one) => {
      const points = (...names: string[]) => one.find(...names)[0]?.find("pt") ?? [];
      const labels = new Map(
        points("cat", "xVal").reverse().map((point) => [point.attributes.idx, words(point)]),
      );
      const values = points("val", "yVal").map((point) =>
        `${labels.get(point.attributes.idx) ?? ""} ${words(point)}`.trim()
      );
      return `${words(one.child("tx")) || "Series"}: ${values.join("; ")}`;
    });
    return paragraphOf([
      textRun(this.budget.spend([`[Chart: ${titles.join("; ") || "untitled"}]`, ...series].join("\n"))),
    ]);
  }

  #text(shape: Element, role?: string): Paragraph[] {
    const counters: number[] = [];
    return shape.find("p").flatMap((paragraph) => {
      const runs = paragraph.children.flatMap((child) => this.#runs(child));
      if (runs.length === 0) return [];
      return paragraphOf(
        runs,
        /^(title|ctrTitle)$/.test(role ?? "") ? headingPrefix(1) : listPrefix(paragraph, role, counters),
      );
    });
  }

  #runs(element: Element): Run[] {
    if (element.name === "br") return [textRun("\n")];
    if (element.name === "oMath") return [textRun(officeMath(element))];
    if (element.name === "Fallback") return [];
    const text = element.child("t")?.text;
    if (text === undefined) return element.children.flatMap((child) => this.#runs(child));
    const { b = "", i = "", strike = "noStrike", baseline = "0" } = element.child("rPr")?.attributes ?? {};
    const style = {
      bold: /^(1|true)$/.test(b),
      italic: /^(1|true)$/.test(i),
      strike: strike !== "noStrike",
      rise: parseFloat(baseline),
    };
    const run = textRun(this.budget.spend(asDrawn(text, element)), emphasisOf(style));
    const link = this.#targets.get(element.child("rPr", "hlinkClick")?.attributes.id);
    return [link?.type === "hyperlink" ? linkRun([run], this.budget.spend(link.target)) : run];
  }
}

/** A run has one font for its letters, and may have another for the codes from U+F000 on. */
function asDrawn(text: string, run: Element): string {
  const [letters = "", signs = ""] = ["latin", "sym"].map((name) =>
    run.child("rPr", name)?.attributes.typeface
  );
  if (SYMBOL_FONT.test(letters)) return inSymbolFont(letters, textRun(text)).plain;
  return text.replace(/[\uf021-\uf0ff]/g, (sign) => inSymbolFont(signs, textRun(sign)).plain);
}

function listPrefix(paragraph: Element, role: string | undefined, counters: number[]): string {
  const properties = paragraph.child("pPr");
  const level = Math.max(0, Math.min(Math.trunc(Number(properties?.attributes.lvl)) || 0, LEVELS - 1));
  const numbering = properties?.child("buAutoNum")?.attributes;
  counters.length = numbering ? level + 1 : level;
  if (numbering) {
    const { type = "", startAt = 1 } = numbering;
    const number = counters[level] = (counters[level] ?? Number(startAt) - 1) + 1;
    return itemPrefix(
      level,
      numeral(number, NUMBER_FORMATS.get(type.slice(0, 7))) + (type.includes("Paren") ? ")" : "."),
    );
  }
  // The body of a slide has bullets unless it says otherwise.
  const bullet = properties?.child("buChar") || role === "body" && !properties?.child("buNone");
  return bullet ? itemPrefix(level, "-") : "";
}
