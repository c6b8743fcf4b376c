import * as z from "zod";
import { flag } from "./fields.ts";

export const journal = z.object({
  enabled: flag(true, "Offer the journal tools."),
});
