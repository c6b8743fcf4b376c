/** One sheet's XML. Only the rows that are looked at are parsed, and only the cells that are set change. */
import { damaged } from "../../document.ts";
import { cellAt } from "../../selections.ts";
import { element, insertion, parseSource, type Patch, patched, type SourceElement } from "../xml_source.ts";
import { areaOf, type Place, referenceOf } from "./area.ts";

interface ParsedRow {
  readonly element: SourceElement;
  readonly cells: ReadonlyMap<number, SourceElement>;
}

export const mayHaveFormula = (xml: string): boolean => /<(\w+:)?f[\s/>]/.test(xml);

export class SheetSource {
  /** The sheet without its rows: merged cells, protection, columns and so on. */
  readonly frame: SourceElement;
  readonly prefix: string;
  readonly #data: SourceElement;
  readonly #body: string;
  /** Where each row is in `#body`, by its number, from the top. */
  readonly #rows = new Map<number, { readonly start: number; readonly end: number }>();
  readonly #parsed = new Map<number, ParsedRow>();
  /** The new XML of cells, by row and then by column. */
  readonly #changes = new Map<number, Map<number, string>>();

  constructor(xml: string) {
    const opening = /<((?:\w+:)?)sheetData(\s[^>]*?)?(\/?)>/.exec(xml);
    if (!opening) throw damaged("a sheet has no cells");
    this.prefix = opening[1] ?? "";
    const start = opening.index + opening[0].length;
    const end = opening[3] ? start : xml.lastIndexOf(`</${this.prefix}sheetData`);
    if (end < start) throw damaged("a sheet is cut short");
    this.#body = xml.slice(start, end);
    this.frame = parseSource(xml.slice(0, start) + xml.slice(end));
    this.#data = this.frame.child("sheetData") ?? this.frame;
    let [number, rowStart] = [0, 0];
    const tags = new RegExp(`<(/?)${this.prefix}row(?=[\\s/>])([^<>]*)>`, "g");
    for (const { index, 0: tag, 1: closing, 2: attributes = "" } of this.#body.matchAll(tags)) {
      if (!closing) [number, rowStart] = [Number(/\sr=["'](\d+)/.exec(attributes)?.[1] ?? number + 1), index];
      if (closing || attributes.endsWith("/")) {
        this.#rows.set(number, { start: rowStart, end: index + tag.length });
      }
    }
  }

  get isChanged(): boolean {
    return this.#changes.size > 0;
  }

  /** As it was before any change. */
  cell({ row, column }: Place): SourceElement | undefined {
    return this.#row(row)?.cells.get(column);
  }

  /** Whether the cell has text of its own, which no formula gives it. */
  holdsText(place: Place): boolean {
    const cell = this.cell(place);
    return !!cell && /^(s|inlineStr)$/.test(cell.attributes.t ?? "") && !cell.child("f");
  }

  /** The style that a cell has, or would get if it were typed into. */
  styleAt(place: Place): number {
    const own = this.cell(place);
    if (own) return Number(own.attributes.s ?? 0);
    const { customFormat = "", s } = this.#row(place.row)?.element.attributes ?? {};
    const column = this.frame.child("cols")?.children.find(({ attributes: { min, max } }) =>
      Number(min) <= place.column && place.column <= Number(max)
    );
    return Number((/^(1|true)$/.test(customFormat) ? s : column?.attributes.style) ?? 0);
  }

  *formulaCells(checkpoint: () => void): Generator<Place & { readonly formula: SourceElement }> {
    for (const [row, { start, end }] of this.#rows) {
      const xml = this.#body.slice(start, end);
      if (!mayHaveFormula(xml)) continue;
      checkpoint();
      for (const [column, cell] of parsedRow(xml).cells) {
        const formula = cell.child("f");
        if (formula) yield { row, column, formula };
      }
    }
  }

  isSet({ row, column }: Place): boolean {
    return this.#changes.get(row)?.has(column) ?? false;
  }

  set({ row, column }: Place, xml: string): void {
    this.#changes.getOrInsertComputed(row, () => new Map()).set(column, xml);
  }

  xml(): string {
    const following = this.#rows.entries();
    let next = following.next().value;
    const patches = [...this.#changes].sort(([a], [b]) => a - b).map(([number, cells]): Patch => {
      const [span, row] = [this.#rows.get(number), this.#row(number)];
      const sorted = [...cells].sort(([a], [b]) => a - b);
      if (span && row) return { ...span, text: rowWith(row, sorted) };
      while (next && next[0] < number) next = following.next().value;
      const xml = element(`${this.prefix}row`, { r: number }, sorted.map(([, xml]) => xml).join(""));
      return insertion(next?.[1].start ?? this.#body.length, xml);
    });
    return patched(this.frame.source, [
      ...this.#dimension(),
      this.#data.changed({}, patched(this.#body, patches)),
    ]);
  }

  /** Some readers stop at the size that a sheet declares. */
  #dimension(): Patch[] {
    const dimension = this.frame.child("dimension");
    const declared = areaOf(dimension?.attributes.ref);
    const area = { ...declared };
    for (const [row, cells] of this.#changes) {
      [area.top, area.bottom] = [Math.min(area.top, row), Math.max(area.bottom, row)];
      [area.left, area.right] = [Math.min(area.left, ...cells.keys()), Math.max(area.right, ...cells.keys())];
    }
    const ref = referenceOf(area);
    return dimension && ref !== referenceOf(declared) ? [dimension.changed({ ref })] : [];
  }

  /** Callers go through a sheet from the top, so only a few rows are kept parsed. */
  #row(number: number): ParsedRow | undefined {
    const span = this.#rows.get(number);
    if (this.#parsed.size > 1000) this.#parsed.clear();
    return span &&
      this.#parsed.getOrInsertComputed(number, () => parsedRow(this.#body.slice(span.start, span.end)));
  }
}

function parsedRow(xml: string): ParsedRow {
  const row = parseSource(xml);
  let column = 0;
  const cells = row.children.filter(({ name }) => name === "c")
    .map((cell) =>
      [column = cell.attributes.r ? cellAt(cell.attributes.r).column : column + 1, cell] as const
    );
  return { element: row, cells: new Map(cells) };
}

function rowWith({ element: row, cells }: ParsedRow, changes: readonly [number, string][]): string {
  const all = new Map([...[...cells].map(([column, { xml }]) => [column, xml] as const), ...changes]);
  const content = [...all].sort(([a], [b]) => a - b).map(([, xml]) => xml).join("") +
    (row.child("extLst")?.xml ?? "");
  // `spans` is an optional hint at which columns the row has.
  return row.changed(all.size > cells.size ? { spans: undefined } : {}, content).text;
}
