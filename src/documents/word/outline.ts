import { headingPrefix, itemPrefix } from "../blocks.ts";
import { numeral } from "../numerals.ts";
import type { Element } from "../xml.ts";

const LEVELS = 9;
const MAX_STYLE_CHAIN = 20;

/** Headings and list numbers. Word stores no numbers, so they are counted here, paragraph by paragraph. */
export class WordOutline {
  readonly #styles = new Map<string | undefined, Element>();
  readonly #definitions = new Map<string | undefined, Element>();
  readonly #lists = new Map<string | undefined, Element>();
  /** Keyed by list definition: lists that share one continue its numbering, unless they set a start. */
  readonly #counters = new Map<Element, number[]>();
  readonly #usedRestarts = new Set<Element>();

  constructor(styles: Iterable<Element>, numbering: Iterable<Element>) {
    for (const style of styles) this.#styles.set(style.attributes.styleId, style);
    for (const element of numbering) {
      if (element.name === "num") this.#lists.set(element.attributes.numId, element);
      else this.#definitions.set(element.attributes.abstractNumId, element);
    }
  }

  /** What Markdown puts before this paragraph, such as "## 2.1 " or "   - ". Call it once for each, in order. */
  prefixOf(paragraph: Element): string {
    const sources = [paragraph, ...this.#stylesOf(paragraph)];
    const property = (name: string, ...deeper: string[]) =>
      sources.map((source) => source.value("pPr", name, ...deeper)).find((value) => value !== undefined);
    const level = Math.max(0, Math.min(Number(property("numPr", "ilvl")) || 0, LEVELS - 1));
    const label = this.#nextLabel(this.#lists.get(property("numPr", "numId")), level);
    const styleName = sources[1]?.value("name")?.toLowerCase() ?? "";
    const named = styleName === "title" ? 1 : Number(/^heading (\d)$/.exec(styleName)?.[1]);
    const rank = named || Number(property("outlineLvl")) + 1;
    if (rank >= 1 && rank <= LEVELS) return headingPrefix(rank) + (label && `${label} `);
    return label && itemPrefix(level, label);
  }

  #stylesOf(paragraph: Element): Element[] {
    const chain: Element[] = [];
    let style = this.#styles.get(paragraph.value("pPr", "pStyle"));
    for (; style && chain.length < MAX_STYLE_CHAIN; style = this.#styles.get(style.value("basedOn"))) {
      chain.push(style);
    }
    return chain;
  }

  #nextLabel(list: Element | undefined, level: number): string {
    const definition = this.#definitionOf(list);
    if (list === undefined || definition === undefined) return "";
    const at = (parent: Element, depth: number) =>
      parent.children.find(({ attributes }) => attributes.ilvl === String(depth));
    const formatAt = (depth: number) => at(list, depth)?.child("lvl") ?? at(definition, depth);
    const startAt = (depth: number) => Number(formatAt(depth)?.value("start") ?? 0);

    const counters = this.#counters.get(definition)?.slice(0, level + 1) ?? [];
    const restart = at(list, level)?.child("startOverride");
    const previous = counters[level];
    if (restart && !this.#usedRestarts.has(restart)) counters[level] = Number(restart.attributes.val);
    else counters[level] = previous === undefined ? startAt(level) : previous + 1;
    if (restart) this.#usedRestarts.add(restart);
    for (let depth = 0; depth < level; depth++) counters[depth] ??= startAt(depth);
    this.#counters.set(definition, counters);

    if (formatAt(level)?.value("numFmt") === "bullet") return "-";
    return (formatAt(level)?.value("lvlText") ?? "").replace(
      /%([1-9])/g,
      (_, place) => numeral(counters[place - 1] ?? 1, formatAt(place - 1)?.value("numFmt")),
    );
  }

  /** A definition may only point at a list style, whose own list has the levels. */
  #definitionOf(list: Element | undefined): Element | undefined {
    const direct = (of: Element | undefined) => of && this.#definitions.get(of.value("abstractNumId"));
    const link = direct(list)?.value("numStyleLink");
    if (link === undefined) return direct(list);
    return direct(this.#lists.get(this.#styles.get(link)?.value("pPr", "numPr", "numId")));
  }
}
