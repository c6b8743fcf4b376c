import * as z from "zod";
import { flag } from "./fields.ts";

export const shell = z.object({
  enabled: flag(true, "Offer the shell tools."),
});
