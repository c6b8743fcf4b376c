import * as z from "zod";
import { count, flag, list, MIB } from "./fields.ts";

const REMOTE = "cd ls cat echo pwd git uptime whoami uname df free ps top".split(" ");

export const ssh = z.object({
  enabled: flag(false, "Offer the SSH tools."),
  remote_allow_prefix: list(
    REMOTE,
    "Commands that may run on a remote host. Those that are not read-only ask.",
  ),
  idle_timeout_seconds: count(3600, "A connection that is unused for this long is closed."),
  max_connections: count(10, "Most connections open at once."),
  max_transfer_bytes: count(1024 * MIB, "Largest file that `ssh_transfer` copies."),
});
