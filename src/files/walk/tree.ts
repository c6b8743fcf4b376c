import { counted, visibleLine } from "../../base/wording.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import type { JobContext } from "../../workers/job.ts";
import { type Entry, Walk, type WalkOptions } from "./walker.ts";

interface TreeRequest {
  readonly root: CheckedPath;
  readonly options: Pick<WalkOptions, "exclude" | "skip" | "gitIgnore">;
  readonly levels: number;
  readonly maxEntries: number;
}

const MARKS = { file: "", folder: "/", link: "@", special: "|" };

/** Indentation alone shows the nesting. Drawn branches would cost more bytes than the names. */
function drawn(entries: readonly Entry[]): string[] {
  return entries.map(({ name, kind, depth }) => "  ".repeat(depth - 1) + visibleLine(name) + MARKS[kind]);
}

/** A tree that is too large loses its deepest levels, not its later folders. */
export function tree(
  { root, options, levels, maxEntries }: TreeRequest,
  context: JobContext,
): { lines: string[]; notes: string[] } {
  const walkTo = (depth: number) => {
    const walk = new Walk(root, context, { ...options, depth, showSkipped: true });
    return { depth, entries: walk.entries().take(maxEntries + 1).toArray(), notes: walk.notes() };
  };
  let shown = walkTo(levels);
  if (shown.entries.length <= maxEntries) return { lines: drawn(shown.entries), notes: shown.notes };
  shown = walkTo(1);
  for (
    let next = walkTo(2);
    next.entries.length <= maxEntries && next.depth < levels;
    next = walkTo(next.depth + 1)
  ) {
    shown = next;
  }
  const part = shown.entries.length > maxEntries
    ? "the start of the first level"
    : counted(shown.depth, "level");
  const cut = `showing ${part}, to stay within ${counted(maxEntries, "entry", "entries")}; ` +
    "ask for a subfolder or raise max_entries";
  return { lines: drawn(shown.entries.slice(0, maxEntries)), notes: [cut, ...shown.notes] };
}
