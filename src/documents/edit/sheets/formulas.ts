/** Formulas: from what is typed to what a file stores, and which cells one reads. */
import {
  parse,
  parseA1Ref,
  parseStructRef,
  stringifyStructRef,
  type Token,
  tokenize,
  translateFormulaToA1,
  translateFormulaToR1C1,
} from "@borgar/fx/xlsx";
import { Failure, orUndefined } from "../../../base/failure.ts";
import { addressOf, type Area, MAX_COLUMNS, MAX_ROWS, type Place } from "./area.ts";
import { RETURNS_ARRAY, storedName } from "./function_names.ts";
import type { Table } from "./tables.ts";

const MAX_FORMULA_CHARACTERS = 8192;
/** What these read is known only when they are calculated. */
const UNPREDICTABLE = /^(INDIRECT|OFFSET|CELL|SHEETS?|ANCHORARRAY)$/;
/** These stretch a short range to the size of the first one. */
const STRETCHING = /^(SUMIF|AVERAGEIF|LOOKUP)$/;

/** What a formula can name. Sheets are counted from 0, and names are in lower case. */
export interface Names {
  readonly sheets: readonly string[];
  readonly tables: readonly Table[];
  /** A name may be defined once for each sheet. */
  readonly defined: ReadonlyMap<string, readonly string[]>;
}

export type SheetPlace = Place & { readonly sheet: number };
export type SheetArea = Area & { readonly sheet: number };

const isRange = ({ type }: Token): boolean => /^range(_beam|_ternary)?$/.test(type);
const functionName = ({ type, value }: Token): string =>
  type === "func" ? value.replace(/_xl\w+?\./gi, "").toUpperCase() : "";
const tableAt = ({ tables }: Names, { sheet, row, column }: SheetPlace): Table | undefined =>
  tables.find((it) =>
    it.sheet === sheet && row >= it.top && row <= it.bottom && column >= it.left && column <= it.right
  );

/** The sheets that "", "Jan" or "Jan:Mar" means. */
function sheetsNamed(name: string, own: number, { sheets }: Names): number[] {
  if (name === "") return [own];
  const ends = name.toLowerCase().split(":").map((name) => sheets.indexOf(name));
  return ends.includes(-1) ? [] : [...sheets.keys()].slice(Math.min(...ends), Math.max(...ends) + 1);
}

