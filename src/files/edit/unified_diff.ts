import type { Kept } from "./edited_text.ts";
import { type Change, lineChanges } from "./line_changes.ts";

const CONTEXT_LINES = 3;
const MAX_PATCH_CHARACTERS = 2_000_000;
/** Removed and added lines take turns in runs of this many, so that the start of a diff shows both. */
const RUN_LINES = 20;
/** A longer line would fill the diff by itself, so only its changed part is shown. */
const MAX_LINE_CHARACTERS = 400_000;
const AROUND_CHARACTERS = 200;
const BLOCK = 4096;

/** How many characters two texts share at their start (`direction` 1) or their end (-1), up to `most`. */
function sharedLength(a: string, b: string, most: number, direction: 1 | -1): number {
  const piece = (text: string, at: number, size: number) =>
    direction === 1 ? text.slice(at, at + size) : text.slice(text.length - at - size, text.length - at);
  let length = 0;
  for (const step of [BLOCK, 64, 1]) {
    while (length + step <= most && piece(a, length, step) === piece(b, length, step)) length += step;
  }
  return length;
}

function sharedEnds(a: string, b: string): [start: number, end: number] {
  const shorter = Math.min(a.length, b.length);
  const start = sharedLength(a, b, shorter, 1);
  return [start, sharedLength(a, b, shorter - start, -1)];
}

const lineStart = (text: string, at: number): number => at <= 0 ? 0 : text.lastIndexOf("\n", at - 1) + 1;
const lineEnd = (text: string, at: number): number => text.indexOf("\n", at) + 1 || text.length;

/** The ranges of whole lines that lie outside `kept`. */
function* touchedLines(before: string, after: string, kept: readonly Kept[]): Generator<Change, void> {
  let old = 0, fresh = 0, first = 0;
  for (const [oldStart, newStart, length] of kept) {
    if (first <= oldStart) first = lineEnd(before, oldStart);
    if (first >= oldStart + length) continue;
    yield [old, first, fresh, first + newStart - oldStart];
    old = lineStart(before, oldStart + length);
    fresh = old + newStart - oldStart;
  }
  yield [old, before.length, fresh, after.length];
}

function* changesIn(before: string, after: string, kept: readonly Kept[]): Generator<Change, void> {
  let last: Change | undefined;
  for (const [a, aEnd, b, bEnd] of touchedLines(before, after, kept)) {
    const [old, fresh] = [before.slice(a, aEnd), after.slice(b, bEnd)];
    if (old === fresh) continue;
    const [head, tail] = sharedEnds(old, fresh);
    const start = lineStart(old, head);
    const spare = old.length - lineEnd(old, old.length - tail);
    const [oldAt, newAt] = [a + start, b + start];
    for (
      const [c, cEnd, d, dEnd] of lineChanges(
        before.slice(oldAt, aEnd - spare),
        after.slice(newAt, bEnd - spare),
      )
    ) {
      const joined: Change | undefined = last?.[1] === oldAt + c ? last : undefined;
      if (last && !joined) yield last;
      last = [joined?.[0] ?? oldAt + c, oldAt + cEnd, joined?.[2] ?? newAt + d, newAt + dEnd];
      if (last[1] - last[0] <= MAX_PATCH_CHARACTERS) continue;
      // This may fill the diff, and then the rest need not be compared.
      yield last;
      last = undefined;
    }
  }
  if (last) yield last;
}

/** One of the two texts, read forward by lines. */
class Side {
  at = 0;
  /** How many lines lie before `at`. */
  line = 0;

  constructor(readonly text: string) {}

  skipTo(end: number): void {
    for (; this.at < end; this.line++) this.at = lineEnd(this.text, this.at);
  }

  take(end: number, most: number): string[] {
    const lines = [];
    for (; this.at < end && lines.length < most; this.line++) {
      lines.push(this.text.slice(this.at, this.at = lineEnd(this.text, this.at)));
    }
    return lines;
  }
}

