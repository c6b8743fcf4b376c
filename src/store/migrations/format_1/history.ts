export const HISTORY_TABLES = `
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
`;
