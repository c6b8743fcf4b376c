/** Sets cells of an .xlsx file as typing into them would. */
import { isDateFormat, isPercentFormat } from "numfmt";
import { Failure } from "../../../base/failure.ts";
import { counted } from "../../../base/wording.ts";
import type { RegularFile } from "../../../files/read/regular_file.ts";
import type { Redactor } from "../../../policy/redactor.ts";
import type { JobContext } from "../../../workers/job.ts";
import { cellAt } from "../../selections.ts";
import { numberReader } from "../../sheets/number_formats.ts";
import { sheetsOf } from "../../sheets/workbook.ts";
import type { Edited } from "../edited.ts";
import { PackageEdit } from "../package_edit.ts";
import { element, escaped, requireStorable } from "../xml_source.ts";
import {
  addressOf,
  type Area,
  areaOf,
  contains,
  MAX_COLUMNS,
  MAX_ROWS,
  type Place,
  placesIn,
  referenceOf,
} from "./area.ts";
import { checkedEntries, type CheckedEntry, type Entry } from "./cell_secrets.ts";
import { copiedFormula, type Names, type SheetPlace, storedFormula } from "./formulas.ts";
import type { SheetSource } from "./sheet_source.ts";
import type { Formula } from "./stale.ts";
import { cellXml, type TypedValue, typedValue } from "./typed_value.ts";
import { Workbook } from "./workbook.ts";

const MAX_LISTED = 5;

export interface CellsRequest {
  readonly sheet?: string;
  readonly cells: readonly { readonly cell: string; readonly value: string }[];
}

function entriesOf({ cells }: CellsRequest): Entry[] {
  const entries = new Map<string, Entry>();
  for (const { cell, value } of cells) {
    const place = cellAt(cell.trim());
    if (
      !/^\$?[A-Z]{1,3}\$?[1-9]\d*$/i.test(cell.trim()) || place.row > MAX_ROWS || place.column > MAX_COLUMNS
    ) {
      throw new Failure("input", `"${cell}" is not one cell, such as B2. A sheet's name goes in sheet.`);
    }
    const [address, typed] = [addressOf(place), value.replaceAll("\r\n", "\n")];
    if ((entries.get(address)?.typed ?? typed) !== typed) {
      throw new Failure("input", `${address} is given two values.`);
    }
    entries.set(address, { ...place, typed });
  }
  return [...entries.values()];
}

const kindOf = (pattern: string): string =>
  isDateFormat(pattern)
    ? (/[dy]/i.test(pattern) ? "date" : "time")
    : isPercentFormat(pattern)
    ? "percent"
    : "number";
const currencyOf = (pattern: string): string | undefined => /\p{Sc}/u.exec(pattern.replaceAll("[$", ""))?.[0];

/** The cells of one sheet. */
class SheetEdit {
  readonly changed: SheetPlace[] = [];
  readonly diff: string[] = [];
  hasNewFormula = false;
  hasLostFormula = false;
  readonly #names: Names;
  readonly #formulas: ReadonlyMap<string, Formula>;
  readonly #arrays: readonly Area[];
  readonly #merged: readonly Area[];
  /** By column, the style that the last new cell was given. */
  readonly #continued = new Map<number, { row: number; style: number }>();

