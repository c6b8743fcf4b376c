/** The record of every call. Each row's hash covers the row before it, whichever server wrote that. */
import { sha256 } from "../base/digest.ts";
import { Failure, type FailureKind, orUndefined } from "../base/failure.ts";
import { fold } from "../base/fold.ts";
import type { Store } from "./store.ts";

/**
 * `failed` is a result that reports a failure, such as a command's exit code. `partial` is a batch in which
 * some paths failed. `pending` asked the person, and has the ticket's id as its detail.
 */
export type Outcome = "ok" | "dry_run" | "pending" | "partial" | "failed" | FailureKind;

/** What came of a `pending` call's ticket. `asked` is for a row that names no ticket. */
export type Ending = "approved" | "denied" | "withdrawn" | "replaced" | "expired" | "asked";

export interface AuditEntry {
  /** Milliseconds since the epoch. */
  readonly at: number;
  readonly pid: number | null;
  readonly principal: string;
  readonly tool: string;
  /** JSON, already free of secrets, codes and file contents. */
  readonly args: string;
  readonly outcome: Outcome;
  readonly detail: string | null;
  /** What allowed a change, such as "once by dialog" or "session grant". */
  readonly approval: string | null;
  readonly duration_ms: number;
}

export interface AuditRow extends AuditEntry {
  readonly id: number;
  readonly previous: string;
  readonly hash: string;
  /** It comes about after the row is written, so it is not in the chain. */
  readonly ending: Ending | null;
}

export interface AuditFilter {
  /** A tool's name, or a pattern with `*`. */
  readonly tool?: string;
  /** A call's outcome or ending, or that of one of its paths. `error` stands for every kind of failure. */
  readonly outcome?: string;
  readonly principal?: string;
  readonly pid?: number;
  /** Found in the arguments or the detail, whatever its case and accents. */
  readonly text?: string;
  readonly since?: number;
  /** Only calls that began before this time. */
  readonly until?: number;
  /** Leaves out the calls that only asked for approval. */
  readonly finished?: boolean;
  /** For paging: only rows with a smaller id. */
  readonly before?: number;
}

export interface ToolUsage {
  readonly tool: string;
  readonly calls: number;
  readonly errors: number;
  readonly mean_ms: number;
  readonly p50_ms: number;
  readonly p95_ms: number;
  readonly max_ms: number;
}

/** A row's id and hash. Noted down elsewhere, it shows later that the rows up to it were not rewritten. */
export interface Checkpoint {
  readonly id: number;
  readonly hash: string;
}

export type Verdict =
  | { readonly intact: true; readonly rows: number; readonly trimmed: number; readonly head: Checkpoint }
  | {
    readonly intact: false;
    readonly id: number;
    readonly fault: "edited" | "removed" | "reordered" | "inserted" | "rewritten";
    readonly message: string;
  };

/** Where the chain starts and ends, so that rows cut from either end are detected too. */
interface Ends {
  readonly trimmed_id: number;
  readonly trimmed_hash: string;
  readonly last_id: number;
  readonly last_hash: string;
}

const PAGE_ROWS = 1000;
const IS_ERROR = "outcome NOT IN ('ok', 'dry_run', 'pending')";
const ENDING = `CASE WHEN outcome <> 'pending' THEN NULL WHEN detail IS NULL THEN 'asked' ELSE ifnull(
  (SELECT ending FROM ticket_endings WHERE ticket = detail),
  iif(EXISTS (SELECT 1 FROM tickets WHERE tickets.id = detail AND expires_at > ?9), NULL, 'expired')
) END`;
const MATCHES = `(?1 IS NULL OR tool GLOB ?1)
  AND (?2 IS NULL OR ifnull(${ENDING}, outcome) = ?2 OR (?2 = 'error' AND ${IS_ERROR})
    OR (?2 <> 'ok' AND instr(detail, char(10) || ?2 || char(9))))
  AND (?3 IS NULL OR principal = ?3)
  AND at < ?4 AND at >= ?5 AND id < ?6 AND (?7 IS NULL OR pid = ?7) AND NOT (?8 AND outcome = 'pending')`;
const MATCHING_ROWS = `SELECT *, ${ENDING} AS ending FROM audit WHERE ${MATCHES}`;

/** SQLite knows the letter case of ASCII alone, so text is looked for outside it. */
type SqlFilter = Omit<AuditFilter, "text">;

