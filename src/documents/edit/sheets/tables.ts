/** The ranges that Excel calls tables. Each has a part that repeats its size and its headings. */
import { Failure } from "../../../base/failure.ts";
import { unescaped } from "../../sheets/xlsx_strings.ts";
import type { PackageEdit } from "../package_edit.ts";
import { patched, type SourceElement } from "../xml_source.ts";
import { areaOf, referenceOf } from "./area.ts";
import { escapedString } from "./typed_value.ts";

export class Table {
  readonly name: string;
  readonly top: number;
  readonly left: number;
  readonly right: number;
  bottom: number;
  readonly columns: string[];
  readonly hasHeader: boolean;
  readonly hasTotals: boolean;
  readonly #columns: readonly SourceElement[];

  constructor(readonly sheet: number, private readonly part: string, private readonly root: SourceElement) {
    const { displayName = "", ref, headerRowCount, totalsRowCount = "0" } = root.attributes;
    const area = areaOf(ref);
    [this.top, this.left, this.bottom, this.right] = [area.top, area.left, area.bottom, area.right];
    [this.name, this.hasHeader, this.hasTotals] = [
      displayName,
      headerRowCount !== "0",
      totalsRowCount !== "0",
    ];
    this.#columns = root.child("tableColumns")?.children ?? [];
    this.columns = this.#columns.map(({ attributes }) => unescaped(attributes.name ?? ""));
  }

  /** The formula that fills a whole column, if one does. */
  formulaOf(column: number): string | undefined {
    return this.#columns[column - this.left]?.child("calculatedColumnFormula")?.text;
  }

  /** `formulas` is all of the workbook's, in lower case. */
  rename(column: number, name: string, formulas: readonly string[]): void {
    const old = this.columns[column - this.left] ?? "";
    const others = this.columns.toSpliced(column - this.left, 1).map((other) => other.toLowerCase());
    if (name === "" || name.startsWith("=") || others.includes(name.toLowerCase())) {
      throw new Failure(
        "input",
        `Each heading of the table ${this.name} must be text, and differ from the others.`,
      );
    }
    const reference = `[${old.toLowerCase().replace(/[[\]#']/g, "'$&")}]`;
    if (name.toLowerCase() !== old.toLowerCase() && formulas.some((formula) => formula.includes(reference))) {
      throw new Failure(
        "input",
        `Formulas refer to that column of ${this.name} by its heading, so it must be renamed in Excel.`,
      );
    }
    this.columns[column - this.left] = name;
  }

  save(office: PackageEdit): void {
    const { root } = this;
    const patches = this.#columns.flatMap((column, i) => {
      const name = this.columns[i] ?? "";
      if (name === unescaped(column.attributes.name ?? "")) return [];
      return [column.changed({ name: escapedString(name).replaceAll("\n", "_x000a_") })];
    });
    if (this.bottom !== areaOf(root.attributes.ref).bottom) {
      for (const { start, contentStart: end } of [root, root.child("autoFilter")].flatMap((it) => it ?? [])) {
        const text = root.source.slice(start, end).replace(/(\sref=["'])[^"']*/, `$1${referenceOf(this)}`);
        patches.push({ start, end, text });
      }
    }
    if (patches.length > 0) office.set(this.part, patched(root.source, patches));
  }
}
