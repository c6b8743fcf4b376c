export const APPROVAL_TABLES = `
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
`;
