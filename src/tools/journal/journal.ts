import { fold } from "../../base/fold.ts";
import { localTime } from "../../base/local_time.ts";
import type { Store } from "../../store/store.ts";
import { relevance, trigramsOf } from "./query.ts";

/** A search ranks this many of the newest matches, so that a common word costs no more than a rare one. */
export const MAX_RANKED = 1000;

export interface JournalEntry {
  readonly id: number;
  /** Local time, without a zone. */
  readonly timestamp: string;
  readonly content: string;
  readonly tags: readonly string[];
  readonly category: string;
}

/** Names and their uses, most used first. */
type Tally = [string, number][];

type Row = Omit<JournalEntry, "tags"> & { readonly tags: string };

const SELECT = "SELECT id, timestamp, content, tags, category FROM journal";
const FILTER = `WHERE (?1 IS NULL OR EXISTS (SELECT 1 FROM json_each(tags)
    WHERE value IN (SELECT value FROM json_each(?1))))
  AND (?2 IS NULL OR category IN (SELECT value FROM json_each(?2)))`;
/** Every use of a tag or a category, as `name`. */
const TAGS = "(SELECT value AS name FROM journal, json_each(tags))";
const CATEGORIES = "(SELECT category AS name FROM journal)";

const entryOf = (row: Row): JournalEntry => ({ ...row, tags: JSON.parse(row.tags) });

export class Journal {
  constructor(private readonly store: Store) {}

  add(draft: Omit<JournalEntry, "id" | "timestamp">): JournalEntry {
    return this.store.transaction(() => {
      const last = this.store.get<{ id: number | null }>("SELECT max(id) AS id FROM journal")?.id ?? 0;
      const entry = { id: Math.max(Date.now(), last + 1), timestamp: localTime(), ...draft };
      this.insert([entry]);
      return entry;
    });
  }

  /** Stores entries with the ids and times that they have. */
  insert(entries: readonly JournalEntry[]): void {
    this.store.transaction(() => {
      const last = this.store.get<{ seq: number | null }>("SELECT max(seq) AS seq FROM journal")?.seq ?? 0;
      for (const [index, { id, timestamp, content, tags, category }] of entries.entries()) {
        const seq = last + 1 + index;
        const row = [seq, id, timestamp, content, JSON.stringify(tags), category];
        this.store.run("INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?)", ...row);
        this.store.run("INSERT INTO journal_text VALUES (?, ?)", seq, fold([content, ...tags].join(" ")));
      }
      this.store.run(
        "INSERT INTO journal_index (rowid, folded) SELECT * FROM journal_text WHERE seq > ?",
        last,
      );
    });
  }

  /** Newest first. */
  list(
    { tag, category }: { tag?: string; category?: string },
    limit: number,
    offset: number,
  ): JournalEntry[] {
    const sql = `${SELECT} ${FILTER} ORDER BY id DESC, seq DESC LIMIT ?3 OFFSET ?4`;
    const wanted = [this.#spellings(tag, TAGS), this.#spellings(category, CATEGORIES)];
    return this.store.all<Row>(sql, ...wanted, limit, offset).map(entryOf);
  }

  /** Oldest first. */
  all(): JournalEntry[] {
    return this.store.all<Row>(`${SELECT} ORDER BY id, seq`).map(entryOf);
  }

  /** The best entries that hold every one of `terms`. `matches` counts up to `MAX_RANKED`. */
  search(terms: readonly string[], limit: number): { entries: JournalEntry[]; matches: number } {
    const matches = this.#newestMatches(terms);
    const best = matches.map(({ seq, folded }) => ({ seq, score: relevance(folded, terms) }))
      .sort((a, b) => b.score - a.score).slice(0, limit);
    const rows = best.flatMap(({ seq }) => this.store.all<Row>(`${SELECT} WHERE seq = ?`, seq));
    return { entries: rows.map(entryOf), matches: matches.length };
  }

  stats(): { total_entries: number; tags: Tally; categories: Tally } {
    const tally = (from: string): Tally =>
      this.store.all<{ name: string; uses: number }>(
        `SELECT name, count(*) AS uses FROM ${from} GROUP BY name ORDER BY uses DESC, name`,
      ).map(({ name, uses }) => [name, uses]);
    const categories = tally(CATEGORIES);
    const total_entries = categories.reduce((sum, [, uses]) => sum + uses, 0);
    return { total_entries, tags: tally(TAGS), categories };
  }

  /** The names in use that are `wanted` but for case and accents, as JSON. Null, for any, if it is blank. */
  #spellings(wanted: string | undefined, from: string): string | null {
    const folded = fold(wanted ?? "").trim();
    if (folded === "") return null;
    const names = this.store.all<{ name: string }>(`SELECT DISTINCT name FROM ${from}`);
    return JSON.stringify(names.map(({ name }) => name).filter((name) => fold(name).trim() === folded));
  }

  /** The index narrows the search by trigrams, and the text decides. */
  #newestMatches(terms: readonly string[]): { seq: number; folded: string }[] {
    const shortestFirst = terms.toSorted((a, b) => a.length - b.length);
    const trigrams = terms.map(trigramsOf);
    const match = trigrams.flat().map((trigram) => `"${trigram.replaceAll('"', '""')}"`).join(" ");
    // Terms too short for the index can rule out most of what it finds. Then it is quicker to read straight through.
    const indexed = match !== "" && (trigrams.every(({ length }) => length > 0) || this.#isRare(match));
    return this.store.all(
      `SELECT rowid AS seq, folded FROM ${indexed ? "journal_index(?)" : "journal_text"}
       WHERE ${
        shortestFirst.map(() => "instr(folded, ?)").join(" AND ")
      } ORDER BY rowid DESC LIMIT ${MAX_RANKED}`,
      ...(indexed ? [match] : []),
      ...shortestFirst,
    );
  }

  #isRare(match: string): boolean {
    return !this.store.get(`SELECT rowid FROM journal_index(?) LIMIT 1 OFFSET ${MAX_RANKED * 10}`, match);
  }
}
