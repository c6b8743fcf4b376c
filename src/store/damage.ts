/** Setting a damaged store aside, and carrying what can still be read into a new one. */
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { DatabaseSync, type SQLInputValue } from "node:sqlite";
import { errorCode, Failure, orUndefined } from "../base/failure.ts";
import { momentText } from "../base/moments.ts";
import type { Locations } from "../config/settings.ts";

const PREFIX = "damaged-";
const REPORT = "report.json";

/** The tables of one part depend on each other, so a part is carried over whole or not at all. */
const PARTS = { history: /^change/, journal: /^journal/, audit: /^audit/ } as const;
/** What allows a change is not taken from a damaged file. The person is asked again. */
const APPROVALS = ["tickets", "grants"];

export interface Damage {
  /** Where the damaged store is kept. */
  readonly folder: string;
  readonly at: number;
  /** SQLite's words. */
  readonly cause: string;
  /** Which of history, journal and audit could not be carried over. */
  readonly lost: readonly string[];
}

/** Deno's `exec` gives no result code, so errors are known by SQLite's words. */
const sqliteSays = (error: unknown, words: RegExp): boolean =>
  error instanceof Error && errorCode(error) === "ERR_SQLITE_ERROR" && words.test(error.message);

export const isDamage = (error: unknown): boolean =>
  sqliteSays(error, /malformed|not a database|corrupt|unsupported file format/);

/** SQLite reports a side file that cannot grow as an I/O error. */
export const isOutOfSpace = (error: unknown): boolean =>
  sqliteSays(error, /disk is full|disk I\/O error/) || ["ENOSPC", "EDQUOT"].includes(errorCode(error) ?? "");

/** Moves the store and its side files into a new folder beside it. */
export function setAside(database: string, cause: string): Damage {
  const at = Date.now();
  const folder = join(dirname(database), PREFIX + new Date(at).toISOString().replaceAll(":", ""));
  const damage = { folder, at, cause, lost: Object.keys(PARTS) };
  Deno.mkdirSync(folder, { mode: 0o700 });
  try {
    writeReport(damage);
    Deno.renameSync(database, join(folder, basename(database)));
  } catch (error) {
    Deno.removeSync(folder, { recursive: true });
    throw error;
  }
  for (const side of [`${database}-wal`, `${database}-shm`].filter(existsSync)) {
    Deno.renameSync(side, join(folder, basename(side)));
  }
  return damage;
}

function writeReport({ folder, ...report }: Damage): void {
  Deno.writeTextFileSync(join(folder, REPORT), JSON.stringify(report), { mode: 0o600 });
}

function copyTable(from: DatabaseSync, to: DatabaseSync, table: string): void {
  const columns = to.prepare("SELECT name FROM pragma_table_info(?)").all(table).map(({ name }) =>
    `"${name}"`
  );
  const insert = to.prepare(`INSERT INTO "${table}" VALUES (${columns.map(() => "?")})`);
  to.exec(`DELETE FROM "${table}"`);
  for (const row of from.prepare(`SELECT ${columns} FROM "${table}" NOT INDEXED`).iterate()) {
    insert.run(...Object.values(row) as SQLInputValue[]);
  }
  // Deno's `iterate` ends without an error where it meets damage.
  const count = (database: DatabaseSync) =>
    database.prepare(`SELECT count(*) AS n FROM "${table}" NOT INDEXED`).get()?.n;
  if (count(from) !== count(to)) throw new Failure("system", `${table} cannot be read to its end.`);
}

/** Returns the parts that were copied. */
function copyReadable(from: DatabaseSync, to: DatabaseSync): string[] {
  const tables = to.prepare("SELECT name, type FROM pragma_table_list WHERE schema = 'main' ORDER BY type")
    .all()
    .map(({ name, type }) => ({ name: String(name), type }))
    .filter(({ name, type }) =>
      type !== "shadow" && !name.startsWith("sqlite_") && !APPROVALS.includes(name)
    );
  const partOf = (table: string) =>
    Object.entries(PARTS).find(([, names]) => names.test(table))?.[0] ?? table;
  return [...Map.groupBy(tables, ({ name }) => partOf(name))].flatMap(([part, own]) => {
    to.exec("SAVEPOINT part");
    try {
      for (const { name, type } of own) {
        if (type === "virtual") to.exec(`INSERT INTO "${name}" ("${name}") VALUES ('rebuild')`);
        else copyTable(from, to, name);
      }
      return [part];
    } catch (error) {
      if (sqliteSays(error, /disk is full/)) throw error;
      to.exec("ROLLBACK TO part");
      return [];
    }
  });
}

/** Fills the empty store `to`, in its open transaction. `migrate` brings it to the format of the damaged one. */
export function carryOver(
  damage: Damage,
  { database, history }: Locations,
  { to, migrate }: { to: DatabaseSync; migrate(format: number): void },
): Damage {
  const from = orUndefined(() =>
    new DatabaseSync(join(damage.folder, basename(database)), { readOnly: true })
  );
  let copied: string[] = [];
  try {
    const format = Number(orUndefined(() => from?.prepare("PRAGMA user_version").get()?.user_version) ?? 0);
    migrate(Math.max(1, format));
    if (from && format > 0) copied = copyReadable(from, to);
  } finally {
    from?.close();
  }
  if (!copied.includes("history")) {
    // Running servers still hold the numbers of old rows, so those are not used again.
    to.prepare("INSERT INTO sqlite_sequence VALUES ('change_actions', ?)").run(Date.now());
    // Nothing refers to the old versions of files any more, so they would never be found or freed.
    orUndefined(() => Deno.renameSync(join(history, "kept"), join(damage.folder, "kept")));
    Deno.mkdirSync(join(history, "kept"), { recursive: true, mode: 0o700 });
  }
  const known = { ...damage, lost: damage.lost.filter((part) => !copied.includes(part)) };
  writeReport(known);
  return known;
}

/** The damaged stores that are still kept, oldest first. */
export function damagedStores({ database }: Locations): Damage[] {
  const names = orUndefined(() => Array.from(Deno.readDirSync(dirname(database)), ({ name }) => name)) ?? [];
  return names.filter((name) => name.startsWith(PREFIX)).sort().flatMap((name) => {
    const folder = join(dirname(database), name);
    return orUndefined(() => ({ ...JSON.parse(Deno.readTextFileSync(join(folder, REPORT))), folder })) ?? [];
  });
}

export function describeDamage({ folder, at, cause, lost }: Damage): string {
  const outcome = lost.length === 0
    ? "The history, journal and audit were all carried over."
    : `These could not be read, and begin again empty: ${lost.join(", ")}.`;
  return `On ${momentText(at)} the store was found damaged (${cause}). It is kept in ${folder}, ` +
    `and a new one was started. ${outcome}`;
}
