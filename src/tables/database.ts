/**
 * An SQLite in WebAssembly, made for one query. Unlike `node:sqlite` it can be interrupted, and it has no
 * way to reach a file.
 */
import sqlite3Init, {
  type Database as Connection,
  type PreparedStatement,
  type Sqlite3Static,
} from "@sqlite.org/sqlite-wasm";
import wasm from "@sqlite.org/sqlite-wasm/sqlite3.wasm" with { type: "bytes" };
import { Failure } from "../base/failure.ts";
import { TimeLimit } from "../base/time_limit.ts";
import { byteSize } from "../base/wording.ts";
import type { JobContext } from "../workers/job.ts";
import type { Column, Value } from "./column.ts";

const MAX_MEMORY_BYTES = 1024 * 1024 * 1024;
const MAX_VALUE_BYTES = 4 * 1024 * 1024;
const STEPS_BETWEEN_CHECKS = 20_000;
/** One statement inserts this many values, or one row. */
const BATCH_VALUES = 256;

export const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** SQLite's own words about a query. */
export class SqlError extends Failure {
  constructor(readonly reason: string) {
    super("input", `SQL: ${reason}.`);
  }
}

class Engine {
  readonly module = new WebAssembly.Module(wasm);
}

type Init = (options: {
  instantiateWasm(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void): void;
}) => Promise<Sqlite3Static>;

/** The functions as WebAssembly exports them. Their wrappers cost more than the work, for each value. */
interface Exports {
  sqlite3_bind_double(statement: number, index: number, value: number): number;
  sqlite3_bind_null(statement: number, index: number): number;
  sqlite3_bind_text(
    statement: number,
    index: number,
    text: number,
    bytes: number,
    destructor: number,
  ): number;
}

export class Database {
  readonly #connection: Connection;

