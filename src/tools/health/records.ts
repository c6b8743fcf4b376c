import * as z from "zod";
import { Failure } from "../../base/failure.ts";
import { LOCAL } from "../../base/principal.ts";
import { logLevel } from "../../config/sections/log.ts";
import { defineTool, jsonOutput } from "../../gate/tool.ts";
import { percent, visibleTo } from "./figures.ts";
import { untagged } from "./untagged.ts";

export const mcpAuditLog = defineTool({
  name: "mcp_audit_log",
  description: "The latest audited calls.",
  manual:
    "The oldest comes first. `timestamp` is in seconds since the epoch. A client that came over HTTP sees only its own calls.",
  impact: "read",
  input: { n: z.int().min(1).default(50) },
  run(_, { n }, call) {
    const rows = call.server.audit.list(visibleTo(call), n).reverse().map((row) =>
      JSON.stringify({
        timestamp: row.at / 1000,
        tool: row.tool,
        args: JSON.parse(row.args),
        success: row.outcome === "ok" || row.outcome === "dry_run",
        outcome: row.outcome,
        error: row.outcome === "pending" ? null : row.detail,
        approval: row.approval ?? undefined,
        duration_ms: row.duration_ms,
        pid: row.pid,
      })
    );
    return untagged(`[\n${rows.join(",\n")}\n]`);
  },
});

export const mcpLog = defineTool({
  name: "mcp_log",
  description: "The end of this server's log, at level or worse.",
  manual:
    "It reads on into the rotated files. The log covers every client, so it is closed to those on HTTP.",
  impact: "read",
  input: { n: z.int().min(1).default(50), level: logLevel.default("INFO") },
  run(_, { n, level }, call) {
    if (call.caller.principal !== LOCAL) {
      throw new Failure(
        "refused",
        "Access denied: the log covers other clients too. mcp_audit_log shows your calls.",
      );
    }
    const { mcp_log_max_lines: most } = call.config.log;
    const { lines, cut } = call.server.log.tail(Math.min(n, most), level);
    if (n > most) call.note(`At most ${most} lines are shown (log.mcp_log_max_lines).`);
    if (cut) call.note("Older lines were not read (log.mcp_log_max_bytes).");
    return lines.join("\n") || `The log has nothing of level ${level} or worse.`;
  },
});

export const getMetrics = defineTool({
  name: "get_metrics",
  description: "Each tool's calls, errors and latency.",
  manual:
    "They are counted since this server started. It is drawn from the audit, so it covers at most `audit_max_entries` calls. A call that waits for " +
    "a dialog counts that wait, and one that is repeated after a prompt counts twice.",
  impact: "read",
  input: {},
  run(_, _args, call) {
    const { audit, startedAt } = call.server;
    const usage = audit.usage({ ...visibleTo(call), since: startedAt, pid: Deno.pid });
    const total = (field: "calls" | "errors") => usage.reduce((sum, row) => sum + row[field], 0);
    return jsonOutput({
      uptime_seconds: Math.round((Date.now() - startedAt) / 1000),
      calls: total("calls"),
      errors: total("errors"),
      error_pct: percent(total("errors"), total("calls")),
      tools: Object.fromEntries(usage.map(({ tool, ...figures }) => [tool, figures])),
    });
  },
});
