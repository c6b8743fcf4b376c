/** A workbook that is being changed: its sheets, styles, tables and formulas. */
import { posix } from "node:path";
import { Failure } from "../../../base/failure.ts";
import type { JobContext } from "../../../workers/job.ts";
import { damaged } from "../../document.ts";
import type { Relationship } from "../../office_package.ts";
import type { PackageEdit } from "../package_edit.ts";
import { DECLARATION, element, escaped, insertion, type SourceElement } from "../xml_source.ts";
import { placesIn } from "./area.ts";
import type { Names, SheetPlace } from "./formulas.ts";
import { mayHaveFormula, SheetSource } from "./sheet_source.ts";
import { type Formula, formulasOf, staleAfter } from "./stale.ts";
import { NEW_STYLES, SHEET_NAMESPACE, Styles } from "./styles.ts";
import { Table } from "./tables.ts";

export const CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml";
/** The children of `workbook` that the schema puts before `calcPr`, from `sheets` on. */
const BEFORE_CALCULATION = ["sheets", "functionGroups", "externalReferences", "definedNames"];

export function isSheetName(name: string): boolean {
  return /^(?!')[^\\/?*[\]:\p{Cc}]{1,31}(?<!')$/u.test(name) && name.length <= 31 && !/^history$/i.test(name);
}

interface SheetEntry {
  readonly name: string;
  readonly hidden: boolean;
  /** Undefined for a sheet that holds only a chart. */
  readonly part: string | undefined;
}

export class Workbook {
  readonly sheets: SheetEntry[];
  readonly tables: Table[] = [];
  readonly formulas: Formula[] = [];
  readonly #sources = new Map<number, SheetSource>();

  private constructor(
    private readonly office: PackageEdit,
    private readonly main: { part: string; root: SourceElement; related: readonly Relationship[] },
    readonly styles: Styles,
    private readonly context: JobContext,
  ) {
    this.sheets = (main.root.child("sheets")?.children ?? []).map((sheet) => ({
      name: sheet.attributes.name ?? "",
      hidden: (sheet.attributes.state ?? "visible") !== "visible",
      part: main.related.find(({ id, type }) => id === sheet.prefixed("id") && type === "worksheet")?.target,
    }));
    if (this.sheets.length === 0) throw damaged("it has no sheets");
  }

  static async open(office: PackageEdit, context: JobContext): Promise<Workbook> {
    const part = await office.original.mainPart();
    const related = await office.original.relationships(part);
    const styles = related.find(({ type }) => type === "styles")?.target;
    const main = { part, root: await office.root(part), related };
    return new Workbook(office, main, new Styles(styles ? await office.text(styles) : NEW_STYLES), context);
  }

  get from1904(): boolean {
    return /^(1|true)$/.test(this.main.root.child("workbookPr")?.attributes.date1904 ?? "");
  }

  get names(): Names {
    const definitions = this.main.root.child("definedNames")?.children ?? [];
    const defined = new Map<string, string[]>();
    for (const { attributes, text } of definitions) {
      defined.getOrInsert(attributes.name?.toLowerCase() ?? "", []).push(text);
    }
    return { sheets: this.sheets.map(({ name }) => name.toLowerCase()), tables: this.tables, defined };
  }

  /** The position of the sheet, as `fs_read` picks it; -1 if there is none. */
  find(wanted: string | undefined): number {
    if (wanted === undefined) return Math.max(0, this.sheets.findIndex(({ hidden }) => !hidden));
    const named = this.sheets.findIndex(({ name }) =>
      name.trim().toLowerCase() === wanted.trim().toLowerCase()
    );
    return named < 0 && this.sheets[Number(wanted) - 1] ? Number(wanted) - 1 : named;
  }

  async addSheet(name: string): Promise<number> {
    const { office, main } = this;
    if (!isSheetName(name)) {
      throw new Failure(
        "input",
        `A sheet cannot be named "${name}": use up to 31 characters, without \\ / ? * [ ] or :.`,
      );
    }
    if (/^(1|true)$/.test(main.root.child("workbookProtection")?.attributes.lockStructure ?? "")) {
      throw new Failure(
        "input",
        `There is no sheet "${name}", and the workbook is protected against new ones.`,
      );
    }
    const partNumbered = (number: number) =>
      posix.join(posix.dirname(main.part), `worksheets/sheet${number}.xml`);
    let number = this.sheets.length + 1;
    while (office.has(partNumbered(number))) number++;
    const part = partNumbered(number);
    const xmlns = main.root.attributes[`xmlns:${main.root.prefix}`.replace(/:$/, "")] ?? SHEET_NAMESPACE;
    const xml = DECLARATION + element("worksheet", { xmlns }, '<dimension ref="A1"/><sheetData/>');
    const id = await office.add(main.part, {
      part,
      xml,
      type: "worksheet",
      contentType: `${CONTENT_TYPE}.worksheet+xml`,
    });
    await office.patch(main.part, (root) => {
      const siblings = root.child("sheets")?.children ?? [];
      const last = siblings.at(-1);
      const sheetId = siblings.reduce((most, { attributes }) =>
        Math.max(most, Number(attributes.sheetId) || 0), 0) + 1;
      // The neighbour shows which prefix the id takes, and may declare it.
      const prefixed = Object.entries(last?.attributes ?? {}).filter(([key]) => /^xmlns:|:id$/.test(key))
        .map(([key, value]) => [key, key.endsWith(":id") ? id : value]);
      return last
        ? [insertion(last.end, element(last.tag, { name, sheetId, ...Object.fromEntries(prefixed) }))]
        : [];
    });
    return this.sheets.push({ name, hidden: false, part }) - 1;
  }

