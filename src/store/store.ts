import { dirname } from "node:path";
import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { asFailure, Failure, orUndefined } from "../base/failure.ts";
import { withFileLock } from "../base/own_files.ts";
import type { Locations } from "../config/settings.ts";
import { carryOver, type Damage, describeDamage, isDamage, isOutOfSpace, setAside } from "./damage.ts";
import { MIGRATIONS } from "./migrations/mod.ts";

const BUSY_TIMEOUT_MS = 10_000;
/** How long reads may go on in a file that another server has set aside. Writes always look first. */
const RECHECK_MS = 100;

/** The store cannot be used for now, though the server can run. Each later use tries again. */
export class StoreUnavailable extends Failure {
  constructor(readonly problem: string, readonly fix: string) {
    super("system", `${problem} ${fix}`);
  }
}

const fileId = (path: string) => orUndefined(() => Deno.statSync(path).ino);

/** The one SQLite database that all of a person's servers share. It outlasts damage and a full disk. */
export class Store {
  /** Hears what the person should know, such as that a damaged store was set aside. */
  onWarning = (message: string): void => void this.warnings.push(message);
  /** Those from before `onWarning` was set. */
  readonly warnings: string[] = [];
  #database: DatabaseSync | undefined;
  #fileId: ReturnType<typeof fileId>;
  #checkedAt = 0;
  #closed = false;
  readonly #statements = new Map<string, StatementSync>();
  readonly #standing: (() => void)[] = [];
  #unwritten = new Set<() => void>();

  constructor(readonly locations: Locations) {
    const failure = this.ifAvailable(() => this.#use(() => undefined), (failure) => failure);
    if (failure) this.onWarning(failure.message);
  }

  /** Runs a statement and returns how many rows it changed. */
  run(sql: string, ...values: SQLInputValue[]): number {
    return this.#write((database) => Number(this.#statement(database, sql).run(...values).changes));
  }

  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.#use((database) => this.#statement(database, sql).get(...values) as Row | undefined);
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#use((database) => this.#statement(database, sql).all(...values) as Row[]);
  }

  /**
   * Runs `work` as the only writer among all servers. A nested call joins the outer transaction.
   * If it meets damage, it is run once more, on the new store.
   */
  transaction<T>(work: () => T): T {
    return this.#write((database) => database.isTransaction ? work() : this.#atomically(database, work));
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

  /** For rows that say that this server is there. They are written as soon as possible, and into each new store. */
  maintain(write: () => void): void {
    this.#standing.push(write);
    this.#unwritten.add(write);
    const failure = this.ifAvailable(() => this.#write(() => undefined), (failure) => failure);
    if (failure && !this.warnings.includes(failure.message)) this.onWarning(failure.message);
  }

  /** For work that must not stop a server from starting or ending. */
  ifAvailable<T, U>(work: () => T, otherwise: (failure: StoreUnavailable) => U): T | U {
    try {
      return work();
    } catch (error) {
      if (error instanceof StoreUnavailable) return otherwise(error);
      throw error;
    }
  }

  /** Reads the whole store, and sets it aside if any of it is damaged. */
  verify(): void {
    const [cause = "ok"] = Object.values(this.get<Record<string, string>>("PRAGMA integrity_check(1)") ?? {});
    if (cause !== "ok") this.#replace(cause.replace(/^\*\*\*.*\n/, ""));
  }

  close(): void {
    this.#closed = true;
    this.#disconnect();
  }

  #write<T>(work: (database: DatabaseSync) => T): T {
    if (this.#database?.isTransaction) return work(this.#database);
    this.#checkedAt = 0;
    return this.#use((database) => {
      for (const write of this.#unwritten) {
        this.#atomically(database, write);
        this.#unwritten.delete(write);
      }
      return work(database);
    });
  }

  #use<T>(work: (database: DatabaseSync) => T, mayReplace = true): T {
    if (this.#database?.isTransaction) return work(this.#database);
    try {
      return work(this.#current());
    } catch (error) {
      if (!mayReplace || !isDamage(error)) throw this.#explained(error);
      this.#replace(asFailure(error).message.replace(/\.$/, ""));
      return this.#use(work, false);
    }
  }

  #explained(error: unknown): unknown {
    if (!isOutOfSpace(error)) return error;
    return new StoreUnavailable(
      `${this.locations.database} cannot be written: its disk is full, or failing.`,
      "Free some space there. Until then files can be read, but nothing can be changed or recorded.",
    );
  }

