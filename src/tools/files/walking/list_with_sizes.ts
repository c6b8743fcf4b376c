import * as z from "zod";
import { byteSize, counted, visibleLine } from "../../../base/wording.ts";
import type { Sizes } from "../../../files/walk/sizes.ts";
import type { Call } from "../../../gate/call.ts";
import { reads } from "../../../gate/path_effects.ts";
import { defineTool } from "../../../gate/tool.ts";
import type { CheckedPath } from "../../../policy/paths.ts";
import { noteSkipped } from "../../../search/parallel_walk.ts";
import { PARALLEL_JOBS } from "../../../workers/pool.ts";

const TAGS = { file: "[FILE]", folder: "[DIR]", link: "[LINK]", special: "[SPECIAL]" };

async function measure(call: Call, root: CheckedPath): Promise<Sizes[]> {
  const small = await call.job("walk.sizesIfSmall", { root });
  if (small) return [small];
  const shares = PARALLEL_JOBS;
  return Promise.all(
    Array.from({ length: shares }, (_, share) => call.job("walk.sizes", { root, share, shares })),
  );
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
    const rows: { name: string; line: string; size: number }[] = [];
    let files = 0, folders = 0, total = 0;
    for (const { names, kinds, sizes } of parts) {
      kinds.forEach((kind, i) => {
        const name = names[i] ?? "", size = sizes[i] ?? -1;
        rows.push({
          name,
          line: `${TAGS[kind]} ${visibleLine(name)}${size < 0 ? "" : `  ${byteSize(size)}`}`,
          size,
        });
        if (kind === "folder") folders++;
        if (kind !== "file") return;
        files++;
        total += size;
      });
    }
    rows.sort((a, b) => a.name < b.name ? -1 : 1);
    if (sort_by === "size") rows.sort((a, b) => a.size - b.size);
    const totals = `Total: ${counted(files, "file")}, ${counted(folders, "directory", "directories")}, ` +
      `${counted(total, "byte")} (${byteSize(total)})`;
    return [...rows.map(({ line }) => line), totals].join("\n");
  },
});
