import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { attempting, Failure } from "../base/failure.ts";
import { withFileLock } from "../base/own_files.ts";
import type { Locations } from "../config/settings.ts";
import { MIGRATIONS } from "./migrations/mod.ts";

const BUSY_TIMEOUT_MS = 10_000;

/** The one SQLite database that all of a person's servers share. */
export class Store {
  readonly #database: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();

  constructor(readonly locations: Locations) {
    this.#database = attempting(`open ${locations.database}`, () => {
      Deno.mkdirSync(locations.history, { recursive: true, mode: 0o700 });
      // SQLite would create it readable by everyone; its side files copy this mode.
      Deno.openSync(locations.database, { create: true, write: true, mode: 0o600 }).close();
      return new DatabaseSync(locations.database);
    });
    try {
      attempting(`open ${locations.database}`, () => this.#prepare());
    } catch (error) {
      this.#database.close();
      throw error;
    }
  }

  /** Runs a statement and returns how many rows it changed. */
  run(sql: string, ...values: SQLInputValue[]): number {
    return Number(this.#statement(sql).run(...values).changes);
  }

  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.#statement(sql).get(...values) as Row | undefined;
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#statement(sql).all(...values) as Row[];
  }

  /** Runs `work` as the only writer among all servers. A nested call joins the outer transaction. */
  transaction<T>(work: () => T): T {
    if (this.#database.isTransaction) return work();
    this.run("BEGIN IMMEDIATE");
    try {
      const result = work();
      this.run("COMMIT");
      return result;
    } catch (error) {
      if (this.#database.isTransaction) this.run("ROLLBACK");
      throw error;
    }
  }

  /** A value that is made once for this store and then kept. */
  fact(name: string, create: () => string): string {
    const read = () => this.get<{ value: string }>("SELECT value FROM facts WHERE name = ?", name)?.value;
    return read() ?? this.transaction(() => {
      const value = read() ?? create();
      this.run("INSERT OR IGNORE INTO facts VALUES (?, ?)", name, value);
      return value;
    });
  }

  close(): void {
    this.#database.close();
  }

  #statement(sql: string): StatementSync {
    let statement = this.#statements.get(sql);
    if (statement === undefined) this.#statements.set(sql, statement = this.#database.prepare(sql));
    return statement;
  }

  #format(): number {
    const format = this.get<{ user_version: number }>("PRAGMA user_version")?.user_version ?? 0;
    if (format <= MIGRATIONS.length) return format;
    throw new Failure(
      "config",
      `${this.locations.database} was written by a newer personal-mcp (format ${format}; this one reads up to ` +
        `${MIGRATIONS.length}). It was left untouched. Upgrade personal-mcp to use it.`,
    );
  }

  #prepare(): void {
    this.#database.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; PRAGMA synchronous = NORMAL`);
    if (this.#format() === MIGRATIONS.length) return;
    // Switching to WAL ignores the busy timeout, so servers that start together take turns.
    withFileLock(this.locations.database, () => {
      this.#database.exec("PRAGMA journal_mode = WAL");
      this.transaction(() => {
        for (const migration of MIGRATIONS.slice(this.#format())) this.#database.exec(migration);
        this.#database.exec(`PRAGMA user_version = ${MIGRATIONS.length}`);
      });
    });
  }
}
