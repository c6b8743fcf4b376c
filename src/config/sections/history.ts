import * as z from "zod";
import { count, MIB } from "./fields.ts";

export const history = z.object({
  max_bytes: count(
    2048 * MIB,
    "Space for checkpoints and for what changes replaced. A change that needs more always asks, and cannot be undone.",
  ),
  max_days: count(30, "How long a change can be undone. Neither limit removes one from the last hour."),
  checkpoint_max_files: count(
    200_000,
    "A project with more files and folders gets no checkpoint. Commands there always ask, and cannot be undone.",
  ),
  checkpoint_max_file_bytes: count(32 * MIB, "What a command does to a larger file cannot be undone."),
});
