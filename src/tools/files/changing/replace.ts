import { basename, relative } from "node:path";
import * as z from "zod";
import { Failure } from "../../../base/failure.ts";
import { namedFormat } from "../../../base/text.ts";
import { counted, visibleLine } from "../../../base/wording.ts";
import { planFileChange } from "../../../changes/file_change.ts";
import { skipNotes } from "../../../files/walk/skipped.ts";
import { edits, reads } from "../../../gate/path_effects.ts";
import { defineTool } from "../../../gate/tool.ts";
import { patterns, searchPattern } from "../walking/parameters.ts";
import { firstProblems, listedOrByFolder, MAX_REPORTED_DIFF } from "./batch_report.ts";
import { isDocument } from "./documents.ts";

interface Changed {
  readonly path: string;
  readonly patch: string;
  readonly count: number;
}

const amount = (files: readonly Changed[]): string =>
  `${counted(files.reduce((sum, { count }) => sum + count, 0), "match", "matches")} in ${
    counted(files.length, "file")
  }`;

/** Paths start at `root`, as in a search. */
function summary(changed: readonly Changed[], root: string): string[] {
  const files = changed.map((file) => ({ ...file, path: relative(root, file.path) || basename(root) }));
  if (files.reduce((sum, { path, patch }) => sum + path.length + patch.length, 0) <= MAX_REPORTED_DIFF) {
    return files.map(({ path, patch }) => `--- ${visibleLine(path)}\n${patch.replace(/\n$/, "")}`);
  }
  return listedOrByFolder(files.map(({ path, count }) => ({ path, line: `${visibleLine(path)}: ${count}` })));
}

export const fsReplace = defineTool({
  name: "fs_replace",
  description:
    "Replace text in all text files of a folder. whole_word suits renames. With regex, $1 is a group. Skips what git ignores.",
  manual:
    `All the files share one diff, one approval and one undo. To rename \`chunked\` and leave \`ichunked\`, give \`pattern: "chunked"\`, \`replacement: "batched"\`, \`whole_word: true\` and \`include_patterns: ["*.py"]\`. \`dry_run\` shows the whole diff first.

| Parameter | Meaning |
| --- | --- |
| \`path\` | A folder, or one file |
| \`pattern\` | Plain text, in which letter case counts unless \`ignore_case\` is set. It may span lines if \`whole_word\`, \`ignore_case\` and \`regex\` are off |
| \`whole_word\` | A match may not start or end inside a word. Letters of any language, digits and \`_\` make words |
| \`regex\` | \`pattern\` is a regular expression as in \`fs_search\`, matched line by line. In \`replacement\`, \`$1\` or \`\\1\` is a group, \`$<name>\` a named group, \`$&\` the match, \`$$\` a dollar sign, \`\\n\` a line break, \`\\t\` a tab and \`\\\\\` a backslash |
| \`include_patterns\`, \`exclude_patterns\`, \`include_ignored\`, \`encoding\` | As in \`fs_search\`, which skips the same files, except that it reads documents, and stops a slow pattern in the same way |

Each file keeps its encoding, byte order mark, line endings and mode. One that cannot be changed is reported, and the others are changed. Redacted secrets are never changed: a match that reaches into one is left and reported, and changing a password that also stands redacted is refused. At most 10,000 files and 256 MB.`,
  impact: "change",
  unaudited: ["pattern", "replacement"],
  input: {
    path: z.string(),
    pattern: searchPattern,
    replacement: z.string(),
    whole_word: z.boolean().optional(),
    regex: z.boolean().optional(),
    ignore_case: z.boolean().optional(),
    include_patterns: patterns,
    exclude_patterns: patterns,
    include_ignored: z.boolean().optional(),
    encoding: z.string().optional(),
  },
  effects: ({ path }) => reads(path),
  async plan(root, args, call) {
    const skip = !args.include_ignored;
    const { files, atSecrets, skipped } = await call.job("replace.inFiles", {
      root,
      options: { contents: true, exclude: args.exclude_patterns, skip, gitIgnore: skip },
      include: args.include_patterns,
      pattern: args.pattern,
      replacement: args.replacement,
      literal: !args.regex,
      caseSensitive: !args.ignore_case,
      wholeWord: args.whole_word ?? false,
      encoding: namedFormat(args.encoding ?? "utf-8").encoding,
    });
    const changes = [];
    const problems = atSecrets.map((path) =>
      `LEFT a match in ${visibleLine(path)}: it reaches into a redacted secret. Use fs_edit.`
    );
    for (const path of atSecrets) {
      call.outcomes.set(path, new Failure("refused", "A match reaches into a secret."));
    }
    const fail = (path: string, failure: Failure) => {
      call.outcomes.set(path, failure);
      problems.push(`FAILED ${visibleLine(path)}: ${failure.message}`);
    };
    for (const { path: found, content } of files) {
      const path = await call.check(edits(found).orFailure());
      if (path instanceof Failure) fail(found, path);
      else if (typeof content === "string") fail(path, new Failure("input", content));
      else changes.push({ path, ...content });
    }
    if (files.length > 0) skipped.others.delete("unselected");
    const notes = skipNotes(skipped).map((note) => `[${note}]`);
    if (skipped.others.get("binary")?.examples.some(isDocument)) {
      notes.push("[for documents, find the text with fs_search and use fs_edit_batch]");
    }
    if (changes.length === 0) {
      const what = problems.length > 0 ? "Nothing was replaced." : `Nothing to replace in ${root}.`;
      throw new Failure("input", [what, ...firstProblems(problems), ...notes].join("\n"));
    }
    const planned: readonly Changed[] = changes;
    return planFileChange(call, {
      title: `Replace ${amount(planned)} under ${root}`,
      steps: changes.map(({ path, bytes, replaces }) => ({
        op: "write",
        path,
        bytes,
        replaces,
        spliced: true,
      })),
      diffs: planned.map(({ path, patch }) => ({ path, patch })),
      details: firstProblems(problems),
      independent: true,
      report(results) {
        const done = planned.filter((_, i) => results[i]?.failure === undefined);
        const late = results.flatMap(({ step, failure }) =>
          failure ? [`FAILED ${visibleLine(step.path)}: ${failure}`] : []
        );
        const lines = [
          `Replaced ${amount(done)}`,
          ...firstProblems([...late, ...problems]),
          ...summary(done, root),
          ...notes,
        ];
        return { text: lines.join("\n"), failed: done.length === 0 };
      },
    });
  },
});
