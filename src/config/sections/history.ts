import * as z from "zod";
import { count, MIB } from "./fields.ts";

export const history = z.object({
  max_bytes: count(
    2048 * MIB,
    "Space for what changes replaced. A change that needs more always asks, and cannot be undone.",
  ),
  max_days: count(30, "How long a change can be undone. Neither limit removes one from the last hour."),
});
