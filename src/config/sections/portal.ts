import * as z from "zod";
import { count, flag } from "./fields.ts";

export const ruleLevels = z.record(z.string(), z.enum(["error", "warn", "off"]));

export const portal = z.object({
  enabled: flag(false, "Offer the portal tools."),
  project: z.string().trim().min(1).optional().describe(
    "The folder whose `.zuar-portal/config.json` applies. Left out: the nearest one from the working folder up.",
  ),
  read_only: flag(false, "Refuse every write to a portal."),
  allow_data_writes: flag(
    false,
    "Allow changes to datasources and database modifications, and running them.",
  ),
  allow_admin_writes: flag(false, "Allow changes to accounts, credentials and the portal's settings."),
  block_rules: ruleLevels.default({}).describe("Levels for the block authoring rules, by rule name."),
  timeout_seconds: z.number().positive().default(30).describe("How long one request may take."),
  retries: count(2, "How often a request is sent again, where that is safe.", 0),
  breaker_failures: count(5, "Failed requests in a row after which the portal is left alone for a while."),
  breaker_seconds: z.number().positive().default(15).describe("How long it is left alone."),
  max_request_bytes: count(5_000_000, "Largest body sent to the portal."),
  max_reply_bytes: count(50_000_000, "Largest reply read from the portal."),
});
