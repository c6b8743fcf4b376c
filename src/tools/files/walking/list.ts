import { join } from "node:path";
import * as z from "zod";
import { Failure } from "../../../base/failure.ts";
import { grouped, visibleLine } from "../../../base/wording.ts";
import type { Call } from "../../../gate/call.ts";
import { reads } from "../../../gate/path_effects.ts";
import { defineTool } from "../../../gate/tool.ts";
import type { FindRequest, FoundEntry } from "../../../search/find/entries.ts";
import { ParallelRunner } from "../../../search/parallel_runner.ts";
import { noteSkipped, walkInParallel } from "../../../search/parallel_walk.ts";
import { MAX_RESULTS, sizeBounds, sizeRange, whole, wildcard } from "./parameters.ts";

const DAY_MS = 86_400_000;
const KINDS = { file: "file", folder: "dir", link: "link", special: "special" };

const PATTERN_MANUAL =
  "`pattern` has the wildcards `*`, `?`, `[a-z]` and `{a,b}`. It must match the whole name, " +
  "or the whole path below `path` if it has a slash. Case counts where the file system minds it.";

function row({ kind, size, modified }: FoundEntry, name: string): string {
  const time = `${new Date(modified).toISOString().slice(0, -5)}Z`;
  return `${KINDS[kind].padEnd(4)}  ${visibleLine(name)}  ${
    kind === "file" ? `${grouped(size)} B  ` : ""
  }${time}`;
}

async function entries(request: FindRequest, call: Call): Promise<FoundEntry[]> {
  const { found, more, skipped } = await walkInParallel(
    new ParallelRunner(call),
    ["find.entries", request],
    "names",
  );
  if (more) {
    call.note(`showing the first ${request.limit}; there are more: narrow the request or raise max_results`);
  }
  noteSkipped(call, skipped);
  return found;
}

export const fsList = defineTool({
  name: "fs_list",
  description: "List a folder with sizes and times. pattern is a glob.",
  manual:
    `Times are in UTC. ${PATTERN_MANUAL} A recursive listing shows the folders in \`paths_skip\` without entering them.`,
  core: true,
  impact: "read",
  input: {
    path: z.string(),
    pattern: wildcard.optional(),
    max_results: whole(1, MAX_RESULTS).default(100),
    recursive: z.boolean().default(false),
  },
  effects: ({ path }) => reads(path),
  async run(root, { pattern, max_results: limit, recursive }, call) {
    if (!recursive && /[\\/]./.test(pattern?.replace(/^\.\//, "") ?? "")) {
      throw new Failure("input", "A pattern with a slash reaches into subfolders. Set recursive to true.");
    }
    const options = { depth: recursive ? undefined : 1, skip: true, showSkipped: true };
    const found = await entries({ root, options, limit, pattern }, call);
    return found.map((entry) => row(entry, entry.relative)).join("\n") ||
      (pattern ? "No entries match" : "(empty directory)");
  },
});

export const fsFind = defineTool({
  name: "fs_find",
  description: "Find files and folders by name glob, size in bytes, or change within days_old.",
  manual: `${PATTERN_MANUAL} With a size bound, only files are found. What git ignores is found too. ` +
    "The folders in `paths_skip` are entered only with `include_ignored`.",
  core: true,
  impact: "read",
  input: {
    path: z.string(),
    pattern: wildcard.optional(),
    recursive: z.boolean().default(true),
    ...sizeBounds,
    days_old: z.number().refine((days) => days > 0, "must be above 0").optional(),
    max_results: whole(1, MAX_RESULTS).default(50),
    include_ignored: z.boolean().optional(),
  },
  effects: ({ path }) => reads(path),
  async run(root, args, call) {
    const { pattern, recursive, days_old, max_results: limit, include_ignored } = args;
    const options = { depth: recursive ? undefined : 1, skip: !include_ignored, showSkipped: true };
    const modifiedSince = days_old === undefined ? undefined : Date.now() - days_old * DAY_MS;
    const found = await entries({ root, options, limit, pattern, modifiedSince, ...sizeRange(args) }, call);
    if (found.length > 0) return found.map((entry) => row(entry, join(root, entry.relative))).join("\n");
    const isPlain = pattern && !/[*?[{/\\]/.test(pattern);
    return `No files found${isPlain ? `. For part of a name, use *${pattern}*` : ""}`;
  },
});