  private constructor(private readonly sqlite: Sqlite3Static, private readonly context: JobContext) {
    this.#connection = new sqlite.oo1.DB(":memory:");
    this.#connection.exec(`PRAGMA hard_heap_limit = ${MAX_MEMORY_BYTES}; PRAGMA journal_mode = OFF; BEGIN`);
    sqlite.capi.sqlite3_limit(this.#connection, sqlite.capi.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);
    sqlite.capi.sqlite3_limit(this.#connection, sqlite.capi.SQLITE_LIMIT_ATTACHED, 0);
  }

  /** WebAssembly never gives memory back, so each query gets an instance that goes with it. */
  static async open(context: JobContext): Promise<Database> {
    const { module } = context.singleton(Engine);
    const sqlite = await (sqlite3Init as Init)({
      instantiateWasm: (imports, done) => done(new WebAssembly.Instance(module, imports)),
    });
    sqlite.config.warn = sqlite.config.error = () => {};
    return new Database(sqlite, context);
  }

  /** SQLite knows the case of only A to Z, so `LIKE 'über'` would miss "Über". Its own LIKE is kept where it suffices. */
  foldAllLetters(sql: string): void {
    const define = (name: string, arity: number, work: (...texts: string[]) => string | number) =>
      this.#connection.createFunction(
        name,
        (_, ...values) => values.includes(null) ? null : work(...values.map(String)),
        { arity, deterministic: true },
      );
    define("lower", 1, (text) => text.toLowerCase());
    define("upper", 1, (text) => text.toUpperCase());
    if (!/[^\0-\x7f]/.test(sql)) return;
    const like = (pattern: string, text: string, escape = "") =>
      Number(
        this.sqlite.capi.sqlite3_strlike(
          pattern.toLowerCase(),
          text.toLowerCase(),
          escape.toLowerCase().codePointAt(0) ?? 0,
        ) === 0,
      );
    for (const arity of [2, 3]) define("like", arity, like);
  }

  /** Replaces any table of that name with an empty one. */
  create(name: string, columns: readonly Column[]): void {
    const definitions = columns.map(({ name, reading }) => `${quoted(name)} ${reading.type}`);
    this.#guarded(() =>
      this.#connection.exec(
        `DROP TABLE IF EXISTS ${quoted(name)}; CREATE TABLE ${quoted(name)} (${definitions.join()})`,
      )
    );
  }

  /** Fills these columns with the values that `read` hands over, row by row. */
  async fill<T>(
    name: string,
    columns: readonly Column[],
    read: (add: (value: Value) => void) => Promise<T>,
  ): Promise<T> {
    const { wasm: memory, capi } = this.sqlite;
    const raw = memory.exports as Exports;
    const [encoder, scratch] = [new TextEncoder(), memory.alloc(MAX_VALUE_BYTES)];
    const statementFor = (rows: number) => {
      const values = new Array(rows).fill(`(${columns.map(() => "?").join()})`);
      return this.#connection.prepare(
        `INSERT INTO ${quoted(name)} (${
          columns.map(({ name }) => quoted(name)).join()
        }) VALUES ${values.join()}`,
      );
    };
    const waiting: Value[] = [];
    const flush = (statement: PreparedStatement) => {
      const pointer = Number(statement.pointer);
      let heap = memory.heap8u();
      for (let i = 0; i < waiting.length; i++) {
        const value = waiting[i] ?? null;
        if (value === null) raw.sqlite3_bind_null(pointer, i + 1);
        else if (typeof value === "number") raw.sqlite3_bind_double(pointer, i + 1, value);
        else {
          // A view of the memory is empty once that has grown.
          if (heap.length === 0) heap = memory.heap8u();
          const { written, read } = encoder.encodeInto(
            value,
            heap.subarray(scratch, scratch + MAX_VALUE_BYTES),
          );
          if (
            read < value.length ||
            raw.sqlite3_bind_text(pointer, i + 1, scratch, written, capi.SQLITE_TRANSIENT) !== 0
          ) throw tooLarge();
        }
      }
      waiting.length = 0;
      this.#guarded(() => statement.stepReset());
    };
    const rows = Math.ceil(BATCH_VALUES / columns.length);
    const batch = statementFor(rows);
    const result = await read((value) => {
      if (waiting.push(value) === rows * columns.length) flush(batch);
    });
    if (waiting.length > 0) flush(statementFor(waiting.length / columns.length));
    memory.dealloc(scratch);
    return result;
  }

  /** Compiles a query, refusing all but reading. Returns the columns that it reads, by table, in lower case. */
  #prepare(sql: string): { statement: PreparedStatement; reads: Map<string, Set<string>> } {
    const { capi } = this.sqlite;
    const reads = new Map<string, Set<string>>();
    const allowed: number[] = [
      capi.SQLITE_SELECT,
      capi.SQLITE_READ,
      capi.SQLITE_FUNCTION,
      capi.SQLITE_RECURSIVE,
    ];
    capi.sqlite3_set_authorizer(this.#connection, (_, action, first, second) => {
      if (action === capi.SQLITE_READ) {
        reads.getOrInsert(String(first).toLowerCase(), new Set()).add(String(second).toLowerCase());
      }
      const describes = action === capi.SQLITE_PRAGMA && String(first).toLowerCase() === "table_info";
      return allowed.includes(action) || describes ? capi.SQLITE_OK : capi.SQLITE_DENY;
    }, 0);
    try {
      const statement = this.#guarded(() => this.#connection.prepare(sql));
      const rest = statement.pointer ? sql.slice(capi.sqlite3_sql(statement).length) : "";
      if (
        !statement.pointer || statement.columnCount === 0 ||
        rest.replace(/--.*|\/\*[^]*?\*\/|[\s;]/g, "") !== ""
      ) throw notAQuery();
      return { statement, reads };
    } finally {
      capi.sqlite3_set_authorizer(this.#connection, 0 as never, 0);
    }
  }

  /** Checks a query without running it. */
  columnsRead(sql: string): Map<string, Set<string>> {
    const { statement, reads } = this.#prepare(sql);
    statement.finalize();
    return reads;
  }

  /** Hands over the names of the result's columns and then its rows, until `take` returns false. */
  query(sql: string, timeoutMs: number, take: (row: readonly unknown[]) => boolean): void {
    const { statement } = this.#prepare(sql);
    let stopped: unknown;
    this.sqlite.capi.sqlite3_progress_handler(this.#connection, STEPS_BETWEEN_CHECKS, () => {
      try {
        this.context.checkpoint();
        return 0;
      } catch (error) {
        stopped = error;
        return 1;
      }
    }, 0);
    take(statement.getColumnNames());
    const run = () => {
      while (this.#guarded(() => statement.step()) && take(statement.get([])));
    };
    const advice = "Look for a join without a condition, or a recursion without an end.";
    const tooLate = () =>
      new Failure("limit", `The query was stopped after ${timeoutMs / 1000} s. ${advice}`);
    try {
      // The handler is not called inside one long step, such as a search in a huge string.
      this.context.singleton(TimeLimit).run(timeoutMs, run, tooLate);
    } catch (error) {
      throw stopped ?? error;
    }
  }

  #guarded<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      if (error instanceof this.sqlite.WasmAllocError) throw tooLarge();
      if (!(error instanceof this.sqlite.SQLite3Error)) throw error;
      const { capi } = this.sqlite;
      if (error.resultCode === capi.SQLITE_AUTH) throw notAQuery();
      if (error.resultCode === capi.SQLITE_NOMEM || error.resultCode === capi.SQLITE_TOOBIG) throw tooLarge();
      throw new SqlError(error.message.replace(/^SQLITE_\w+: (sqlite3 result code \d+: )?/, ""));
    }
  }
}

const notAQuery = (): Failure =>
  new Failure("refused", "fs_query runs one SELECT statement, and changes nothing.");
const tooLarge = (): Failure =>
  new Failure(
    "limit",
    `The query needs more than ${byteSize(MAX_MEMORY_BYTES)} of memory, or a value of more than ${
      byteSize(MAX_VALUE_BYTES)
    }.`,
  );
