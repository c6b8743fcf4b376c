/** A workbook's cell styles. Those that exist never change; a new one is added at the end. */
import { builtInPattern } from "../../sheets/number_formats.ts";
import {
  type Attributes,
  DECLARATION,
  element,
  insertion,
  parseSource,
  patched,
  type SourceElement,
} from "../xml_source.ts";

export const SHEET_NAMESPACE = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const FIRST_CUSTOM_FORMAT = 164;

/** The styles of a new workbook. Style 1 is bold, and style 2 wraps its text. */
export const NEW_STYLES = `${DECLARATION}<styleSheet xmlns="${SHEET_NAMESPACE}">` +
  '<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>' +
  '<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>' +
  '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>' +
  '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>' +
  '<cellXfs count="3"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>' +
  '<xf numFmtId="0" fontId="1" fillId="0" borderId="0" xfId="0" applyFont="1"/>' +
  '<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0" applyAlignment="1"><alignment wrapText="1"/></xf></cellXfs>' +
  '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>';

export class Styles {
  readonly #root: SourceElement;
  readonly #styles: SourceElement[];
  readonly #patterns: Map<number, string>;
  readonly #addedPatterns: string[] = [];
  readonly #derived = new Map<string, number>();

  constructor(xml: string) {
    this.#root = parseSource(xml);
    this.#styles = [...this.#root.child("cellXfs")?.children ?? []];
    const formats = this.#root.child("numFmts")?.children ?? [];
    this.#patterns = new Map(
      formats.map(({ attributes }) => [Number(attributes.numFmtId), attributes.formatCode ?? ""]),
    );
  }

  patternOf(style: number): string {
    const id = Number(this.#styles[style]?.attributes.numFmtId ?? 0);
    return this.#patterns.get(id) ?? builtInPattern(id);
  }

  isLocked(style: number): boolean {
    return !/^(0|false)$/.test(this.#styles[style]?.child("protection")?.attributes.locked ?? "");
  }

  /** The style that differs from `style` only in its number format. */
  withPattern(style: number, pattern: string): number {
    return this.#derived.getOrInsertComputed(`${style} ${pattern}`, () => {
      let id = [...this.#patterns].find(([, known]) => known === pattern)?.[0];
      if (id === undefined) {
        // Conditional formats number theirs from the same range.
        const used = [...this.#root.descendants()].map(({ attributes }) => Number(attributes.numFmtId ?? 0));
        id = [...used, ...this.#patterns.keys()].reduce((a, b) => Math.max(a, b + 1), FIRST_CUSTOM_FORMAT);
        this.#patterns.set(id, pattern);
        this.#addedPatterns.push(
          element(`${this.#root.prefix}numFmt`, { numFmtId: id, formatCode: pattern }),
        );
      }
      return this.#with(style, { numFmtId: id, applyNumberFormat: 1 });
    });
  }

  /** With this style, text that looks like a formula stays text when the person edits the cell. */
  quoted(style: number): number {
    return this.#derived.getOrInsertComputed(`${style}'`, () => this.#with(style, { quotePrefix: 1 }));
  }

  #with(style: number, attributes: Attributes): number {
    const xml = (this.#styles[style] ?? this.#styles[0])?.changed(attributes).text;
    if (xml === undefined) return style;
    const known = this.#styles.findIndex((other) => other.xml === xml);
    return known >= 0 ? known : this.#styles.push(parseSource(xml)) - 1;
  }

  /** Undefined if no style was added. */
  changedXml(): string | undefined {
    const [list, formats] = [this.#root.child("cellXfs"), this.#root.child("numFmts")];
    const added = this.#styles.slice(list?.children.length).map(({ xml }) => xml);
    if (!list || added.length === 0) return undefined;
    const [count, patterns] = [
      (formats?.children.length ?? 0) + this.#addedPatterns.length,
      this.#addedPatterns.join(""),
    ];
    const withFormats = formats?.changed({ count }, formats.content + patterns) ??
      insertion(this.#root.contentStart, element(`${this.#root.prefix}numFmts`, { count }, patterns));
    return patched(this.#root.source, [
      ...patterns ? [withFormats] : [],
      list.changed({ count: this.#styles.length }, list.content + added.join("")),
    ]);
  }
}
