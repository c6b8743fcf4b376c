import * as z from "zod";
import { byteSize, counted, visibleLine } from "../../../base/wording.ts";
import type { CheckedName } from "../../../files/walk/entry.ts";
import type { Skipped } from "../../../files/walk/skipped.ts";
import type { Call } from "../../../gate/call.ts";
import { reads } from "../../../gate/path_effects.ts";
import { defineTool } from "../../../gate/tool.ts";
import type { CheckedPath } from "../../../policy/paths.ts";
import { ParallelRunner } from "../../../search/parallel_runner.ts";
import { noteSkipped } from "../../../search/parallel_walk.ts";
import { PARALLEL_JOBS } from "../../../workers/pool.ts";

const TAGS = { file: "[FILE]", folder: "[DIR]", link: "[LINK]", special: "[SPECIAL]" };
/** Fewer files are not worth a second worker, and more would keep other calls waiting. */
const MIN_BATCH = 512;
const MAX_BATCH = 2048;

/** In the order of `files`, with NaN for each that could not be measured. */
async function measure(
  call: Call,
  root: CheckedPath,
  files: readonly CheckedName[],
): Promise<{ sizes: Float64Array; skipped: Skipped[] }> {
  const batch = Math.max(MIN_BATCH, Math.min(MAX_BATCH, Math.ceil(files.length / PARALLEL_JOBS)));
  const starts = Array.from({ length: Math.ceil(files.length / batch) }, (_, i) => i * batch);
  const sizes = new Float64Array(files.length).fill(NaN);
  const skipped: Skipped[] = [];
  await new ParallelRunner(call).finish({
    next: () => starts.shift(),
    async work(start, signal) {
      const part = await call.job("walk.sizes", { root, names: files.slice(start, start + batch) }, {
        signal,
      });
      sizes.set(part.sizes, start);
      skipped.push(part.skipped);
    },
    status: () => `Still measuring the files in ${root}`,
  });
  return { sizes, skipped };
}

export const fsListWithSizes = defineTool({
  name: "fs_list_with_sizes",
  description: "List all of a folder, with sizes and totals.",
  manual: "`size` sorts from small to large, after the folders. For what folders hold, use `fs_disk_usage`.",
  impact: "read",
  input: { path: z.string(), sort_by: z.enum(["name", "size"]).default("name") },
  effects: ({ path }) => reads(path),
  async run(root, { sort_by }, call) {
    const { names, kinds, skipped: unlisted } = await call.job("walk.children", { root });
    const { sizes, skipped } = await measure(call, root, names.filter((_, i) => kinds[i] === "file"));
    noteSkipped(call, unlisted, ...skipped);
    const rows: { line: string; size: number }[] = [];
    let next = 0, files = 0, folders = 0, total = 0;
    kinds.forEach((kind, i) => {
      const size = kind === "file" ? sizes[next++] ?? NaN : -1;
      if (Number.isNaN(size)) return;
      rows.push({
        line: `${TAGS[kind]} ${visibleLine(names[i] ?? "")}${size < 0 ? "" : `  ${byteSize(size)}`}`,
        size,
      });
      if (kind === "folder") folders++;
      if (kind !== "file") return;
      files++;
      total += size;
    });
    if (sort_by === "size") rows.sort((a, b) => a.size - b.size);
    const totals = `Total: ${counted(files, "file")}, ${counted(folders, "directory", "directories")}, ` +
      `${counted(total, "byte")} (${byteSize(total)})`;
    return [...rows.map(({ line }) => line), totals].join("\n");
  },
});
