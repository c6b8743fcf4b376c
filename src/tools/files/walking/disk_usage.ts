import { join } from "node:path";
import * as z from "zod";
import { byteSize, counted, grouped, visibleLine } from "../../../base/wording.ts";
import { reads } from "../../../gate/path_effects.ts";
import { defineTool } from "../../../gate/tool.ts";
import type { Usage } from "../../../search/find/usage.ts";
import { ParallelRunner } from "../../../search/parallel_runner.ts";
import { noteSkipped, walkInParallel } from "../../../search/parallel_walk.ts";
import { inWalkOrder } from "../../../search/walk_results.ts";
import { EXCLUDE_MANUAL, patterns, sizeBounds, sizeRange, whole } from "./parameters.ts";

function sum(parts: readonly Usage[], relative = ""): Usage {
  const total = (key: "bytes" | "files") => parts.reduce((all, part) => all + part[key], 0);
  return { relative, bytes: total("bytes"), files: total("files") };
}

const amount = ({ bytes }: Usage): string => `${counted(bytes, "byte")} (${byteSize(bytes)})`;

export const fsDiskUsage = defineTool({
  name: "fs_disk_usage",
  description: "The largest folders, depth levels below path.",
  manual:
    "Each file counts towards its folder at `depth`, or its own folder if it lies higher. Sizes are file " +
    "lengths: empty files and links are left out, and each hard link counts. Dependency folders and `.git` " +
    `count, also where \`paths_deny\` lists them; denied secrets do not. ${EXCLUDE_MANUAL}`,
  impact: "read",
  input: {
    path: z.string(),
    top_n: whole(1).default(15),
    depth: whole(0).default(1),
    exclude: patterns,
    ...sizeBounds,
  },
  effects: ({ path }) => reads(path),
  async run(root, args, call) {
    const { top_n, depth, exclude } = args;
    const request = { root, options: { bulk: true, exclude }, limit: Infinity, depth, ...sizeRange(args) };
    const { found, skipped } = await walkInParallel(
      new ParallelRunner(call),
      ["find.usage", request],
      "sizes",
    );
    noteSkipped(call, skipped);
    const folders = [...Map.groupBy(found, ({ relative }) => relative)].map(([name, parts]) =>
      sum(parts, name)
    )
      .sort((a, b) => b.bytes - a.bytes || inWalkOrder(a.relative, b.relative));
    const total = sum(folders);
    const rows = folders.slice(0, top_n).map(({ relative, bytes, files }) =>
      `${grouped(bytes).padStart(grouped(total.bytes).length)} B  (${byteSize(bytes).padStart(9)}, ` +
      `${(100 * bytes / total.bytes).toFixed(1).padStart(5)}%)  ${counted(files, "file")}  ` +
      visibleLine(join(root, relative))
    );
    const others = folders.slice(top_n);
    if (others.length > 0) {
      rows.push(`... and ${counted(others.length, "more folder")}, ${amount(sum(others))}`);
    }
    const heading = `Disk usage under ${visibleLine(root)}: total ${amount(total)} in ${
      counted(total.files, "file")
    }`;
    return [heading, "", ...rows].join("\n").trimEnd();
  },
});
