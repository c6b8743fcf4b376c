/** Finds the formulas whose saved results no longer hold. */
import { type Area, areaOf, contains, placesIn } from "./area.ts";
import { areasRead, copiedFormula, type Names, type SheetArea, type SheetPlace } from "./formulas.ts";
import type { SheetSource } from "./sheet_source.ts";

const BLOCK = 64;

export interface Formula extends SheetPlace {
  readonly text: string;
  /** The cells that hold its result: more than one for an array formula. */
  readonly results: Area;
  /** The cell in which the text of a shared formula is stored, if that is another. */
  readonly master?: SheetPlace;
  readonly kind: string | undefined;
}

export function formulasOf(source: SheetSource, sheet: number, checkpoint: () => void): Formula[] {
  const masters = new Map<string | undefined, SheetPlace & { text: string }>();
  return Array.from(source.formulaCells(checkpoint), ({ row, column, formula: { text, attributes } }) => {
    const { t: kind, si, ref } = attributes;
    const place = { sheet, row, column };
    if (kind === "shared" && text !== "" && ref) masters.set(si, { ...place, text });
    const master = kind === "shared" && text === "" ? masters.get(si) : undefined;
    const results = ref && kind !== "shared"
      ? areaOf(ref)
      : { top: row, bottom: row, left: column, right: column };
    return {
      ...place,
      kind,
      master,
      results,
      text: master ? copiedFormula(master.text, master, place) : text,
    };
  });
}

interface Readers {
  readonly area: Area;
  formulas: Formula[];
}

/** Which formulas read a cell. A short range is filed under its rows, and a tall one under its columns. */
class ReaderIndex {
  readonly #byArea = new Map<string, Readers>();
  readonly #shelves = new Map<string, Set<Readers>>();

  add(area: SheetArea, formula: Formula): void {
    const { sheet, top, left, bottom, right } = area;
    this.#byArea.getOrInsertComputed(`${sheet} ${top} ${left} ${bottom} ${right}`, () => {
      const readers = { area, formulas: [] };
      const span = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, i) => from + i);
      const keys = bottom - top < BLOCK
        ? span(Math.floor(top / BLOCK), Math.floor(bottom / BLOCK)).map((block) => `rows ${block}`)
        : right - left < BLOCK
        ? span(left, right).map((column) => `column ${column}`)
        : ["large"];
      for (const key of keys) {
        this.#shelves.getOrInsertComputed(`${sheet} ${key}`, () => new Set()).add(readers);
      }
      return readers;
    }).formulas.push(formula);
  }

  /** Each range is handed out once. */
  *take(place: SheetPlace): Generator<Formula> {
    for (const key of [`rows ${Math.floor(place.row / BLOCK)}`, `column ${place.column}`, "large"]) {
      const shelf = this.#shelves.get(`${place.sheet} ${key}`);
      for (const readers of shelf ?? []) {
        if (!contains(readers.area, place)) continue;
        shelf?.delete(readers);
        yield* readers.formulas.splice(0);
      }
    }
  }
}

/** Those that read a changed cell, directly or through other formulas. When in doubt, a formula is stale. */
export function staleAfter(
  changed: readonly SheetPlace[],
  { formulas, names }: { formulas: readonly Formula[]; names: Names },
  checkpoint: () => void,
): Set<Formula> {
  const index = new ReaderIndex();
  const stale = new Set<Formula>();
  for (const formula of formulas) {
    checkpoint();
    const areas = formula.text === "" || formula.kind === "dataTable"
      ? undefined
      : areasRead(formula.text, formula, names);
    if (areas === undefined) stale.add(formula);
    for (const area of areas ?? []) index.add(area, formula);
  }
  const spread = (place: SheetPlace) => {
    checkpoint();
    for (const reader of index.take(place)) stale.add(reader);
  };
  changed.forEach(spread);
  // The loop also visits what is added to the set while it runs.
  for (const { sheet, results } of stale) for (const place of placesIn(results)) spread({ ...place, sheet });
  return stale;
}
