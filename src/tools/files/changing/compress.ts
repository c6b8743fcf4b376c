import * as z from "zod";
import { byteSize, counted, grouped } from "../../../base/wording.ts";
import { planFileChange } from "../../../changes/file_change.ts";
import { reads, writes } from "../../../gate/path_effects.ts";
import { defineTool } from "../../../gate/tool.ts";
import { batchOf } from "./batch_plan.ts";

export const fsCompress = defineTool({
  name: "fs_compress",
  description: "Zip files and folders.",
  manual:
    "A folder's name is its top level in the archive. Hidden entries and links are left out and counted. " +
    "An archive that is already at `output_path` is replaced, and the preview says so.",
  impact: "change",
  input: { paths: batchOf(z.string()), output_path: z.string() },
  effects: ({ paths, output_path }) => ({ sources: paths.map(reads), output: writes(output_path) }),
  async plan({ sources, output }, _, call) {
    const { files, bytes, state, notes } = await call.job("archive.measureSources", { sources, output });
    notes.forEach((note) => call.note(note));
    let size = 0;
    return planFileChange(call, {
      title: `Compress ${counted(files, "file")} (${byteSize(bytes)}) into ${output}`,
      steps: [{ op: "place", path: output, staged: "archive" }],
      details: sources.map((source) => `From ${source}`),
      basis: state,
      async stage(folder) {
        size = await call.job("archive.compress", { sources, output, staging: folder });
      },
      report: () => `Created ${output} (${grouped(size)} bytes, ${grouped(files)} file(s))`,
    });
  },
});
