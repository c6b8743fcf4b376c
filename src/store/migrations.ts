import { APPROVAL_TABLES } from "./schema/approvals.ts";
import { AUDIT_TABLES } from "./schema/audit.ts";
import { ENDPOINT_TABLES } from "./schema/endpoints.ts";
import { HISTORY_TABLES } from "./schema/history.ts";
import { JOURNAL_TABLES } from "./schema/journal.ts";
import { SERVER_TABLES } from "./schema/servers.ts";
import { SPAWN_TABLES } from "./schema/spawns.ts";
import { TASK_TABLES } from "./schema/tasks.ts";

/** Entry N takes a store from format N to N + 1. Released entries never change: add a new one. */
export const MIGRATIONS: readonly string[] = [
  [
    SERVER_TABLES,
    ENDPOINT_TABLES,
    APPROVAL_TABLES,
    AUDIT_TABLES,
    HISTORY_TABLES,
    JOURNAL_TABLES,
    SPAWN_TABLES,
    TASK_TABLES,
  ]
    .join(""),
];
