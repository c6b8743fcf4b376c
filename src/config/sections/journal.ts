import * as z from "zod";
import { flag } from "./fields.ts";

export const journal = z.object({
  enabled: flag(true, "Offer the journal, note and project tools."),
  path: z.string().optional().describe(
    "The folder that holds the Python server's `journal.jsonl`, which is imported once. Left out: `data/journal`.",
  ),
});
