export const FORMAT_1 = `
  CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
  CREATE TABLE servers (
    id TEXT PRIMARY KEY,
    pid INTEGER NOT NULL,
    transport TEXT NOT NULL,
    started_at INTEGER NOT NULL
  ) STRICT;

  CREATE TABLE endpoints (
    server_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    origin TEXT NOT NULL,
    PRIMARY KEY (server_id, kind)
  ) STRICT;

  CREATE TABLE tickets (
    id TEXT PRIMARY KEY,
    server_id TEXT NOT NULL,
    principal TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    request TEXT NOT NULL,
    status TEXT NOT NULL,
    level TEXT,
    channel TEXT,
    spent INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX tickets_by_fingerprint ON tickets (fingerprint);
  CREATE INDEX tickets_by_expiry ON tickets (expires_at);

  CREATE TABLE grants (
    id INTEGER PRIMARY KEY,
    server_id TEXT NOT NULL,
    principal TEXT NOT NULL,
    operation TEXT NOT NULL,
    folder TEXT NOT NULL,
    subject TEXT NOT NULL,
    level TEXT NOT NULL,
    expires_at INTEGER NOT NULL
  ) STRICT;

  CREATE TABLE audit (
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    pid INTEGER,
    principal TEXT NOT NULL,
    tool TEXT NOT NULL,
    args TEXT NOT NULL,
    outcome TEXT NOT NULL,
    detail TEXT,
    approval TEXT,
    duration_ms REAL NOT NULL,
    previous TEXT NOT NULL,
    hash TEXT NOT NULL
  ) STRICT;

  CREATE TABLE audit_ends (
    trimmed_id INTEGER NOT NULL,
    trimmed_hash TEXT NOT NULL,
    last_id INTEGER NOT NULL,
    last_hash TEXT NOT NULL
  ) STRICT;
  INSERT INTO audit_ends VALUES (0, '', 0, '');

  CREATE TABLE changes (
    id TEXT PRIMARY KEY,
    at INTEGER NOT NULL,
    principal TEXT NOT NULL,
    tool TEXT NOT NULL,
    title TEXT NOT NULL,
    interrupted INTEGER NOT NULL DEFAULT 0
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE change_actions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    change_id TEXT NOT NULL,
    at INTEGER NOT NULL,
    status TEXT NOT NULL,
    token TEXT NOT NULL,
    method TEXT,
    lineage TEXT NOT NULL,
    inverted INTEGER NOT NULL,
    size INTEGER NOT NULL,
    action TEXT NOT NULL,
    patch TEXT,
    patch_redacted INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX change_actions_by_change ON change_actions (change_id);
  CREATE INDEX change_actions_by_lineage ON change_actions (lineage);
  CREATE INDEX change_actions_unsettled ON change_actions (status) WHERE status <> 'done';

  -- A journal entry's id is its epoch millisecond. Imported entries can share one, so seq is the key.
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

  CREATE TABLE spawns (
    id TEXT PRIMARY KEY,
    pid INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    server_id TEXT,
    owner_pid INTEGER NOT NULL,
    principal TEXT NOT NULL,
    command TEXT NOT NULL
  ) STRICT;

  CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    server_id TEXT NOT NULL,
    principal TEXT NOT NULL,
    status TEXT NOT NULL,
    cancel_requested INTEGER NOT NULL DEFAULT 0,
    started_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    terms TEXT NOT NULL,
    work TEXT NOT NULL
  ) STRICT;
  CREATE INDEX tasks_by_start ON tasks (started_at);
  CREATE INDEX running_tasks ON tasks (server_id) WHERE status = 'running';
`;
