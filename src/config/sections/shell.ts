import * as z from "zod";
import { count, flag, list } from "./fields.ts";

export const shell = z.object({
  enabled: flag(true, "Offer the shell tools."),
  default_shell: z.string().trim().min(1).optional().describe(
    "bash, sh, zsh, fish, powershell, pwsh or cmd. Left out: powershell on Windows, else bash. powershell is version 7 where that is installed.",
  ),
  shell_map: z.record(z.string(), z.string().min(1)).default({}).describe(
    "The executable for a shell's name, where it is not the one on PATH.",
  ),
  command_timeout_seconds: count(
    30,
    "How long a call with no `timeout` waits, before its command goes on in the background. At most 50 is used.",
  ),
  max_timeout_seconds: count(300, "A longer `timeout` is cut to this."),
  session_timeout_seconds: count(600, "How long a session may go unused before it is closed."),
  max_sessions: count(10, "Most sessions open at once."),
  max_spawns: count(20, "Most background processes running at once."),
  max_output_bytes: count(
    32_000,
    "Most bytes kept of each of stdout and stderr: the head and the tail.",
    1000,
  ),
  confinement: flag(true, "Confine commands with bubblewrap or Seatbelt, where that works."),
  pass_env: list([], "Variables that commands get although they look secret. `*` matches any text."),
  toolchain_paths: list([], "More folders that confined commands may read, such as an SDK under the home."),
  cache_paths: list(
    [],
    "More folders that approved, confined commands may write, such as a build cache that they share with you.",
  ),
});
