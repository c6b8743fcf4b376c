import { fold } from "../../base/fold.ts";
import { localTime } from "../../base/local_time.ts";
import type { Store } from "../../store/store.ts";
import type { Filter } from "./filter.ts";
import type { Query } from "./query.ts";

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

export type Draft = Omit<JournalEntry, "id" | "timestamp">;
export type StoredEntry = JournalEntry & { readonly seq: number };

/** Names and their uses, most used first. */
type Tally = [string, number][];

type Row = Omit<JournalEntry, "tags"> & { readonly tags: string };

const SELECT = "SELECT id, timestamp, content, tags, category FROM journal";
const FILTER = `(?1 IS NULL OR EXISTS (SELECT 1 FROM json_each(tags)
    WHERE value IN (SELECT value FROM json_each(?1))))
  AND (?2 IS NULL OR category IN (SELECT value FROM json_each(?2))) AND timestamp BETWEEN ?3 AND ?4`;
/** Every use of a tag or a category, as `name`. */
const TAGS = "(SELECT value AS name FROM journal, json_each(tags))";
const CATEGORIES = "(SELECT category AS name FROM journal)";

const entryOf = <T extends Row>(row: T): Omit<T, "tags"> & JournalEntry => ({
  ...row,
  tags: JSON.parse(row.tags),
});

/** Enough runs of three characters to cover a text. One that is shorter has none. */
function trigramsOf(text: string): string[] {
  const characters = [...text];
  if (characters.length < 3) return [];
  return Array.from({ length: Math.ceil(characters.length / 3) }, (_, index) => {
    const start = Math.min(index * 3, characters.length - 3);
    return characters.slice(start, start + 3).join("");
  });
}

export class Journal {
  constructor(private readonly store: Store) {}

