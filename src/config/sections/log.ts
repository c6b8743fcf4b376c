import * as z from "zod";
import { count, MIB } from "./fields.ts";

/** From least to most severe. */
export const LOG_LEVELS = ["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"] as const;

/** Python's logging also takes these names in lower case, and WARN. */
export const logLevel = z.preprocess(
  (name) => typeof name === "string" ? name.toUpperCase().replace(/^WARN$/, "WARNING") : name,
  z.enum(LOG_LEVELS),
);

export const log = z.object({
  level: logLevel.default("INFO").describe("The least that is logged."),
  format: z.enum(["text", "json"]).default("text").describe("`json` writes one object a line."),
  max_bytes: count(10 * MIB, "The size at which the log is rotated. 0 is never.", 0),
  backup_count: count(3, "Rotated logs to keep.", 0),
  mcp_log_max_lines: count(1000, "Most lines that `mcp_log` returns."),
  mcp_log_max_bytes: count(2 * MIB, "Most bytes that `mcp_log` reads."),
});
