import * as z from "zod";
import { count, flag } from "./fields.ts";

export const search = z.object({
  index_max_mb: count(
    140,
    "Memory for the index that speeds up repeated searches. Files beyond it are read each time. 0 is no index.",
    0,
  ),
  index_disk_mb: count(
    1024,
    "Disk space for keeping the index between runs. The trees that were searched longest ago go first. 0 keeps none.",
    0,
  ),
  index_idle_seconds: count(600, "The index is dropped from memory after this long without a search."),
  watch_files: flag(
    true,
    "On Linux, let the kernel report changes to indexed files and folders. Otherwise each is checked at every search.",
  ),
});
