import * as z from "zod";
import { byteSize, counted } from "../../../base/wording.ts";
import type { Sizes } from "../../../files/walk/sizes.ts";
import type { Call } from "../../../gate/call.ts";
import { reads } from "../../../gate/path_effects.ts";
import { defineTool } from "../../../gate/tool.ts";
import type { CheckedPath } from "../../../policy/paths.ts";
import { noteSkipped } from "../../../search/parallel_walk.ts";
import { PARALLEL_JOBS } from "../../../workers/pool.ts";

const MIN_SHARES_PER_JOB = 4;

async function measure(call: Call, root: CheckedPath): Promise<Sizes[]> {
  const first = await call.job("walk.sizesIfSmall", { root });
  if (!("shares" in first)) return [first];
  const { shares } = first;
  const request = { root, shares, taken: new Int32Array(new SharedArrayBuffer(4)) };
  const parts: Sizes[] = [];
  let left = shares.length;
  // A worker that still has to start may find nothing left to do, and is not waited for.
  return new Promise((resolve, reject) => {
    for (let jobs = Math.min(PARALLEL_JOBS, shares.length / MIN_SHARES_PER_JOB); jobs > 0; jobs--) {
      call.job("walk.sizes", request).then((done) => {
        for (const [share, sizes] of done) parts[share] = sizes;
        if ((left -= done.size) === 0) resolve(parts);
      }, reject);
    }
  });
}

function bySize(parts: readonly Sizes[]): string[] {
  return parts
    .flatMap(({ text, sizes }) => text.split("\n").map((line, i) => ({ line, size: sizes[i] ?? -1 })))
    .sort((a, b) => a.size - b.size)
    .map(({ line }) => line);
}

export const fsListWithSizes = defineTool({
  name: "fs_list_with_sizes",
  description: "List all of a folder, with sizes and totals.",
  manual: "`size` sorts from small to large, after the folders. For what folders hold, use `fs_disk_usage`.",
  impact: "read",
  input: { path: z.string(), sort_by: z.enum(["name", "size"]).default("name") },
  effects: ({ path }) => reads(path),
  async run(root, { sort_by }, call) {
    const parts = await measure(call, root);
    noteSkipped(call, ...parts.map(({ skipped }) => skipped));
    let files = 0, folders = 0, total = 0;
    for (const part of parts) {
      folders += part.folders;
      for (const size of part.sizes) if (size >= 0) files++, total += size;
    }
    const totals = `Total: ${counted(files, "file")}, ${counted(folders, "directory", "directories")}, ` +
      `${counted(total, "byte")} (${byteSize(total)})`;
    const lines = sort_by === "size" ? bySize(parts) : parts.map(({ text }) => text);
    return [...lines.filter((line) => line !== ""), totals].join("\n");
  },
});
