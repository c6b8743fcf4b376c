export const SPAWN_TABLES = `
  CREATE TABLE spawns (
    id TEXT PRIMARY KEY,
    pid INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    server_id TEXT,
    owner_pid INTEGER NOT NULL,
    principal TEXT NOT NULL,
    command TEXT NOT NULL
  ) STRICT;
`;
