/** Narrows a replacement to the words that differ, so that the others keep their formatting. */
import { diffArrays } from "diff";
import type { Patch } from "./xml_source.ts";

/** Beyond this many differences, comparing takes too long and the text is replaced as a whole. */
const MAX_EDIT_LENGTH = 2000;

const wordsIn = (text: string): string[] => text.match(/[\p{L}\p{N}\p{M}]+|[^]/gu) ?? [];
const linesIn = (text: string): string[] => text.split(/(\n)/).filter(Boolean);

function differences(before: string[], after: string[], isSame = (a: string, b: string) => a === b): Patch[] {
  const parts = diffArrays(before, after, { maxEditLength: MAX_EDIT_LENGTH, comparator: isSame });
  if (parts === undefined) return [{ start: 0, end: before.join("").length, text: after.join("") }];
  const patches: Patch[] = [];
  let at = 0;
  for (const { added, removed, value } of parts) {
    const text = value.join("");
    const end = added ? at : at + text.length;
    if (added || removed) {
      const open = patches.at(-1)?.end === at ? patches.pop() : undefined;
      patches.push({ start: open?.start ?? at, end, text: (open?.text ?? "") + (added ? text : "") });
    }
    at = end;
  }
  return patches;
}

export const shifted = (patch: Patch, by: number): Patch => ({
  ...patch,
  start: patch.start + by,
  end: patch.end + by,
});

/** "103" to "104" changes only the last digit, which may be a raised one. */
function trimmed(before: string, { start, end, text }: Patch): Patch {
  const [old, fresh] = [[...before.slice(start, end)], [...text]];
  let [head, tail] = [0, 0];
  const room = Math.min(old.length, fresh.length) - 1;
  while (head < room && old[head] === fresh[head]) head++;
  while (head + tail < room && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++;
  return {
    start: start + old.slice(0, head).join("").length,
    end: end - old.slice(old.length - tail).join("").length,
    text: fresh.slice(head, fresh.length - tail).join(""),
  };
}

function byWord(before: string, after: string): Patch[] {
  const phrases: Patch[][] = [];
  for (const patch of differences(wordsIn(before), wordsIn(after))) {
    const phrase = phrases.at(-1);
    if (phrase && before.slice(phrase.at(-1)?.end, patch.start) === " ") phrase.push(patch);
    else phrases.push([patch]);
  }
  // A rewritten phrase shares only its spaces with the old one, and bold must not land on a chance word of it.
  return phrases.flatMap((phrase) => {
    const wordForWord = phrase.every(({ start, end, text }) =>
      /^\S+$/.test(text) && /^\S+$/.test(before.slice(start, end))
    );
    const text = phrase.map(({ text }) => text).join(" ");
    return wordForWord ? phrase : [{ start: phrase[0]?.start ?? 0, end: phrase.at(-1)?.end ?? 0, text }];
  }).map((patch) => trimmed(before, patch));
}

/** In ascending order. Lines that stay are found first, so that a word is never matched across them. */
export function changesBetween(before: string, after: string): Patch[] {
  return differences(linesIn(before), linesIn(after), (a, b) => a === b && a !== "\n").flatMap((block) => {
    const old = before.slice(block.start, block.end);
    const [oldLines, newLines] = [old.split("\n"), block.text.split("\n")];
    if (oldLines.length !== newLines.length) {
      return byWord(old, block.text).map((it) => shifted(it, block.start));
    }
    let next = block.start;
    return oldLines.flatMap((line, i) => {
      const start = next;
      next += line.length + 1;
      return line === newLines[i] ? [] : byWord(line, newLines[i] ?? "").map((it) => shifted(it, start));
    });
  });
}