  add(draft: Draft): JournalEntry {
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
      entries.forEach((entry, index) => this.#write(last + 1 + index, entry));
      this.store.run(
        "INSERT INTO journal_index (rowid, folded) SELECT * FROM journal_text WHERE seq > ?",
        last,
      );
    });
  }

  withId(id: number): StoredEntry[] {
    return this.store.all<Row & { seq: number }>("SELECT * FROM journal WHERE id = ?", id).map(entryOf);
  }

  /** With no `corrected` entry, removes it. False if it is no longer as it was read. */
  replace(old: StoredEntry, corrected: JournalEntry | undefined): boolean {
    return this.store.transaction(() => {
      if (!this.withId(old.id).some((now) => JSON.stringify(now) === JSON.stringify(old))) return false;
      const text = "seq, folded FROM journal_text WHERE seq = ?";
      this.store.run(
        `INSERT INTO journal_index (journal_index, rowid, folded) SELECT 'delete', ${text}`,
        old.seq,
      );
      this.store.run("DELETE FROM journal_text WHERE seq = ?", old.seq);
      this.store.run("DELETE FROM journal WHERE seq = ?", old.seq);
      if (corrected) {
        this.#write(old.seq, corrected);
        this.store.run(`INSERT INTO journal_index (rowid, folded) SELECT ${text}`, old.seq);
      }
      return true;
    });
  }

  /** Newest first. */
  list(filter: Filter, limit: number): JournalEntry[] {
    const sql = `${SELECT} WHERE ${FILTER} ORDER BY id DESC, seq DESC LIMIT ?5`;
    return this.store.all<Row>(sql, ...this.#values(filter), limit).map(entryOf);
  }

  /** Oldest first. */
  all(): JournalEntry[] {
    return this.store.all<Row>(`${SELECT} ORDER BY id, seq`).map(entryOf);
  }

  /** The best entries that match. `matches` counts up to `MAX_RANKED`. */
  search(
    query: Query,
    filter: Filter,
    limit: number,
  ): { best: (JournalEntry & { score: number })[]; matches: number } {
    const matches: { seq: number; score: number }[] = [];
    for (const { seq, folded } of this.#candidates(query.fragments, filter)) {
      const score = query.score(folded);
      if (score > 0 && matches.push({ seq, score }) === MAX_RANKED) break;
    }
    const best = matches.toSorted((a, b) => b.score - a.score).slice(0, limit).flatMap(({ seq, score }) =>
      this.store.all<Row>(`${SELECT} WHERE seq = ?`, seq).map((row) => ({ ...entryOf(row), score }))
    );
    return { best, matches: matches.length };
  }

  stats(): { total_entries: number; tags: Tally; categories: Tally } {
    // A name counts under its most used spelling, whatever its case.
    const tally = (from: string): Tally => {
      const spellings = this.store.all<{ name: string; uses: number }>(
        `SELECT name, count(*) AS uses FROM ${from} GROUP BY name ORDER BY uses DESC, name`,
      );
      return [...Map.groupBy(spellings, ({ name }) => name.toLowerCase()).values()]
        .map((same): [string, number] => [same[0]?.name ?? "", same.reduce((sum, { uses }) => sum + uses, 0)])
        .sort((a, b) => b[1] - a[1]);
    };
    const categories = tally(CATEGORIES);
    const total_entries = categories.reduce((sum, [, uses]) => sum + uses, 0);
    return { total_entries, tags: tally(TAGS), categories };
  }

  #write(seq: number, { id, timestamp, content, tags, category }: JournalEntry): void {
    const row = [seq, id, timestamp, content, JSON.stringify(tags), category];
    this.store.run("INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?)", ...row);
    this.store.run("INSERT INTO journal_text VALUES (?, ?)", seq, fold([content, ...tags].join(" ")));
  }

  /** What `FILTER` takes. */
  #values({ tag, category, from, to }: Filter): (string | null)[] {
    return [this.#spellings(tag, TAGS), this.#spellings(category, CATEGORIES), from, to];
  }

  /** The names in use that fold to this one, as JSON. Null, for any, if it is empty. */
  #spellings(folded: string, from: string): string | null {
    if (folded === "") return null;
    const names = this.store.all<{ name: string }>(`SELECT DISTINCT name FROM ${from}`);
    return JSON.stringify(names.map(({ name }) => name).filter((name) => fold(name).trim() === folded));
  }

  /** The entries that hold all the fragments, newest first. The index narrows by trigrams, and the text decides. */
  *#candidates(fragments: readonly string[], filter: Filter): Generator<{ seq: number; folded: string }> {
    const shortestFirst = fragments.toSorted((a, b) => a.length - b.length);
    const trigrams = fragments.map(trigramsOf);
    const match = trigrams.flat().map((trigram) => `"${trigram.replaceAll('"', '""')}"`).join(" ");
    // Terms too short for the index can rule out most of what it finds. Then it is quicker to read straight through.
    const indexed = match !== "" && (trigrams.every(({ length }) => length > 0) || this.#isRare(match));
    const values = this.#values(filter);
    const filters = filter.tag || filter.category || filter.from || filter.to !== "~";
    const conditions = [
      "found.rowid < ?5",
      ...indexed ? ["journal_index MATCH ?6"] : [],
      ...shortestFirst.map((_, index) => `instr(folded, ?${index + 7})`),
      ...filters ? [`EXISTS (SELECT 1 FROM journal WHERE journal.seq = found.rowid AND ${FILTER})`] : [],
    ];
    const sql = `SELECT found.rowid AS seq, folded FROM ${indexed ? "journal_index" : "journal_text"} AS found
      WHERE ${conditions.join(" AND ")} ORDER BY found.rowid DESC LIMIT ${MAX_RANKED}`;
    for (let before: number | undefined = Number.MAX_SAFE_INTEGER; before !== undefined;) {
      const page: { seq: number; folded: string }[] = this.store.all(
        sql,
        ...values,
        before,
        match,
        ...shortestFirst,
      );
      yield* page;
      before = page[MAX_RANKED - 1]?.seq;
    }
  }

  #isRare(match: string): boolean {
    return !this.store.get(`SELECT rowid FROM journal_index(?) LIMIT 1 OFFSET ${MAX_RANKED * 10}`, match);
  }
}
