/** The Python server's audit holds file contents and confirmation codes. They stay out of ours. */
import { join } from "node:path";
import * as z from "zod";
import { asFailure } from "../../base/failure.ts";
import { LOCAL } from "../../base/principal.ts";
import type { Settings } from "../../config/settings.ts";
import type { Redactor } from "../../policy/redactor.ts";
import type { Audit } from "../audit.ts";
import { auditedArguments, auditedText } from "../audit_summary.ts";
import type { Log } from "../log.ts";
import type { Store } from "../store.ts";
import { describeImport, importOnce } from "./import.ts";

interface Destination {
  readonly store: Store;
  readonly settings: Settings;
  readonly audit: Audit;
  readonly log: Log;
  readonly recordRedactor: Redactor;
}

/** Every name under which some version took a file's text. */
const CONTENTS = [
  "content",
  "old_str",
  "new_str",
  "old_string",
  "new_string",
  "oldText",
  "newText",
  "edits",
  "writes",
];

const pythonRow = () =>
  z.object({
    timestamp: z.number().min(0).max(1e11),
    tool: z.string(),
    args: z.unknown().optional(),
    success: z.boolean(),
    duration_ms: z.number().nullish(),
    error: z.string().nullish(),
    pid: z.int().nullish(),
  });

/** Runs before the first call is recorded, so that the old rows come first. A failure costs only the old rows. */
export function importPythonAudit(
  { store, settings, audit, log, recordRedactor: redactor }: Destination,
): void {
  try {
    const source = { file: join(settings.locations.data, "audit.json"), schema: pythonRow() };
    const report = importOnce(store, source, (rows) => {
      for (const row of rows.slice(-settings.config.audit_max_entries)) {
        audit.append({
          at: Math.round(row.timestamp * 1000),
          pid: row.pid ?? null,
          principal: LOCAL,
          tool: auditedText(row.tool, redactor),
          args: auditedArguments(row.args ?? {}, CONTENTS, redactor),
          outcome: row.success ? "ok" : "failed",
          // Later lines may quote a file.
          detail: row.error ? auditedText(row.error, redactor).split("\n", 1)[0] ?? null : null,
          approval: null,
          duration_ms: row.duration_ms ?? 0,
        });
      }
    });
    if (report) log.write(report.unreadable.length > 0 ? "WARNING" : "INFO", describeImport(report));
  } catch (error) {
    log.write("ERROR", asFailure(error, "import the Python server's audit").message);
  }
}
