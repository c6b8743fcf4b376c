import * as z from "zod";
import { counted } from "../../../base/wording.ts";
import { planFileChange } from "../../../changes/file_change.ts";
import type { FileStep } from "../../../changes/file_step.ts";
import type { Call } from "../../../gate/call.ts";
import { edits } from "../../../gate/path_effects.ts";
import { defineTool, type Plan } from "../../../gate/tool.ts";
import type { JobInput } from "../../../workers/job.ts";
import { batchOf, planBatch } from "./batch_plan.ts";
import { shortDiff } from "./batch_report.ts";
import { editedContent } from "./documents.ts";
import { expectedSha256, replacement } from "./fields.ts";

const CONTENT_ARGUMENTS = ["old_str", "new_str"];
const guards = { expected_sha256: expectedSha256, encoding: z.string().optional() };

async function prepareEdit(
  call: Call,
  request: JobInput<"edit.edit">,
): Promise<{ step: FileStep; patch: string; count: number }> {
  const { bytes, replaces, patch, count } = await editedContent(call, request);
  return { step: { op: "write", path: request.path, bytes, replaces, spliced: true }, patch, count };
}

async function planEdit(call: Call, request: JobInput<"edit.edit">): Promise<Plan> {
  const { path } = request;
  const { step, patch, count } = await prepareEdit(call, request);
  return planFileChange(call, {
    title: `Edit ${path}`,
    steps: [step],
    diffs: [{ path, patch }],
    details: [...call.notes],
    report: () => `Edited ${path} (${counted(count, "replacement")})\n${shortDiff(patch)}`,
  });
}

export const fsEdit = defineTool({
  name: "fs_edit",
  description:
    "Replace exact text in a text file, .docx, .xlsx, .pptx or notebook. old_str must match once, unless replace_all.",
  manual:
    "Returns the diff, up to 4,000 characters of it; `dry_run` and `history_diff` show more. The rest of the file is untouched: line endings, byte order mark, encoding, mode and links. A line " +
    "break in `old_str` matches LF or CRLF, and new lines get the file's ending. Several matches are refused " +
    "with their line numbers; a miss shows the nearest match. Parallel edits of one file take turns and all land. " +
    "Files up to 64 MB. For documents, see [Changing and querying documents](../changing-documents.md).",
  impact: "change",
  core: true,
  unaudited: CONTENT_ARGUMENTS,
  input: { path: z.string(), ...replacement, ...guards },
  effects: ({ path }) => edits(path),
  plan: (path, { old_str, new_str, replace_all, encoding, expected_sha256: expectedSha256 }, call) =>
    planEdit(call, { path, edits: [{ old_str, new_str, replace_all }], encoding, expectedSha256 }),
});

export const fsEditAdvanced = defineTool({
  name: "fs_edit_advanced",
  description: "Several fs_edit replacements in one file, in order, all or none.",
  manual: "Each replacement follows the rules of `fs_edit` and sees the result of those before it.",
  impact: "change",
  unaudited: CONTENT_ARGUMENTS,
  input: { path: z.string(), edits: z.array(z.object(replacement)).min(1).max(1000), ...guards },
  effects: ({ path }) => edits(path),
  plan: (path, { edits, encoding, expected_sha256: expectedSha256 }, call) =>
    planEdit(call, { path, edits, encoding, expectedSha256 }),
});

export const fsEditBatch = defineTool({
  name: "fs_edit_batch",
  description: "One fs_edit replacement in each of several files.",
  manual:
    "Equal repeats are merged; two different edits of one path refuse the whole batch. A file that is " +
    "missing or has no single match is reported, and the others are edited.",
  impact: "change",
  core: true,
  unaudited: CONTENT_ARGUMENTS,
  input: {
    edits: batchOf(z.object({ path: z.string(), ...replacement, expected_sha256: expectedSha256 })),
  },
  effects: (args) => args.edits.map((entry) => ({ ...entry, path: edits(entry.path) })),
  plan: (entries, _, call) =>
    planBatch(call, {
      verb: ["Edit", "edited"],
      entries,
      prepare: ({ path, expected_sha256: expectedSha256, ...edit }) =>
        prepareEdit(call, { path, edits: [edit], expectedSha256 }),
    }),
});
