import * as z from "zod";
import { Failure } from "../../../base/failure.ts";
import { byteSize, grouped } from "../../../base/wording.ts";
import { planFileChange } from "../../../changes/file_change.ts";
import { writes } from "../../../gate/path_effects.ts";
import { defineTool } from "../../../gate/tool.ts";
import { batchOf, planBatch } from "./batch_plan.ts";
import { isDocument, newContent } from "./documents.ts";
import { expectedSha256 } from "./fields.ts";

export const fsWrite = defineTool({
  name: "fs_write",
  description:
    "Create, overwrite or append to a file, making its folders. Makes .docx and .pdf from Markdown, .xlsx from CSV.",
  manual:
    "With `expected_sha256`, a file that has changed is a conflict and is left alone. An existing file " +
    "keeps its mode, its links and, unless `encoding` is given, its byte order mark. Appended lines get the file's line ending. `max_size_mb` refuses larger content. " +
    "For documents, see [Changing and querying documents](../changing-documents.md#write-a-document).",
  impact: "change",
  core: true,
  unaudited: ["content"],
  input: {
    path: z.string(),
    content: z.string(),
    append: z.boolean().default(false),
    expected_sha256: expectedSha256,
    encoding: z.string().optional(),
    max_size_mb: z.number().min(0).optional(),
  },
  effects: ({ path }) => writes(path),
  async plan(
    path,
    { path: typed, content, append, encoding, expected_sha256: expectedSha256, max_size_mb },
    call,
  ) {
    if (/[\\/]$/.test(typed)) {
      throw new Failure("input", `${typed} names a folder. Add a file name, or use fs_create_directory.`);
    }
    const { bytes, replaces, patch } = await newContent(call, {
      path,
      content,
      append,
      encoding,
      expectedSha256,
    });
    if (max_size_mb && bytes.length > max_size_mb * 1024 * 1024) {
      throw new Failure(
        "limit",
        `The content is ${byteSize(bytes.length)}, more than max_size_mb (${max_size_mb}).`,
      );
    }
    const amount = isDocument(path)
      ? `a document (${grouped(bytes.length)} bytes)`
      : `${grouped(content.length)} chars (${grouped(bytes.length)} bytes)`;
    return planFileChange(call, {
      title: `${append ? "Append to" : replaces === null ? "Create" : "Overwrite"} ${path}`,
      steps: [append ? { op: "append", path, bytes } : { op: "write", path, bytes, replaces }],
      diffs: [{ path, patch }],
      details: isDocument(path) && replaces !== null
        ? ["All of the old file is replaced, its formatting, pictures and other sheets too."]
        : undefined,
      report: () => `${append ? "Appended" : "Written"} ${amount} to ${path}`,
    });
  },
});

export const fsWriteBatch = defineTool({
  name: "fs_write_batch",
  description: "Write several files.",
  manual: "Equal repeats are merged; a path given twice with different content refuses the whole batch. " +
    "A file that cannot be written is reported, and the others are written.",
  impact: "change",
  unaudited: ["content"],
  input: {
    writes: batchOf(z.object({ path: z.string(), content: z.string(), expected_sha256: expectedSha256 })),
  },
  effects: (args) => args.writes.map((entry) => ({ ...entry, path: writes(entry.path) })),
  plan: (entries, _, call) =>
    planBatch(call, {
      verb: ["Write", "written"],
      entries,
      async prepare({ path, content, expected_sha256: expectedSha256 }) {
        const { bytes, replaces, patch } = await newContent(call, {
          path,
          content,
          append: false,
          expectedSha256,
        });
        return { step: { op: "write", path, bytes, replaces }, patch };
      },
    }),
});
