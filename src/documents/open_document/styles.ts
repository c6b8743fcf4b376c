import type { Style } from "../blocks.ts";
import { numeral } from "../numerals.ts";
import type { Element } from "../xml.ts";

const MAX_STYLE_CHAIN = 20;
const NUMBER_FORMATS = new Map([
  ["", "none"],
  ["a", "lowerLetter"],
  ["A", "upperLetter"],
  ["i", "lowerRoman"],
  ["I", "upperRoman"],
]);

/** The name under which the numbering of headings is kept. No list style can have it. */
export const OUTLINE = "";

export class OpenStyles {
  readonly #styles = new Map<string, Element>();
  readonly #lists = new Map<string | undefined, Element>();

  constructor(elements: readonly Element[]) {
    for (const element of elements) {
      const { family, name } = element.attributes;
      if (element.name === "style") this.#styles.set(`${family} ${name}`, element);
      if (element.name === "list-style") this.#lists.set(name, element);
      if (element.name === "outline-style") this.#lists.set(OUTLINE, element);
    }
  }

  property(name: string | undefined, family: string, key: string): string | undefined {
    for (let step = 0; name !== undefined && step < MAX_STYLE_CHAIN; step++) {
      const style = this.#styles.get(`${family} ${name}`);
      const value = style?.children.find(({ attributes }) => attributes[key] !== undefined)?.attributes[key];
      if (value !== undefined) return value;
      name = style?.attributes["parent-style-name"];
    }
  }

  /** The look of a span that lies in text of the look `outer`. */
  ofSpan(name: string | undefined, outer: Style): Style {
    const [weight, slant, line, position] = [
      "font-weight",
      "font-style",
      "text-line-through-style",
      "text-position",
    ]
      .map((key) => this.property(name, "text", key));
    return {
      bold: weight ? /^(bold|[6-9]00)$/.test(weight) : outer.bold,
      italic: slant ? slant !== "normal" : outer.italic,
      strike: line ? line !== "none" : outer.strike,
      rise: position ? parseFloat(position.replace(/^super/, "1").replace(/^sub/, "-1")) : outer.rise,
    };
  }

  /** Counts an item at `level` (from 0) in `counters`, and returns its label, such as "2.1." or "-". */
  nextLabel(list: string | undefined, counters: number[], level: number, start?: string): string {
    const formatAt = (depth: number) =>
      this.#lists.get(list)?.children.find(({ attributes }) => Number(attributes.level) === depth + 1)
        ?.attributes;
    const first = (depth: number) => Number(formatAt(depth)?.["start-value"] ?? 1);
    counters[level] = Number(start ?? (counters[level] ?? first(level) - 1) + 1);
    counters.length = level + 1;
    const format = formatAt(level);
    if (!format?.["num-format"]) return list === OUTLINE ? "" : "-";
    const numbers = Array.from(
      counters,
      (count, depth) =>
        numeral(count ?? first(depth), NUMBER_FORMATS.get(formatAt(depth)?.["num-format"] ?? "1")),
    );
    const shown = numbers.slice(-(Number(format["display-levels"]) || 1)).filter(Boolean).join(".");
    return (format["num-prefix"] ?? "") + shown + (format["num-suffix"] ?? "");
  }
}
