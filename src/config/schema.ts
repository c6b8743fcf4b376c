import * as z from "zod";
import { approval } from "./sections/approval.ts";
import { count } from "./sections/fields.ts";
import { history } from "./sections/history.ts";
import { http } from "./sections/http.ts";
import { journal } from "./sections/journal.ts";
import { log } from "./sections/log.ts";
import { portal } from "./sections/portal.ts";
import { search } from "./sections/search.ts";
import { security } from "./sections/security.ts";
import { shell } from "./sections/shell.ts";
import { ssh } from "./sections/ssh.ts";
import { tasks } from "./sections/tasks.ts";

export const configSchema = z.object({
  security: security.prefault({}),
  approval: approval.prefault({}),
  search: search.prefault({}),
  history: history.prefault({}),
  shell: shell.prefault({}),
  ssh: ssh.prefault({}),
  journal: journal.prefault({}),
  log: log.prefault({}),
  http: http.prefault({}),
  tasks: tasks.prefault({}),
  portal: portal.prefault({}),
  audit_max_entries: count(10_000, "Audit rows to keep. Older ones are trimmed."),
});

export type Config = z.output<typeof configSchema>;