/** `typed` starts with "=". A mistake is refused here, because Excel would call the whole file damaged. */
export function storedFormula(
  typed: string,
  at: SheetPlace,
  names: Names,
): { text: string; isArray: boolean } {
  const refuse = (reason: string) => new Failure("input", `The formula for ${addressOf(at)} ${reason}.`);
  if (typed.length > MAX_FORMULA_CHARACTERS) {
    throw refuse(`is longer than ${MAX_FORMULA_CHARACTERS} characters`);
  }
  const tokens = tokenize(typed).slice(1);
  if (
    tokens.some(({ type, unterminated }) => type === "unknown" || unterminated) ||
    !orUndefined(() => parse(tokens))
  ) {
    throw refuse("is not valid. Use English names, with commas between arguments; for text, start with '");
  }
  const declares = tokens.some((token) => /^(LET|LAMBDA)$/.test(functionName(token)));
  const stored = tokens.map((token) => {
    const { type, value } = token;
    if (type === "func") return storedName(functionName(token));
    if (type === "operator" && /^[#@]$/.test(value)) {
      throw refuse(`has the operator ${value}. Name the cells instead`);
    }
    if (type === "range_named" && declares && !names.defined.has(value.toLowerCase())) {
      return `_xlpm.${value.replace(/^_xlpm\./i, "")}`;
    }
    const structured = type === "structured" ? parseStructRef(value) : undefined;
    if (structured) {
      const table = structured.table
        ? names.tables.find(({ name }) => sameName(name, structured.table))
        : tableAt(names, at);
      const known = structured.columns?.every((column) =>
        table?.columns.some((name) => sameName(name, column))
      );
      if (!table || known === false) throw refuse(`names ${value}, which is in no table here`);
      return stringifyStructRef({ ...structured, table: table.name }, { thisRow: true });
    }
    const { sheetName = "", workbookName } = isRange(token) && parseA1Ref(value) || {};
    if (workbookName) throw refuse("refers to another workbook, which cannot be linked from here");
    if (sheetsNamed(sheetName, at.sheet, names).length === 0) {
      throw refuse(`names the sheet "${sheetName}", which does not exist`);
    }
    return value;
  });
  return { text: stored.join(""), isArray: worksOnArrays(tokens) };
}

const sameName = (a: string, b = ""): boolean => a.toLowerCase() === b.toLowerCase();

/** Unless it is marked as an array formula, `SUM(A1:A9*B1:B9)` multiplies only the cells in its own row. */
function worksOnArrays(all: readonly Token[]): boolean {
  const tokens = all.filter(({ type }) => type !== "whitespace" && type !== "newline");
  const calculates = (token: Token | undefined) =>
    token?.type === "operator" && /^[-+*/^&<>=]+$/.test(token.value);
  return tokens.some((token, i) => {
    const isMany = isRange(token)
      ? token.value.includes(":")
      : token.type === "structured" && !/@|#This Row/i.test(token.value);
    const isArgument = tokens[i - 1]?.value === "(" &&
      /^(LEN|ABS|TRIM|MONTH|YEAR|ROUND|IF|IS\w+)$/.test(tokens[i - 2]?.value.toUpperCase() ?? "");
    return RETURNS_ARRAY.has(functionName(token)) ||
      isMany && (isArgument || calculates(tokens[i - 1]) || calculates(tokens[i + 1]));
  });
}

/** The formula as it is when it is copied from one cell to another. */
export function copiedFormula(text: string, from: Place, to: Place): string {
  return translateFormulaToA1(translateFormulaToR1C1(`=${text}`, addressOf(from)), addressOf(to)).slice(1);
}

/** The cells that a formula reads, or undefined if it might read any. */
export function areasRead(
  text: string,
  at: SheetPlace,
  names: Names,
  through: readonly string[] = [],
): SheetArea[] | undefined {
  const tokens = tokenize(`=${text}`);
  const areas: SheetArea[] = [];
  for (const token of tokens) {
    const { type, value } = token;
    if (
      UNPREDICTABLE.test(functionName(token)) || type === "unknown" || type === "operator" && value === ":"
    ) return undefined;
    const reference = isRange(token) || type === "range_named"
      ? parseA1Ref(value, { allowTernary: true })
      : undefined;
    if (reference && "range" in reference) {
      const { top, left, bottom, right, $top, $left } = reference.range;
      // A name without "$" means other cells wherever it is used.
      if (through.length > 0 && (top !== null && !$top || left !== null && !$left)) return undefined;
      if (reference.workbookName && reference.workbookName !== "0") continue;
      const area = {
        top: (top ?? 0) + 1,
        left: (left ?? 0) + 1,
        bottom: (bottom ?? MAX_ROWS - 1) + 1,
        right: (right ?? MAX_COLUMNS - 1) + 1,
      };
      areas.push(
        ...sheetsNamed(reference.sheetName ?? "", at.sheet, names).map((sheet) => ({ ...area, sheet })),
      );
      continue;
    }
    const name = (reference && "name" in reference ? reference.name : type === "func" ? value : "")
      .toLowerCase();
    for (const definition of through.includes(name) ? [] : names.defined.get(name) ?? []) {
      const inner = through.length < 8 ? areasRead(definition, at, names, [...through, name]) : undefined;
      if (inner === undefined) return undefined;
      areas.push(...inner);
    }
    const structured = type === "structured" ? parseStructRef(value) : undefined;
    const table = structured && !structured.table
      ? tableAt(names, at)
      : names.tables.find((table) => sameName(table.name, structured?.table ?? name));
    if (table) areas.push(partOf(table, structured, at));
  }
  if (!tokens.some((token) => STRETCHING.test(functionName(token)))) return areas;
  const [height, width] = [
    Math.max(...areas.map((it) => it.bottom - it.top)),
    Math.max(...areas.map((it) => it.right - it.left)),
  ];
  return areas.map((area) => ({ ...area, bottom: area.top + height, right: area.left + width }));
}

function partOf(table: Table, reference: ReturnType<typeof parseStructRef>, { row }: Place): SheetArea {
  const columns = (reference?.columns ?? []).map((column) =>
    table.columns.findIndex((name) => sameName(name, column))
  );
  const known = columns.length > 0 && !columns.includes(-1);
  return {
    ...table,
    ...known && { left: table.left + Math.min(...columns), right: table.left + Math.max(...columns) },
    ...reference?.sections?.includes("this row") && { top: row, bottom: row },
  };
}
