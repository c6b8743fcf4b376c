import * as z from "zod";
import { count, MIB } from "./fields.ts";

export const log = z.object({
  level: z.enum(["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"]).default("INFO").describe(
    "The least that is logged.",
  ),
  max_bytes: count(10 * MIB, "The size at which the log is rotated."),
  backup_count: count(3, "Rotated logs to keep.", 0),
  mcp_log_max_lines: count(1000, "Most lines that `mcp_log` returns."),
  mcp_log_max_bytes: count(2 * MIB, "Most bytes that `mcp_log` reads."),
});
