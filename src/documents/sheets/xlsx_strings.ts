import { inflatesTooFar, MAX_INFLATED_BYTES } from "../document.ts";
import type { OfficePackage } from "../office_package.ts";
import type { Element } from "../xml.ts";

const BLOCK = 1024;

export function unescaped(text: string): string {
  if (!text.includes("_x")) return text;
  return text.replace(/_x([0-9A-F]{4})_/gi, (_, code) => String.fromCharCode(parseInt(code, 16)));
}

/** `rPh` holds a pronunciation guide, which is no part of the text. */
export function stringOf(item: Element): string {
  return item.find("t", "rPh").map(({ name, text }) => name === "t" ? unescaped(text) : "").join("");
}

/** A workbook's table of strings, read only as far as its cells ask for. */
export class SharedStrings {
  count = 0;
  /** Many strings in one: each by itself would take more room, and keep the XML that it was cut from. */
  readonly #blocks: { readonly text: string; readonly ends: Uint32Array }[] = [];
  readonly #items: AsyncIterator<Element, void> | undefined;
  #size = 0;

  constructor(file: OfficePackage, part: string | undefined) {
    this.#items = part === undefined ? undefined : file.stream(part, ["si"]);
  }

  async readUpTo(index: number): Promise<void> {
    while (this.count <= index && this.count % BLOCK === 0) {
      const strings: string[] = [];
      while (strings.length < BLOCK) {
        const item = (await this.#items?.next())?.value;
        if (!item) break;
        const text = stringOf(item);
        strings.push(text);
        this.#size += text.length + Uint32Array.BYTES_PER_ELEMENT;
        if (this.#size > MAX_INFLATED_BYTES) throw inflatesTooFar();
      }
      if (strings.length === 0) return;
      let end = 0;
      this.#blocks.push({
        text: strings.join(""),
        ends: Uint32Array.from(strings, ({ length }) => end += length),
      });
      this.count += strings.length;
    }
  }

  at(index: number): string | undefined {
    const block = index < this.count ? this.#blocks[Math.floor(index / BLOCK)] : undefined;
    return block?.text.slice(block.ends[index % BLOCK - 1] ?? 0, block.ends[index % BLOCK]);
  }
}
