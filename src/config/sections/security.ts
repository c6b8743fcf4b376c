import * as z from "zod";
import { commands } from "./commands.ts";
import { count, flag, list, MIB } from "./fields.ts";

const DENIED = [
  "**/.git/**",
  "**/.env*",
  "**/*.env",
  "**/.dev.vars*",
  "**/*.tfstate",
  "**/*.tfstate.*backup",
  "**/*.pem",
  "**/*.p12",
  "**/*.pfx",
  "**/id_rsa*",
  "**/id_ed25519*",
  "**/.npmrc",
];
const SKIPPED = ["node_modules", ".venv", "__pycache__", ".gradle", ".next", ".tox", "obj"];

export const security = z.object({
  paths_allow: z.array(z.string().trim().min(1)).optional().describe(
    "Folders that tools may read, and change with approval. Left out: the usual project folders that exist.",
  ),
  paths_readonly: list([], "Folders that tools may read but never change, also inside `paths_allow`."),
  paths_deny: list(
    DENIED,
    "Patterns hidden from every tool. Known places for credentials are always hidden.",
  ),
  paths_skip: list(
    SKIPPED,
    "Patterns that searches and recursive listings do not enter. They stay readable.",
  ),
  paths_deny_exceptions: list([], "Patterns under which `paths_deny` lets build output be read."),
  paths_deny_exception_extensions: list([".dll", ".exe", ".pdb"], "The files that an exception opens."),
  rate_limit_commands_per_minute: count(
    6000,
    "Calls a minute, for each of reads, writes, deletes and commands. Undo is never limited. 0 is no limit.",
    0,
  ),
  rate_limit_files_per_operation: count(
    0,
    "A limit on the entries of one `fs_batch` or `fs_read_multi`. 0 leaves the 10,000 that every batch may have.",
    0,
  ),
  secret_scanning_enabled: flag(true, "Redact recognised secrets in all output."),
  max_output_bytes: count(
    38_000,
    "Most text in one result. Hosts cut longer ones. `output_more` returns the rest.",
    4000,
  ),
  max_extract_bytes: count(500 * MIB, "Most bytes that one archive may inflate to."),
  max_extract_files: count(5000, "Most entries in an archive to extract."),
  max_extract_ratio: z.number().positive().default(1100).describe(
    "Highest ratio of inflated to archive size, above 32 MB. An ordinary zip cannot pass 1,032, but a bomb whose entries share their data does.",
  ),
  max_media_bytes: count(
    64 * MIB,
    "Largest file that `fs_read_media` reads. A picture is then scaled to what hosts take.",
  ),
  max_read_multi_bytes: count(20 * MIB, "Most bytes that one `fs_read_multi` reads."),
  commands: commands.prefault({}),
});
