/** Answers one SQL query over CSV files and spreadsheets. Only the columns that it reads are loaded. */
import { asFailure, Failure } from "../base/failure.ts";
import { counted, grouped } from "../base/wording.ts";
import { damaged, markdownTable, TextBudget } from "../documents/document.ts";
import { plainNumber } from "../documents/sheets/number_formats.ts";
import { RegularFile } from "../files/read/regular_file.ts";
import { literal } from "../policy/fnmatch.ts";
import type { CheckedPath } from "../policy/paths.ts";
import type { JobContext } from "../workers/job.ts";
import type { Column } from "./column.ts";
import { Database, quoted, SqlError } from "./database.ts";
import type { DecimalMark } from "./notations.ts";
import { sourcesOf } from "./sources.ts";
import { Table } from "./table.ts";

const MAX_ROWS = 1000;
const MAX_RESULT_CHARACTERS = 1_000_000;
const MAX_LISTED_COLUMNS = 60;

export interface Query {
  readonly paths: readonly CheckedPath[];
  readonly sql: string;
  readonly encoding?: string;
  readonly decimal?: DecimalMark;
  readonly timeoutMs: number;
}

/** "Sales 2026" is the table `sales_2026`. */
const identifier = (name: string): string =>
  name.normalize().toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "_").replace(/^_|_$/g, "").replace(
    /^sqlite_|^$/,
    "table_",
  );
const inSql = (name: string): string => /^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) ? name : quoted(name);

async function reading<T>(label: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const { kind, message } = error instanceof Failure ? error : damaged(asFailure(error).message);
    throw new Failure(kind, /^(its?|row) /.test(message) ? `cannot read ${label}: ${message}` : message);
  }
}

/** The tables, by the names under which they exist in the database. */
class Catalogue {
  readonly named = new Map<string, Table>();

  constructor(private readonly tables: readonly Table[], private readonly database: Database) {
    for (const [i, table] of tables.entries()) {
      const unique = table.source.names.map(identifier).find((name) => this.#called(name).length === 1);
      this.#add(unique ?? `${identifier(table.source.names[0] ?? "")}_${i + 1}`, table);
    }
  }

  #called(name: string): Table[] {
    const first = this.tables.filter(({ source }) => identifier(source.names[0] ?? "") === identifier(name));
    return first.length > 0
      ? first
      : this.tables.filter(({ source }) => source.names.map(identifier).includes(identifier(name)));
  }

  #add(name: string, table: Table): void {
    this.named.set(name, table);
    this.database.create(name, table.columns);
  }

  /** A table also answers to the other names of its file or sheet, once a query uses one. */
  columnsRead(sql: string): Map<string, Set<string>> {
    const usual = [...this.named];
    for (;;) {
      try {
        return this.database.columnsRead(sql);
      } catch (error) {
        if (!(error instanceof SqlError)) throw error;
        const missing = /^no such table: (.*)/s.exec(error.reason)?.[1] ?? "";
        const [table, other] = missing && !this.named.has(missing) ? this.#called(missing) : [];
        if (!table || other) {
          throw new Failure("input", `${error.message} The tables are:\n${usual.map(described).join("\n")}`);
        }
        this.#add(missing, table);
      }
    }
  }
}

function described([name, { columns }]: [string, Table]): string {
  const names = columns.slice(0, MAX_LISTED_COLUMNS).map(({ name }) => inSql(name));
  return `${inSql(name)} (${names.join(", ")}${columns.length > names.length ? ", …" : ""})`;
}

/** SQLite would count text as 0, or as the number that it starts with. */
function isSummed({ name }: Column, sql: string): boolean {
  const call = new RegExp(
    String.raw`\b(sum|avg|total)\s*\(\s*(\w+\.)?["\x60[]?${literal(name)}["\x60\]]?\s*\)`,
    "i",
  );
  return call.test(sql);
}

function isCalculatedWith({ name }: Column, sql: string): boolean {
  const column = String.raw`(\w+\.)?["\x60[]?(?<!\w)${literal(name)}(?!\w)["\x60\]]?`;
  return new RegExp(String.raw`([-+*/]|\b(round|abs|cast)\s*\()\s*${column}|${column}\s*[-+*/]`, "i").test(
    sql,
  );
}

function written(value: unknown): string {
  if (value instanceof Uint8Array) return `[${counted(value.length, "byte")}]`;
  return typeof value === "number" ? plainNumber(value) : String(value ?? "");
}

export async function query(request: Query, context: JobContext): Promise<{ text: string; notes: string[] }> {
  const sql = request.sql.normalize();
  using open = new DisposableStack();
  const tables: Table[] = [];
  for (const path of new Set(request.paths)) {
    const file = open.use(new RegularFile(path));
    await reading(path, async () => {
      const count = tables.length;
      for (const source of await sourcesOf(file, { encoding: request.encoding, open }, context)) {
        const table = await Table.of(source, request.decimal);
        if (table) tables.push(table);
      }
      if (tables.length === count) throw new Failure("input", "it is empty.");
    });
  }
  const database = await Database.open(context);
  database.foldAllLetters(sql);
  const catalogue = new Catalogue(tables, database);
  const reads = catalogue.columnsRead(sql);
  // SQLite does not report the columns that such a join compares.
  const joinsByName = /\b(using|natural)\b/i.test(sql);
  const isFiltered = /\b(where|join)\b/i.test(sql);
  const notes = new Set<string>();
  for (const [name, table] of catalogue.named) {
    const wanted = reads.get(name.toLowerCase());
    if (!wanted && !(joinsByName && sql.toLowerCase().includes(name.toLowerCase()))) continue;
    const { label } = table.source;
    const used = table.columns.filter(({ name }) => joinsByName || wanted?.has(name.toLowerCase()));
    const columns = used.length > 0 ? used : table.columns.slice(0, 1);
    const load = () => {
      database.create(name, columns);
      return reading(label, () => database.fill(name, columns, (add) => table.read(columns, add)));
    };
    if (!await load()) await load();
    for (const note of table.notes) notes.add(`${label}: ${note}`);
    for (const column of used) {
      const summed = isSummed(column, sql);
      const [problem, warning] = [
        column.problem(summed && !isFiltered),
        column.warning(summed || isCalculatedWith(column, sql)),
      ];
      const isRead = wanted?.has(column.name.toLowerCase());
      if (problem && isRead) {
        throw new Failure("input", `In ${label}, the column ${quoted(column.name)} ${problem}`);
      }
      if (warning && isRead) notes.add(`${label}: the column ${quoted(column.name)} ${warning}`);
    }
  }

  const rows: string[][] = [];
  let size = 0;
  database.query(sql, request.timeoutMs, (row) => {
    if (rows.length > MAX_ROWS || size > MAX_RESULT_CHARACTERS) {
      notes.add(
        `Only the first ${grouped(rows.length - 1)} rows are shown. Use LIMIT and OFFSET for the others.`,
      );
      return false;
    }
    const texts = row.map((value) => written(value).slice(0, MAX_RESULT_CHARACTERS));
    size += texts.reduce((sum, { length }) => sum + length, 0);
    return rows.push(texts) > 0;
  });
  if (rows.length === 1) notes.add("No rows.");
  return { text: markdownTable(rows, new TextBudget()), notes: [...notes] };
}