/** `twin` is the line that stands for `line` on the other side. */
function row(mark: string, line: string, twin = ""): string {
  if (line.length > MAX_LINE_CHARACTERS) {
    const [head, tail] = sharedEnds(line, twin);
    const start = Math.max(0, head - AROUND_CHARACTERS);
    const end = Math.min(line.length - tail + AROUND_CHARACTERS, start + MAX_LINE_CHARACTERS);
    const part = line.slice(start, end).replace(/\n$/, "").toWellFormed();
    return `${mark}${start > 0 ? "…" : ""}${part}${end < line.length ? "…" : ""}\n`;
  }
  return line.endsWith("\n") ? mark + line : `${mark}${line}\n\\ No newline at end of file\n`;
}

class Patch {
  #text = "";
  #hunk = "";
  #hunkStart = { old: 0, fresh: 0 };

  constructor(private readonly old: Side, private readonly fresh: Side) {}

  get isFull(): boolean {
    return this.#text.length + this.#hunk.length > MAX_PATCH_CHARACTERS;
  }

  add([start, oldEnd, , newEnd]: Change): void {
    const { old, fresh } = this;
    let lead = start;
    for (let i = 0; i < CONTEXT_LINES && lead > old.at; i++) lead = lineStart(old.text, lead - 1);
    if (this.#hunk !== "") this.#context(lead);
    if (lead > old.at) {
      this.#closeHunk();
      const { at, line } = old;
      old.skipTo(lead);
      fresh.at += old.at - at;
      fresh.line += old.line - line;
      this.#hunkStart = { old: old.line, fresh: fresh.line };
    }
    this.#context(start);
    // Nothing may follow a last new line that has no line break.
    const lastLine = newEnd === fresh.text.length && !fresh.text.endsWith("\n")
      ? lineStart(fresh.text, newEnd)
      : newEnd;
    while ((old.at < oldEnd || fresh.at < newEnd) && !this.isFull) {
      // Where the old lines alone could fill the diff, each is followed by its new line.
      const most = oldEnd - old.at > MAX_PATCH_CHARACTERS / 4 ? 1 : RUN_LINES;
      const removed = old.take(oldEnd, most);
      const added = fresh.take(old.at < oldEnd ? lastLine : newEnd, most);
      this.#hunk += removed.map((line, i) => row("-", line, added[i])).join("") +
        added.map((line, i) => row("+", line, removed[i])).join("");
    }
  }

  finish(): string {
    const { isFull } = this;
    if (!isFull) this.#context(this.old.text.length);
    this.#closeHunk();
    if (!isFull) return this.#text;
    const start = this.#text.slice(0, MAX_PATCH_CHARACTERS).toWellFormed();
    return `${start}\n\\ The diff is cut here: the changes from about line ${this.old.line} on are not shown\n`;
  }

  #context(end: number): void {
    for (const line of this.old.take(end, CONTEXT_LINES)) {
      this.#hunk += row(" ", line, line);
      this.fresh.at += line.length;
      this.fresh.line++;
    }
  }

  #closeHunk(): void {
    if (this.#hunk === "") return;
    const range = (start: number, { line }: Side) => `${line === start ? start : start + 1},${line - start}`;
    const { old, fresh } = this.#hunkStart;
    this.#text += `@@ -${range(old, this.old)} +${range(fresh, this.fresh)} @@\n${this.#hunk}`;
    this.#hunk = "";
  }
}

/**
 * Unified-diff hunks from `before` to `after`; empty if they are equal. Redact both first.
 * What is known to be `kept` is not compared.
 */
export function unifiedDiff(before: string, after: string, kept: readonly Kept[] = []): string {
  if (before === after) return "";
  if (before.includes("\r") && !before.includes("\n") && !after.includes("\n")) {
    return unifiedDiff(before.replaceAll("\r", "\n"), after.replaceAll("\r", "\n"), kept);
  }
  const patch = new Patch(new Side(before), new Side(after));
  for (const change of changesIn(before, after, kept)) {
    patch.add(change);
    if (patch.isFull) break;
  }
  return patch.finish();
}
