import * as z from "zod";
import { byteSize, grouped } from "../../../base/wording.ts";
import { planFileChange, type StepResult } from "../../../changes/file_change.ts";
import { removes } from "../../../gate/path_effects.ts";
import { defineTool } from "../../../gate/tool.ts";
import { batchOf, planBatch } from "./batch_plan.ts";

export const fsDelete = defineTool({
  name: "fs_delete",
  description: "Delete one file.",
  manual:
    "For a symbolic link, the link is deleted and its target stays. Every delete is approved on its own.",
  impact: "change",
  core: true,
  input: { path: z.string() },
  effects: ({ path }) => removes(path),
  plan: (path, _, call) =>
    planFileChange(call, {
      title: `Delete ${path}`,
      steps: [{ op: "delete", path, folder: false }],
      report: () => `Deleted ${path}`,
    }),
});

export const fsDeleteBatch = defineTool({
  name: "fs_delete_batch",
  description: "Delete several files.",
  manual: "Repeats are merged. Folders and missing files are reported, and the other files are deleted.",
  impact: "change",
  input: { paths: batchOf(z.string()) },
  effects: ({ paths }) => paths.map((path) => ({ path: removes(path) })),
  plan: (entries, _, call) =>
    planBatch(call, {
      verb: ["Delete", "deleted"],
      entries,
      prepare: ({ path }) => ({ step: { op: "delete", path, folder: false } }),
    }),
});

function contents(
  [{ files, bytes } = { files: 0, bytes: 0 }]: readonly Pick<StepResult, "files" | "bytes">[],
): string {
  return `${grouped(files)} file(s), ${grouped(bytes)} bytes (${byteSize(bytes)})`;
}

export const fsDeleteDirectory = defineTool({
  name: "fs_delete_directory",
  description: "Delete a folder and all in it.",
  manual:
    "The person sees the count and size first. Links inside are deleted, never followed. A folder that holds a hidden secret is refused.",
  impact: "change",
  input: { path: z.string() },
  effects: ({ path }) => removes(path),
  plan: (path, _, call) =>
    planFileChange(call, {
      title: `Delete the folder ${path}`,
      steps: [{ op: "delete", path, folder: true }],
      notice: (results) => `About to delete directory: ${path}\nContains ${contents(results)}`,
      report: (results) => `Deleted directory ${path}: ${contents(results)}`,
    }),
});
