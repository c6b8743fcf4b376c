import * as z from "zod";
import { flag } from "./fields.ts";

export const tasks = z.object({
  enabled: flag(false, "Offer the tasks tools."),
});