  /** Reads the sheets that are to be edited, and every other that has formulas. */
  async load(edited: readonly number[]): Promise<void> {
    for (const [sheet, { part }] of this.sheets.entries()) {
      if (part === undefined) continue;
      for (const { type, target } of await this.office.original.relationships(part)) {
        if (type === "table") this.tables.push(new Table(sheet, target, await this.office.root(target)));
      }
      if (!edited.includes(sheet) && !await this.#mayHaveFormula(part)) continue;
      const source = new SheetSource(await this.office.text(part));
      this.#sources.set(sheet, source);
      for (const formula of formulasOf(source, sheet, this.context.checkpoint)) this.formulas.push(formula);
    }
  }

  source(edited: number): SheetSource {
    const source = this.#sources.get(edited);
    if (!source) {
      throw new Failure("input", `The sheet "${this.sheets[edited]?.name}" holds a chart, and no cells.`);
    }
    return source;
  }

  async #mayHaveFormula(part: string): Promise<boolean> {
    let before = "";
    for await (const chunk of this.office.original.chunks(part)) {
      if (mayHaveFormula(before + chunk)) return true;
      before = chunk.slice(-32);
    }
    return false;
  }

  /** Removes the saved results that depend on the changed cells, and returns the formulas that had them. */
  dropStaleResults(changed: readonly SheetPlace[]): Formula[] {
    const isSet = (place: SheetPlace | undefined) =>
      !!place && !!this.#sources.get(place.sheet)?.isSet(place);
    const formulas = this.formulas.filter((formula) => !isSet(formula));
    const stale = staleAfter(changed, { formulas, names: this.names }, this.context.checkpoint);
    // A cell that shares a formula gets its own copy if the shared one was replaced, or if readers will show it.
    const affected = formulas.filter((formula) => stale.has(formula) || isSet(formula.master));
    for (const formula of affected) {
      const source = this.#sources.get(formula.sheet);
      for (const place of placesIn(formula.results)) {
        this.context.checkpoint();
        const cell = source?.cell(place);
        if (!cell || source?.isSet(place)) continue;
        const own = formula.master
          ? element(`${cell.prefix}f`, {}, escaped(formula.text))
          : cell.child("f")?.xml ?? "";
        const patch = stale.has(formula)
          ? cell.changed({ t: undefined, vm: undefined }, own)
          : cell.changed({}, own + (cell.child("v")?.xml ?? ""));
        if (patch.text !== cell.xml) source?.set(place, patch.text);
      }
    }
    return affected.filter((formula) => stale.has(formula));
  }

  /** Excel calls a file damaged if its list of formula cells has one too many, and rebuilds a missing list. */
  async dropCalculationChain(): Promise<void> {
    const chain = this.main.related.find(({ type }) => type === "calcChain");
    if (chain) await this.office.remove(this.main.part, chain);
  }

  /** This holds even if calculation is set to manual. */
  async calculateOnOpening(): Promise<void> {
    await this.office.patch(this.main.part, (root) => {
      const settings = root.child("calcPr");
      if (/^(1|true)$/.test(settings?.attributes.fullCalcOnLoad ?? "")) return [];
      const at = root.children.findLast(({ name }) => BEFORE_CALCULATION.includes(name))?.end ??
        root.contentEnd;
      return [
        settings?.changed({ fullCalcOnLoad: 1 }) ??
          insertion(at, element(`${root.prefix}calcPr`, { fullCalcOnLoad: 1 })),
      ];
    });
  }

  async save(): Promise<Uint8Array> {
    const { office, main } = this;
    for (const [sheet, source] of this.#sources) {
      const part = this.sheets[sheet]?.part;
      if (part && source.isChanged) office.set(part, source.xml());
    }
    for (const table of this.tables) table.save(office);
    const xml = this.styles.changedXml();
    const existing = main.related.find(({ type }) => type === "styles")?.target;
    if (xml && existing) office.set(existing, xml);
    else if (xml) {
      const part = posix.join(posix.dirname(main.part), "styles.xml");
      await office.add(main.part, { part, xml, type: "styles", contentType: `${CONTENT_TYPE}.styles+xml` });
    }
    return office.bytes();
  }
}
