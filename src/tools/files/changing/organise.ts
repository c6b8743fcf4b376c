/** Making folders, and moving and copying. */
import * as z from "zod";
import { counted } from "../../../base/wording.ts";
import { planFileChange } from "../../../changes/file_change.ts";
import { creates, reads, removes, writes } from "../../../gate/path_effects.ts";
import { defineTool } from "../../../gate/tool.ts";
import { batchOf, requireBatchSize } from "../batch_limit.ts";
import { listedOrByFolder } from "./batch_report.ts";

export const fsCreateDirectory = defineTool({
  name: "fs_create_directory",
  description: "Create a folder, and its parents.",
  impact: "add",
  input: { path: z.string() },
  effects: ({ path }) => writes(path),
  async plan(path, _, call) {
    const [type] = await call.job("read.types", { paths: [path] });
    if (type === "directory") {
      const title = `${path} already exists; there is nothing to do.`;
      return { preview: { title }, approval: undefined, apply: () => title };
    }
    return planFileChange(call, {
      title: `Create the folder ${path}`,
      steps: [{ op: "mkdir", path }],
      report: () => `Created directory ${path}`,
    });
  },
});

export const fsMove = defineTool({
  name: "fs_move",
  description: "Move or rename a file or folder to its full new path. Never overwrites.",
  impact: "change",
  core: true,
  input: { source: z.string(), destination: z.string() },
  effects: ({ source, destination }) => ({ from: removes(source), path: creates(destination) }),
  plan: ({ from, path }, _, call) =>
    planFileChange(call, {
      title: `Move ${from}`,
      steps: [{ op: "move", from, path }],
      report: () => `Moved ${from} -> ${path}`,
    }),
});

export const fsBatch = defineTool({
  name: "fs_batch",
  description: "Copy, move or rename files and folders, in order. Never overwrites.",
  manual:
    "`destination` is the full new path; for `rename` it may be just the new name. If one operation is not " +
    "possible, none is made. A copy leaves out hidden entries and says so. At most " +
    "10,000 operations, or `security.rate_limit_files_per_operation` if that is set.",
  impact: "change",
  input: {
    operations: batchOf(
      z.object({ action: z.enum(["copy", "move", "rename"]), source: z.string(), destination: z.string() }),
    ),
  },
  effects: ({ operations }) =>
    operations.map(({ action, source, destination }) => {
      const isNewName = action === "rename" && !/[\\/]/.test(destination);
      const path = creates(
        isNewName
          ? source.replace(
            /[^\\/]*[\\/]*$/,
            () => source.startsWith("file:") ? encodeURIComponent(destination) : destination,
          )
          : destination,
      );
      return action === "copy"
        ? { op: "copy" as const, from: reads(source), path }
        : { op: "move" as const, from: removes(source), path };
    }),
  plan(steps, _, call) {
    requireBatchSize(call, steps.length);
    const lines = listedOrByFolder(steps.map(({ op, from, path }) => ({
      path,
      line: `${op === "copy" ? "Copied" : "Moved"} ${from} -> ${path}`,
    })));
    return planFileChange(call, {
      title: `Copy or move: ${counted(steps.length, "operation")}`,
      steps,
      report: () => [`${steps.length}/${steps.length} operations done`, ...lines].join("\n"),
    });
  },
});