  #atomically<T>(database: DatabaseSync, work: () => T): T {
    this.#statement(database, "BEGIN IMMEDIATE").run();
    try {
      const result = work();
      this.#statement(database, "COMMIT").run();
      return result;
    } catch (error) {
      if (database.isTransaction) database.exec("ROLLBACK");
      throw error;
    }
  }

  #statement(database: DatabaseSync, sql: string): StatementSync {
    let statement = this.#statements.get(sql);
    if (statement === undefined) this.#statements.set(sql, statement = database.prepare(sql));
    return statement;
  }

  /** The connection to the file that now has the store's name. */
  #current(): DatabaseSync {
    if (this.#closed) throw new Failure("internal", "The store is closed.");
    const { database: path } = this.locations;
    if (this.#database && Math.abs(Date.now() - this.#checkedAt) > RECHECK_MS) {
      this.#checkedAt = Date.now();
      if (fileId(path) !== this.#fileId && fileId(dirname(path)) !== undefined) this.#disconnect();
    }
    if (this.#database) return this.#database;
    try {
      // A missing file may be one that another server is replacing, and servers that start together take turns.
      if (fileId(path) !== undefined && this.#format(this.#connect()) === MIGRATIONS.length) {
        return this.#connect();
      }
      this.#disconnect();
      return withFileLock(path, () => this.#migrate());
    } catch (error) {
      this.#disconnect();
      throw isDamage(error) || isOutOfSpace(error) ? error : asFailure(error, `open ${path}`);
    }
  }

  #connect(): DatabaseSync {
    if (this.#database) return this.#database;
    const { database: path, history } = this.locations;
    Deno.mkdirSync(history, { recursive: true, mode: 0o700 });
    // SQLite would create it readable by everyone; its side files copy this mode.
    Deno.openSync(path, { create: true, write: true, mode: 0o600 }).close();
    this.#fileId = fileId(path);
    this.#unwritten = new Set(this.#standing);
    this.#database = new DatabaseSync(path);
    this.#database.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; PRAGMA synchronous = NORMAL`);
    return this.#database;
  }

  #disconnect(): void {
    this.#statements.clear();
    this.#database?.close();
    this.#database = undefined;
  }

  /** Sets the damaged file aside, unless another server has done so already. */
  #replace(cause: string): void {
    const { database: path } = this.locations;
    this.#disconnect();
    try {
      withFileLock(path, () => {
        if (fileId(path) === this.#fileId) this.#migrate(setAside(path, cause));
      });
    } catch (error) {
      this.#disconnect();
      if (isOutOfSpace(error)) throw this.#explained(error);
      throw new StoreUnavailable(
        `${path} is damaged (${cause}), and ${asFailure(error, "be set aside").message}`,
        "Close every program that runs personal-mcp, then run `personal-mcp doctor`.",
      );
    }
  }

  #format(database: DatabaseSync): number {
    const format = Number(database.prepare("PRAGMA user_version").get()?.user_version);
    if (format <= MIGRATIONS.length) return format;
    throw new Failure(
      "config",
      `${this.locations.database} was written by a newer personal-mcp (format ${format}; this one reads up to ` +
        `${MIGRATIONS.length}). It was left untouched. Upgrade personal-mcp to use it.`,
    );
  }

  /** Call it with the file lock held, since switching to WAL ignores the busy timeout. */
  #migrate(damage?: Damage): DatabaseSync {
    const database = this.#connect();
    const migrate = (format: number) => {
      for (const migration of MIGRATIONS.slice(this.#format(database), format)) database.exec(migration);
      database.exec(`PRAGMA user_version = ${Math.min(format, MIGRATIONS.length)}`);
    };
    try {
      database.exec("PRAGMA journal_mode = WAL");
      this.#atomically(database, () => {
        damage &&= carryOver(damage, this.locations, { to: database, migrate });
        migrate(MIGRATIONS.length);
      });
    } finally {
      if (damage) this.onWarning(describeDamage(damage));
    }
    return database;
  }
}
