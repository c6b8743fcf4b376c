import * as z from "zod";
import { Failure } from "../../../base/failure.ts";
import { namedFormat } from "../../../base/text.ts";
import { counted, visibleLine } from "../../../base/wording.ts";
import { reads } from "../../../gate/path_effects.ts";
import { defineTool } from "../../../gate/tool.ts";
import type { Hit } from "../../../search/contents/hits.ts";
import { ParallelRunner } from "../../../search/parallel_runner.ts";
import { noteSkipped, walkInParallel } from "../../../search/parallel_walk.ts";
import { inWalkOrder } from "../../../search/walk_results.ts";
import { EXCLUDE_MANUAL, MAX_RESULTS, patterns, searchPattern, whole } from "./parameters.ts";

const MAX_CONTEXT = 100;

/** As grep prints them: `:` after the number of a match, `-` after that of context, `--` at a gap. */
function lineRows(hits: readonly Hit[], hasContext: boolean): string[] {
  const rows: string[] = [];
  let previous = { relative: "", number: 0 };
  for (const { relative, line, around = [] } of hits) {
    for (const shown of [...around, ...line ? [line] : []].sort((a, b) => a.number - b.number)) {
      const follows = relative === previous.relative && shown.number === previous.number + 1;
      if (hasContext && rows.length > 0 && !follows) rows.push("--");
      const mark = shown === line ? ":" : "-";
      rows.push(
        `${visibleLine(relative)}${mark}${
          shown.place ? visibleLine(shown.place) : shown.number
        }${mark} ${shown.text}`,
      );
      previous = { relative, number: shown.number };
    }
  }
  return rows;
}

function countRows(hits: Hit[], limit: number): string[] {
  const total = hits.reduce((sum, { count }) => sum + count, 0);
  const rows = hits.sort((a, b) => inWalkOrder(a.relative, b.relative)).slice(0, limit)
    .map(({ relative, count }) => `${visibleLine(relative)}: ${count}`);
  return [...rows, `Total: ${counted(total, "matching line")} in ${counted(hits.length, "file")}`];
}

export const fsSearch = defineTool({
  name: "fs_search",
  description: "Search files and documents by regex, line by line, ignoring case. Skips what git ignores.",
  manual:
    `Matches come in path order as \`path:line: text\`, and a long line is cut to the part around its match. In a document, a page, slide or cell stands in for the line number: see [Documents](../documents.md#searching).

| Parameter | Meaning |
| --- | --- |
| \`pattern\` | A regular expression. JavaScript's syntax works, and so do \`(?i)\`, \`(?P<name>…)\`, \`\\A\`, \`\\Z\`, \`[[:alpha:]]\` and \`[a-z&&[^aeiou]]\`. \`\\w\` and \`\\b\` know the letters of every language |
| \`literal\` | Take \`pattern\` as plain text |
| \`context\` | Lines to show before and after each match |
| \`output\` | \`files\` names the matching files. \`count\` counts their matching lines, with a total over all of them |
| \`extensions\`, \`include_patterns\` | Search only these files: \`[".py"]\`, or globs as in \`fs_find\`, where a folder stands for all in it and a leading \`!\` takes away |
| \`include_ignored\` | Also search what git ignores and what \`paths_skip\` names |
| \`encoding\` | For files without a byte order mark. Default UTF-8. When it is given, RTF files and notebooks are searched as plain text |

${EXCLUDE_MANUAL}

Lines end in LF, CRLF or CR, and an accent matches whether it is stored composed or decomposed. Links, binary files and text files over 10 MB are skipped and named, though a binary file that cannot match may go unnamed. A log with stray NUL bytes is text. A file with bytes that do not decode is searched as far as it does, and named. Git's rules come from \`.gitignore\` files inside the allowed folders, \`.git/info/exclude\` and \`core.excludesFile\` (by default \`~/.config/git/ignore\`; one that a repository sets must be inside the allowed folders), and apply to tracked files too. A pattern never matches inside a redacted secret. One that needs more than a second for a file, plus half a second for each megabyte, is stopped.`,
  core: true,
  impact: "read",
  input: {
    path: z.string(),
    pattern: searchPattern,
    extensions: patterns,
    include_patterns: patterns,
    exclude_patterns: patterns,
    max_results: whole(1, MAX_RESULTS).default(50),
    context: whole(0, MAX_CONTEXT).optional(),
    literal: z.boolean().optional(),
    case_sensitive: z.boolean().optional(),
    output: z.enum(["lines", "files", "count"]).optional(),
    include_ignored: z.boolean().optional(),
    encoding: z.string().optional(),
  },
  effects: ({ path }) => reads(path),
  async run(path, args, call) {
    const { output = "lines", context = 0, max_results, include_ignored } = args;
    if (max_results * (2 * context + 1) > MAX_RESULTS) {
      throw new Failure(
        "limit",
        `That is over ${counted(MAX_RESULTS, "line")}. Lower max_results or context.`,
      );
    }
    const { encoding } = namedFormat(args.encoding ?? "utf-8");
    const { found, more, skipped } = await walkInParallel(new ParallelRunner(call), ["search.scan", {
      root: path,
      options: {
        contents: true,
        exclude: args.exclude_patterns,
        skip: !include_ignored,
        gitIgnore: !include_ignored,
      },
      limit: output === "count" ? Infinity : max_results,
      pattern: args.pattern,
      literal: args.literal ?? false,
      caseSensitive: args.case_sensitive ?? false,
      extensions: args.extensions,
      include: args.include_patterns,
      output,
      context,
      encoding,
      asStored: args.encoding !== undefined,
    }], encoding === "utf-8" ? "contents" : undefined);
    if (more || found.length > max_results) {
      call.note(`showing the first ${max_results}; there are more: narrow the search or raise max_results`);
    }
    // The caller's own filters are mentioned only when they may be why nothing was found.
    if (found.length > 0) skipped.others.delete("unselected");
    noteSkipped(call, skipped);
    if (found.length === 0) return "No matches found";
    if (output === "count") return countRows(found, max_results).join("\n");
    return (output === "files"
      ? found.map(({ relative }) => visibleLine(relative))
      : lineRows(found, context > 0))
      .join("\n");
  },
});
