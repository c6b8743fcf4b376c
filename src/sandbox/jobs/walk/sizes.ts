import { byteSize, counted, visibleLine } from "../../../platform/wording.ts";
import type { JobContext } from "../../job.ts";
import { Walk } from "./walker.ts";

const TAGS = { file: "[FILE]", folder: "[DIR]", link: "[LINK]", special: "[SPECIAL]" };

/** Worded here, since a large folder crosses to the main thread much faster as one string. */
export function sizes(
  { root, bySize }: { root: string; bySize: boolean },
  context: JobContext,
): { text: string; notes: string[] } {
  const walk = new Walk(root, context, { depth: 1 });
  const rows: { line: string; size: number }[] = [];
  let files = 0, folders = 0, total = 0;
  for (const entry of walk) {
    const size = entry.kind === "file" ? walk.stat(entry)?.size : -1;
    if (size === undefined) continue;
    rows.push({
      line: `${TAGS[entry.kind]} ${visibleLine(entry.name)}${size < 0 ? "" : `  ${byteSize(size)}`}`,
      size,
    });
    if (entry.kind === "folder") folders++;
    if (entry.kind !== "file") continue;
    files++;
    total += size;
  }
  if (bySize) rows.sort((a, b) => a.size - b.size);
  const totals = `Total: ${counted(files, "file")}, ${counted(folders, "directory", "directories")}, ` +
    `${counted(total, "byte")} (${byteSize(total)})`;
  return { text: [...rows.map(({ line }) => line), totals].join("\n"), notes: walk.notes() };
}
