import * as z from "zod";
import { flag } from "./fields.ts";

export const portal = z.object({
  enabled: flag(false, "Offer the portal tools."),
});
