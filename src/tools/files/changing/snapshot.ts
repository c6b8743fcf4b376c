import { join } from "node:path";
import * as z from "zod";
import { counted } from "../../../base/wording.ts";
import { planFileChange } from "../../../changes/file_change.ts";
import { creates, writes } from "../../../gate/path_effects.ts";
import { defineTool } from "../../../gate/tool.ts";

export const fsSnapshot = defineTool({
  name: "fs_snapshot",
  description: "Record a folder's state in a JSON file there, for fs_diff.",
  manual:
    "It holds each file's size, time and hash. The file is `.snapshot_YYYYMMDD_HHMMSS.json`. What `paths_skip` names is left out, and files above 100 MB are not hashed.",
  impact: "add",
  input: { path: z.string() },
  effects: ({ path }) => writes(path),
  async plan(folder, _, call) {
    const path = await call.check(creates(await call.job("snapshot.freePath", { folder })));
    let count = 0;
    const plan = await planFileChange(call, {
      title: `Save a snapshot of ${folder}`,
      steps: [{ op: "place", path, staged: "snapshot" }],
      async stage(staging) {
        const taken = await call.job("snapshot.take", { folder, staging });
        taken.notes.forEach((note) => call.note(note));
        count = taken.count;
      },
      report: () => `Snapshot saved: ${path} (${counted(count, "entry", "entries")})`,
    });
    // The name holds the time, so what the person approves is a new snapshot file there, whatever its name.
    const pattern = join(folder, ".snapshot_<time>.json");
    return {
      ...plan,
      preview: { ...plan.preview, details: [`Create ${pattern}`] },
      approval: plan.approval && { ...plan.approval, resources: [folder], basis: pattern },
    };
  },
});
