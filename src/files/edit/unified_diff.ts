import { structuredPatch, type StructuredPatchHunk } from "diff";
import { lineNumberAt } from "../../base/text.ts";
import { counted } from "../../base/wording.ts";

const CONTEXT_LINES = 3;
/** Beyond this many differing lines, finding the shortest diff takes too long, so all lines are shown as replaced. */
const MAX_EDIT_LENGTH = 2000;
const MAX_PATCH_CHARACTERS = 2_000_000;
const BLOCK = 1024;

/** How many characters two texts share at their start (`direction` 1) or their end (-1), up to `most`. */
function sharedLength(a: string, b: string, most: number, direction: 1 | -1): number {
  const piece = (text: string, at: number, size: number) =>
    direction === 1 ? text.slice(at, at + size) : text.slice(text.length - at - size, text.length - at);
  let length = 0;
  for (const step of [BLOCK, 32, 1]) {
    while (length + step <= most && piece(a, length, step) === piece(b, length, step)) length += step;
  }
  return length;
}

function replacingAll(before: string, after: string): StructuredPatchHunk {
  const marked = (text: string, mark: string) =>
    text === "" ? [] : text.replace(/\n$/, "").split("\n").map((line) => mark + line);
  const [removed, added] = [marked(before, "-"), marked(after, "+")];
  const ending = (text: string) => text === "" || text.endsWith("\n") ? [] : ["\\ No newline at end of file"];
  const lines = [...removed, ...ending(before), ...added, ...ending(after)];
  return { oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines };
}

/** Unified-diff hunks from `before` to `after`; empty if they are equal. Redact both first. */
export function unifiedDiff(before: string, after: string): string {
  if (before === after) return "";
  // Most edits touch a few lines of a long file, so only what lies between the shared ends is compared.
  const shorter = Math.min(before.length, after.length);
  let start = sharedLength(before, after, shorter, 1);
  let end = before.length - sharedLength(before, after, shorter - start, -1);
  for (let line = 0; line <= CONTEXT_LINES; line++) {
    const from = line === 0 ? start - 1 : start - 2;
    start = from < 0 ? 0 : before.lastIndexOf("\n", from) + 1;
    end = before.indexOf("\n", end) + 1 || before.length;
  }
  const [old, fresh] = [before.slice(start, end), after.slice(start, end + after.length - before.length)];
  const options = { context: CONTEXT_LINES, maxEditLength: MAX_EDIT_LENGTH };
  const found = old === "" || fresh === "" ? undefined : structuredPatch("", "", old, fresh, "", "", options);
  const skipped = lineNumberAt(before, start) - 1;
  const range = (first: number, count: number) => `${first + skipped - (count === 0 ? 1 : 0)},${count}`;
  const patch = (found?.hunks ?? [replacingAll(old, fresh)]).map((hunk) =>
    `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@\n${
      hunk.lines.join("\n")
    }\n`
  ).join("");
  if (patch.length <= MAX_PATCH_CHARACTERS) return patch;
  const rest = counted(patch.length - MAX_PATCH_CHARACTERS, "more character");
  return `${
    patch.slice(0, MAX_PATCH_CHARACTERS).toWellFormed()
  }\n\\ The diff is cut here: ${rest} are not shown\n`;
}
