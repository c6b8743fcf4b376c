export const SERVER_TABLES = `
  CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
  CREATE TABLE servers (
    id TEXT PRIMARY KEY,
    pid INTEGER NOT NULL,
    transport TEXT NOT NULL,
    started_at INTEGER NOT NULL
  ) STRICT;
`;