function matching(
  { tool, outcome, principal, until, since, before, pid, finished }: SqlFilter,
): (string | number | null)[] {
  const open = Number.MAX_SAFE_INTEGER;
  return [
    tool || null,
    outcome || null,
    principal || null,
    until ?? open,
    since ?? -open,
    before ?? open,
    pid ?? null,
    finished ? 1 : 0,
    Date.now(),
  ];
}

function holding(text = ""): (row: AuditRow) => boolean {
  // The arguments are JSON, in which a Windows path has its backslashes doubled.
  const spellings = [text, JSON.stringify(text).slice(1, -1)].map((each) => fold(each).trim());
  if (spellings[0] === "") return () => true;
  return ({ args, detail }) => {
    const folded = fold(`${args} ${detail ?? ""}`);
    return spellings.some((spelling) => folded.includes(spelling));
  };
}

/** The values exactly as SQLite will give them back. Anything else would later look like an edit. */
function columnsOf(entry: AuditEntry): (string | number | null)[] {
  const { at, pid, principal, tool, args, outcome, detail, approval, duration_ms } = entry;
  const texts = [principal, tool, args, outcome, detail, approval];
  const storable = texts.map((text) => text?.toWellFormed().replaceAll("\0", "\\0") ?? null);
  return [Math.round(at), pid, ...storable, duration_ms];
}

function hashOf(previous: string, columns: readonly (string | number | null)[]): string {
  return sha256(previous + JSON.stringify(columns));
}

function broken(id: number, fault: Extract<Verdict, { intact: false }>["fault"], more = ""): Verdict {
  return { intact: false, id, fault, message: `Row ${id} was ${fault}${more}.` };
}

export class Audit {
  /** Rows that `appendSoon` has yet to write. */
  readonly #waiting: (() => AuditEntry)[] = [];
  #lastWriteWorked = false;

  constructor(private readonly store: Store, readonly maxEntries: number) {}

