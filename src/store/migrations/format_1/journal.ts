/** `id` is the epoch millisecond that people see. Imported entries can share one, so `seq` is the key. */
export const JOURNAL_TABLES = `
  CREATE TABLE journal (
    seq INTEGER PRIMARY KEY,
    id INTEGER NOT NULL,
    timestamp TEXT NOT NULL,
    content TEXT NOT NULL,
    tags TEXT NOT NULL,
    category TEXT NOT NULL
  ) STRICT;
  CREATE INDEX journal_by_id ON journal (id);
  CREATE TABLE journal_text (seq INTEGER PRIMARY KEY, folded TEXT NOT NULL) STRICT;
  CREATE VIRTUAL TABLE journal_index USING fts5 (
    folded, content = journal_text, content_rowid = seq, columnsize = 0, detail = none,
    tokenize = 'trigram case_sensitive 1'
  );
`;
