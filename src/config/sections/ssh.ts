import * as z from "zod";
import { flag } from "./fields.ts";

export const ssh = z.object({
  enabled: flag(false, "Offer the ssh tools."),
});
