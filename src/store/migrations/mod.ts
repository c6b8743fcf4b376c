import { APPROVAL_TABLES } from "./format_1/approvals.ts";
import { AUDIT_TABLES } from "./format_1/audit.ts";
import { ENDPOINT_TABLES } from "./format_1/endpoints.ts";
import { HISTORY_TABLES } from "./format_1/history.ts";
import { JOURNAL_TABLES } from "./format_1/journal.ts";
import { SERVER_TABLES } from "./format_1/servers.ts";
import { SPAWN_TABLES } from "./format_1/spawns.ts";
import { TASK_TABLES } from "./format_1/tasks.ts";
import { GRANT_CHANGES } from "./format_2/grants.ts";

const FORMAT_1 = [
  SERVER_TABLES,
  ENDPOINT_TABLES,
  APPROVAL_TABLES,
  AUDIT_TABLES,
  HISTORY_TABLES,
  JOURNAL_TABLES,
  SPAWN_TABLES,
  TASK_TABLES,
];

const FORMAT_2 = [
  GRANT_CHANGES,
];

/** Entry N takes a store from format N to N + 1. Released entries never change: add a new one. */
export const MIGRATIONS: readonly string[] = [FORMAT_1.join(""), FORMAT_2.join("")];
