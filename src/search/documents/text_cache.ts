/**
 * The text of the documents that have been searched, shared by all of a person's servers. It is a database of
 * its own, since losing it costs only time. What goes into it is redacted; with redaction off, it stays in memory.
 */
import { join, sep } from "node:path";
import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { sha256 } from "../../base/digest.ts";
import { orUndefined } from "../../base/failure.ts";
import type { Runtime } from "../../gate/runtime.ts";
import { VERSION } from "../../platform/self.ts";
import { isDamage } from "../../store/damage.ts";
import type { Extract } from "./mod.ts";

const FILE_NAME = "document-text.db";
const IN_MEMORY = ":memory:";
const MAX_BYTES_ON_DISK = 512 * 1024 * 1024;
const MAX_BYTES_IN_MEMORY = 64 * 1024 * 1024;

/** `secure_delete` overwrites the text of a document that has changed or gone. */
const SCHEMA = `
  PRAGMA busy_timeout = 2000; PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL;
  PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;
  CREATE TABLE IF NOT EXISTS extracts (
    path TEXT NOT NULL UNIQUE, maker TEXT NOT NULL, stamp TEXT NOT NULL, sha256 TEXT NOT NULL, text TEXT, places TEXT
  )`;

type Row = { path: string; stamp: string; sha256: string; text: string | null; places: string | null };

export class TextCache {
  #open:
    | { readonly key: string | undefined; readonly file: string; readonly database: DatabaseSync }
    | undefined;
  #maker = "";
  readonly #statements = new Map<string, StatementSync>();

  constructor(private readonly runtime: Runtime) {}

  get(path: string): Extract | undefined {
    const [row] = this.#query("SELECT * FROM extracts WHERE path = ?", path);
    return row && row.maker === this.#maker
      ? {
        stamp: JSON.parse(row.stamp),
        sha256: row.sha256,
        content: row.text === null ? null : { text: row.text, places: row.places ?? "" },
      }
      : undefined;
  }

  set(path: string, { stamp, sha256, content }: Extract): void {
    this.#connect();
    const values = [
      path,
      this.#maker,
      JSON.stringify(stamp),
      sha256,
      content?.text ?? null,
      content?.places ?? null,
    ];
    this.#query("INSERT OR REPLACE INTO extracts VALUES (?, ?, ?, ?, ?, ?)", ...values);
    // When it is full, the oldest tenth goes.
    this.#query(
      `DELETE FROM extracts WHERE rowid IN (SELECT rowid FROM extracts ORDER BY rowid LIMIT
        iif((SELECT page_count * page_size FROM pragma_page_count, pragma_page_size) > ?, (SELECT count(*) / 10 + 1 FROM extracts), 0))`,
      this.#open?.file === IN_MEMORY ? MAX_BYTES_IN_MEMORY : MAX_BYTES_ON_DISK,
    );
  }

  /** Drops the text of the documents below `folder` that no longer exist. Those in `seen` do. */
  async forgetDeleted(folder: string, seen: ReadonlySet<string>): Promise<void> {
    const prefix = join(folder, sep);
    for (
      const { path } of this.#query(
        "SELECT path FROM extracts WHERE path > ? AND path < ?",
        prefix,
        `${prefix}\u{10ffff}`,
      )
    ) {
      if (seen.has(path) || await Deno.lstat(path).catch(() => undefined)) continue;
      this.#query("DELETE FROM extracts WHERE path = ?", path);
    }
  }

  close(): void {
    this.#statements.clear();
    orUndefined(() => this.#open?.database.close());
    this.#open = undefined;
  }

  /** A search does not fail for its cache, as when the disk is full. */
  #query(sql: string, ...values: SQLInputValue[]): (Row & { maker: string })[] {
    try {
      const database = this.#connect();
      return this.#statements.getOrInsertComputed(sql, () => database.prepare(sql)).all(
        ...values,
      ) as (Row & { maker: string })[];
    } catch (error) {
      this.#discardIfDamaged(error);
      return [];
    }
  }

  #connect(): DatabaseSync {
    const { key } = this.runtime.redactor;
    if (this.#open && this.#open.key === key) return this.#open.database;
    this.close();
    // Another release may read a document differently, or know more kinds of secret.
    this.#maker = sha256(`${VERSION} ${key}`);
    try {
      return this.#openFile(
        key,
        key === undefined ? IN_MEMORY : join(this.runtime.settings.locations.data, FILE_NAME),
      );
    } catch (error) {
      this.#discardIfDamaged(error);
      this.close();
      return this.#openFile(key, IN_MEMORY);
    }
  }

  #openFile(key: string | undefined, file: string): DatabaseSync {
    if (file !== IN_MEMORY) Deno.openSync(file, { create: true, write: true, mode: 0o600 }).close();
    const database = new DatabaseSync(file);
    this.#open = { key, file, database };
    database.exec(SCHEMA);
    database.prepare("DELETE FROM extracts WHERE maker <> ?").run(this.#maker);
    return database;
  }

  #discardIfDamaged(error: unknown): void {
    const file = this.#open?.file;
    if (!isDamage(error) || file === undefined) return;
    this.close();
    for (const suffix of ["", "-wal", "-shm"]) orUndefined(() => Deno.removeSync(file + suffix));
  }
}
