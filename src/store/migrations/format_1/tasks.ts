export const TASK_TABLES = `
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