  constructor(
    private readonly workbook: Workbook,
    private readonly sheet: number,
    private readonly source: SheetSource,
    private readonly redactor: Redactor,
  ) {
    const formulas = workbook.formulas.filter((formula) => formula.sheet === sheet);
    this.#names = workbook.names;
    this.#formulas = new Map(formulas.map((formula) => [addressOf(formula), formula]));
    this.#arrays = formulas.map(({ results }) => results).filter((it) =>
      it.top < it.bottom || it.left < it.right
    );
    this.#merged = (source.frame.child("mergeCells")?.children ?? []).map(({ attributes }) =>
      areaOf(attributes.ref)
    );
  }

  /** A table grows when the empty row below it is typed into. Returns the cells that it fills by itself. */
  growTables(entries: readonly Entry[]): CheckedEntry[] {
    const filled = new Set(entries.filter(({ typed }) => typed !== "").map(addressOf));
    const given = new Set(entries.map(addressOf));
    const added: CheckedEntry[] = [];
    for (
      const table of this.workbook.tables.filter(({ sheet, hasTotals }) => sheet === this.sheet && !hasTotals)
    ) {
      for (;;) {
        const below = [...placesIn({ ...table, top: table.bottom + 1, bottom: table.bottom + 1 })];
        if (
          !below.some((it) => filled.has(addressOf(it))) ||
          below.some((it) => this.source.cell(it)?.children.length)
        ) break;
        table.bottom++;
        for (const place of below) {
          this.changed.push({ ...place, sheet: this.sheet });
          const formula = table.formulaOf(place.column);
          if (!formula || given.has(addressOf(place))) continue;
          const typed = `=${
            copiedFormula(formula, { ...place, row: table.top + Number(table.hasHeader) }, place)
          }`;
          added.push({ ...place, typed, real: typed });
        }
      }
    }
    return added;
  }

  set(entry: CheckedEntry): void {
    const { real, typed, old } = entry;
    const address = addressOf(entry);
    const formula = this.#formulas.get(address);
    const style = this.#styleFor(entry);
    const table = this.workbook.tables.find((table) =>
      table.sheet === this.sheet && table.hasHeader && contains({ ...table, bottom: table.top }, entry)
    );
    const isText = !!table || this.workbook.styles.patternOf(style) === "@";
    const isFormula = !isText && /^=./s.test(real);
    const { xml, shown } = isFormula ? this.#formula(entry, style) : this.#value(entry, style, isText);
    const before = formula
      ? `=${formula.text}`
      : old?.type === "text"
      ? JSON.stringify(old.text)
      : old?.text ?? "";
    const after = typed === real ? shown : JSON.stringify(typed.replace(/^'/, ""));
    if (before === after) return;
    this.#requireWritable(entry, style);
    table?.rename(
      entry.column,
      real.replace(/^'/, ""),
      [
        ...this.workbook.formulas.map(({ text }) => text),
        ...this.#names.defined.values().flatMap((texts) => texts),
      ].map((text) => text.toLowerCase()),
    );
    this.source.set(entry, xml);
    this.changed.push({ row: entry.row, column: entry.column, sheet: this.sheet });
    this.hasNewFormula ||= isFormula;
    this.hasLostFormula ||= !!formula && !isFormula;
    if (before) this.diff.push(`-${address}: ${this.redactor.redact(before).replaceAll("\n", " ")}`);
    if (after) this.diff.push(`+${address}: ${this.redactor.redactForReview(after).replaceAll("\n", " ")}`);
  }

  #formula(entry: CheckedEntry, style: number): { xml: string; shown: string } {
    const [{ prefix }, address] = [this.source, addressOf(entry)];
    requireStorable(entry.real);
    const { text, isArray } = storedFormula(entry.real, { ...entry, sheet: this.sheet }, this.#names);
    const formula = element(`${prefix}f`, isArray ? { t: "array", ref: address } : {}, escaped(text));
    return { xml: element(`${prefix}c`, { r: address, s: style || undefined }, formula), shown: `=${text}` };
  }

  #value(entry: CheckedEntry, own: number, isText: boolean): { xml: string; shown: string } {
    const { styles, from1904 } = this.workbook;
    const [{ real }, address, current] = [entry, addressOf(entry), styles.patternOf(own)];
    const { value, pattern }: TypedValue = real.startsWith("'") || isText
      ? { value: real.replace(/^'/, "") }
      : /^00+$/.test(current) && /^\d{1,15}$/.test(real)
      ? { value: Number(real) }
      : typedValue(real, { from1904 });
    const wantsNumber = !isText && (current !== "General" || entry.old?.type === "number");
    if (wantsNumber && typeof value === "string" && /^[-\d][\d ]*[.,/][\d .,/]*\d ?[%\p{Sc}]?$/u.test(real)) {
      throw new Failure(
        "input",
        `"${real}" for ${address} could be read in several ways. Write a number like 1234.5 and a date like 2026-03-04, or start with ' for text.`,
      );
    }
    const fits = pattern === undefined || current !== "General" && kindOf(current) === kindOf(pattern) &&
        (currencyOf(pattern) ?? currencyOf(current)) === currencyOf(current);
    const style = fits ? own : styles.withPattern(own, pattern);
    const shown = typeof value === "number"
      ? numberReader(styles.patternOf(style), from1904)(value).text
      : typeof value === "boolean"
      ? String(value).toUpperCase()
      : value && JSON.stringify(value);
    return { xml: cellXml(this.source.prefix, { address, style }, value), shown };
  }

  /** A new cell under two that look alike continues their list, as it does in Excel. */
  #styleFor(place: Place): number {
    const { row, column } = place;
    const own = this.source.styleAt(place);
    if (this.source.cell(place)) return own;
    const last = this.#continued.get(column);
    const [above, twoAbove] = [1, 2].map((up) => this.source.cell({ row: row - up, column })?.attributes.s);
    const style = last?.row === row - 1
      ? last.style
      : above !== undefined && above === twoAbove
      ? Number(above)
      : own;
    this.#continued.set(column, { row, style });
    return style;
  }

  #requireWritable(place: Place, style: number): void {
    const refuse = (reason: string) =>
      new Failure("input", `${addressOf(place)} cannot be changed: ${reason}.`);
    const isProtected = /^(1|true)$/.test(this.source.frame.child("sheetProtection")?.attributes.sheet ?? "");
    if (isProtected && this.workbook.styles.isLocked(style)) {
      throw refuse("it is locked, and the sheet is protected");
    }
    const array = this.#arrays.find((area) => contains(area, place));
    if (array) throw refuse(`it is part of the array formula in ${referenceOf(array)}`);
    const merged = this.#merged.find((area) => contains(area, place));
    if (merged && (merged.top !== place.row || merged.left !== place.column)) {
      throw refuse(`${referenceOf(merged)} is merged, and shows only its first cell`);
    }
  }
}

/** A list that ends a sentence. */
export function firstFew(names: readonly string[]): string {
  return names.slice(0, MAX_LISTED).join(", ") + (names.length > MAX_LISTED ? ", …" : ".");
}

/** `entries` are by the position of their sheet, which the workbook has loaded. */
export async function setCells(
  workbook: Workbook,
  entries: ReadonlyMap<number, readonly Entry[]>,
  { file, context }: { file: RegularFile; context: JobContext },
): Promise<Edited> {
  const { redactor } = context;
  using open = new DisposableStack();
  const stored = await sheetsOf(file, open, context);
  const nameOf = (sheet: number) => JSON.stringify(redactor.redact(workbook.sheets[sheet]?.name ?? ""));
  const edits: SheetEdit[] = [];
  let patch = "";
  for (const [sheet, own] of entries) {
    const edit = new SheetEdit(workbook, sheet, workbook.source(sheet), redactor);
    const checked = await checkedEntries(own, stored[sheet], redactor);
    const all = [...checked, ...edit.growTables(own)].sort((a, b) => a.row - b.row || a.column - b.column);
    for (const entry of all) {
      context.checkpoint();
      edit.set(entry);
    }
    edits.push(edit);
    const isNew = sheet >= stored.length;
    const header = `@@ ${isNew ? "new sheet" : "sheet"} ${nameOf(sheet)} @@`;
    if (edit.diff.length > 0 || isNew) patch += `${[header, ...edit.diff].join("\n")}\n`;
  }
  const stale = workbook.dropStaleResults(edits.flatMap(({ changed }) => changed));
  if (edits.some((edit) => edit.hasLostFormula)) await workbook.dropCalculationChain();
  const uncalculated = edits.some((edit) => edit.hasNewFormula) || stale.length > 0;
  if (uncalculated) await workbook.calculateOnOpening();

  const listed = stale.slice(0, MAX_LISTED + 1).map((it) =>
    (entries.size === 1 && entries.has(it.sheet) ? "" : `${nameOf(it.sheet)}!`) + addressOf(it)
  );
  const cellsIn = ({ diff }: SheetEdit) => new Set(diff.map((line) => line.slice(1, line.indexOf(":")))).size;
  return {
    bytes: await workbook.save(),
    patch,
    count: edits.reduce((sum, edit) => sum + cellsIn(edit), 0),
    notes: [
      stale.length > 0 && `This outdates ${counted(stale.length, "formula")}: ${firstFew(listed)}`,
      uncalculated &&
      "New and outdated formulas have no result until the file is opened in a spreadsheet program.",
    ].filter((note) => note !== false),
  };
}

export async function editCells(
  file: RegularFile,
  request: CellsRequest,
  context: JobContext,
): Promise<Edited> {
  const entries = entriesOf(request);
  const workbook = await Workbook.open(await PackageEdit.open(file, context), context);
  const found = workbook.find(request.sheet);
  const sheet = found >= 0 ? found : await workbook.addSheet(request.sheet ?? "");
  await workbook.load([sheet]);
  return setCells(workbook, new Map([[sheet, entries]]), { file, context });
}