  /** Rows are chained in the order of appending, so `at` may be any time. */
  append(...entries: AuditEntry[]): void {
    this.#lastWriteWorked = false;
    const all = [...this.#waiting.map((make) => make()), ...entries];
    this.store.transaction(() => this.#insert(all));
    this.#waiting.length = 0;
    this.#lastWriteWorked = true;
  }

  /** Writes the row once the answer has gone. While the store fails, it is `append`, so that the caller hears of that. */
  appendSoon(make: () => AuditEntry): void {
    if (!this.#lastWriteWorked) return this.append(make());
    if (this.#waiting.push(make) === 1) setImmediate(() => this.flush());
  }

  /** Rows that cannot be written now go with the next. */
  flush(): void {
    if (this.#waiting.length > 0) orUndefined(() => this.append());
  }

  #insert(entries: readonly AuditEntry[]): void {
    const ends = this.#ends();
    if (ends === undefined) {
      throw new Failure("system", "The audit is damaged; run `personal-mcp audit verify`.");
    }
    let { last_id: id, last_hash: hash } = ends;
    for (const columns of entries.map(columnsOf)) {
      const previous = hash;
      hash = hashOf(previous, columns);
      this.store.run(
        "INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        ++id,
        ...columns,
        previous,
        hash,
      );
    }
    this.store.run("UPDATE audit_ends SET last_id = ?, last_hash = ?", id, hash);
    // Trims 1% at a time, so that few calls pay for it.
    if (id - ends.trimmed_id > this.maxEntries) this.#trim(id - Math.ceil(this.maxEntries * 0.99));
  }

  /** The newest rows, oldest first. */
  recent(count: number): AuditRow[] {
    return this.list({}, count).reverse();
  }

  /** The newest rows that match, newest first. */
  list(filter: AuditFilter, limit: number): AuditRow[] {
    this.flush();
    const sql = `${MATCHING_ROWS} ORDER BY id DESC LIMIT ?10`;
    const size = filter.text ? PAGE_ROWS : limit;
    const found: AuditRow[] = [];
    for (let { before } = filter; found.length < limit;) {
      const page = this.store.all<AuditRow>(sql, ...matching({ ...filter, before }), size);
      for (const row of page.filter(holding(filter.text))) found.push(row);
      if (page.length < size) break;
      before = page.at(-1)?.id;
    }
    return found.slice(0, limit);
  }

  count(filter: SqlFilter = {}): number {
    this.flush();
    const sql = `SELECT count(*) AS count FROM audit WHERE ${MATCHES}`;
    return this.store.get<{ count: number }>(sql, ...matching(filter))?.count ?? 0;
  }

  /** Every row that matches, oldest first, without holding them all in memory. */
  *rows(filter: AuditFilter = {}): Generator<AuditRow, void> {
    this.flush();
    const sql = `${MATCHING_ROWS} AND id > ?10 ORDER BY id LIMIT ${PAGE_ROWS}`;
    for (let after: number | undefined = Number.MIN_SAFE_INTEGER; after !== undefined;) {
      const page: AuditRow[] = this.store.all<AuditRow>(sql, ...matching(filter), after);
      yield* page.filter(holding(filter.text));
      after = page.at(-1)?.id;
    }
  }

  /** Calls and latency for each tool, busiest first. Percentiles are by nearest rank. */
  usage(filter: SqlFilter = {}): ToolUsage[] {
    this.flush();
    return this.store.all<ToolUsage>(
      `SELECT tool, count(*) AS calls, sum(${IS_ERROR}) AS errors, round(avg(duration_ms), 3) AS mean_ms,
         min(duration_ms) FILTER (WHERE share >= 0.5) AS p50_ms,
         min(duration_ms) FILTER (WHERE share >= 0.95) AS p95_ms, max(duration_ms) AS max_ms
       FROM (
         SELECT tool, outcome, duration_ms, cume_dist() OVER (PARTITION BY tool ORDER BY duration_ms) AS share
         FROM audit WHERE ${MATCHES}
       ) GROUP BY tool ORDER BY calls DESC, tool`,
      ...matching(filter),
    );
  }

  /** Finds the first row that is not as it was written. Other servers may append meanwhile. */
  verify(checkpoint?: Checkpoint): Verdict {
    this.flush();
    this.store.run("SAVEPOINT verify");
    try {
      return this.#verify(checkpoint);
    } finally {
      this.store.run("RELEASE verify");
    }
  }

  #verify(checkpoint: Checkpoint | undefined): Verdict {
    const ends = this.#ends();
    if (ends === undefined) {
      return broken(0, "removed", ": it is the record of where the chain starts and ends");
    }
    const contradicts = ({ id, hash }: Checkpoint) => checkpoint?.id === id && checkpoint.hash !== hash;
    const rewritten = (id: number) =>
      broken(id, "rewritten", ", or a row before it: it does not have the hash noted");
    let head: Checkpoint = { id: ends.trimmed_id, hash: ends.trimmed_hash };
    if (contradicts(head)) return rewritten(head.id);
    for (const row of this.rows()) {
      const expected = head.id + 1;
      if (row.id < expected || (row.id > ends.last_id && expected > ends.last_id)) {
        return broken(row.id, "inserted");
      }
      if (row.id > expected || row.previous !== head.hash) return this.#whyMissing(expected, head.hash, row);
      if (row.hash !== hashOf(row.previous, columnsOf(row))) return broken(row.id, "edited");
      head = { id: row.id, hash: row.hash };
      if (contradicts(head)) return rewritten(head.id);
    }
    if (head.id < Math.max(ends.last_id, checkpoint?.id ?? 0)) return broken(head.id + 1, "removed");
    if (head.hash !== ends.last_hash) return broken(head.id, "edited");
    return { intact: true, rows: head.id - ends.trimmed_id, trimmed: ends.trimmed_id, head };
  }

  /** The row that should follow `previous` is not at `id`, where `found` came instead. */
  #whyMissing(id: number, previous: string, found: AuditRow): Verdict {
    const moved = this.store.get<{ id: number }>("SELECT id FROM audit WHERE previous = ?", previous);
    if (moved) return broken(id, "reordered", `: it is now row ${moved.id}`);
    if (found.id > id) return broken(id, "removed");
    if (found.hash !== hashOf(found.previous, columnsOf(found))) return broken(id, "edited");
    return broken(id - 1, "edited", ", with a new hash, or the rows after it were removed and renumbered");
  }

  #ends(): Ends | undefined {
    return this.store.get<Ends>("SELECT * FROM audit_ends");
  }

  #trim(upTo: number): void {
    this.store.run(
      "UPDATE audit_ends SET trimmed_id = ?1, trimmed_hash = ifnull((SELECT hash FROM audit WHERE id = ?1), '')",
      upTo,
    );
    this.store.run("DELETE FROM audit WHERE id <= ?", upTo);
    this.store.run("DELETE FROM ticket_endings WHERE at < (SELECT at FROM audit ORDER BY id LIMIT 1)");
  }
}
