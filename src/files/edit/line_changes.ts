/** Finds the lines in which two texts differ, in time and memory that grow with their size and no faster. */
import { diffArrays } from "diff";

/** Finding the shortest diff is quadratic in its length, so it is tried for this many lines at a time. */
const MAX_EDITS = 100;
const MAX_ANCHOR_DEPTH = 8;

/** A part of the old text, and what stands for it in the new one. */
export type Change = readonly [oldStart: number, oldEnd: number, newStart: number, newEnd: number];

/** Where each line starts, and then where the text ends. */
function lineStarts(text: string): Int32Array {
  const after = (start: number) => text.indexOf("\n", start) + 1 || text.length;
  let count = 0;
  for (let at = 0; at < text.length; at = after(at)) count++;
  const starts = new Int32Array(count + 1);
  for (let i = 0, at = 0; i < count;) starts[++i] = at = after(at);
  return starts;
}

/** Numbers lines so that equal ones get equal numbers. A `Map` of strings would take ten times the memory. */
function lineIds(count: number, lineAt: (index: number) => string): Int32Array {
  const ids = new Int32Array(count);
  const slots = new Int32Array(2 ** Math.ceil(Math.log2(count * 1.5))).fill(-1);
  const mask = slots.length - 1;
  for (let i = 0; i < count; i++) {
    const line = lineAt(i);
    let hash = 0x811c9dc5;
    for (let at = 0; at < line.length; at++) hash = Math.imul(hash ^ line.charCodeAt(at), 0x1000193);
    let slot = (hash ^ hash >>> 15) & mask, first;
    while ((first = slots[slot] ?? -1) >= 0 && lineAt(first) !== line) slot = (slot + 1) & mask;
    ids[i] = first >= 0 ? first : slots[slot] = i;
  }
  return ids;
}

/** The indexes of a longest rising run of `values`, not counting negative ones. */
function longestRising(values: Int32Array): Int32Array {
  const tails = new Int32Array(values.length), previous = new Int32Array(values.length);
  let length = 0;
  values.forEach((value, i) => {
    if (value < 0) return;
    let low = 0;
    for (let high = length; low < high;) {
      const middle = (low + high) >>> 1;
      if ((values[tails[middle] ?? 0] ?? 0) < value) low = middle + 1;
      else high = middle;
    }
    previous[i] = tails[low - 1] ?? -1;
    tails[low] = i;
    length = Math.max(length, low + 1);
  });
  for (let i = length - 1; i > 0; i--) tails[i - 1] = previous[tails[i] ?? 0] ?? 0;
  return tails.subarray(0, length);
}

const ABSENT = -1, REPEATED = -2;

/** Compares ranges of `ids`, which holds the old lines and then the new ones. */
class Comparison {
  /** For each id: where it stands on one side of the range being looked at, or `ABSENT`, or `REPEATED`. */
  readonly #inOld: Int32Array;
  readonly #inNew: Int32Array;

  constructor(private readonly ids: Int32Array) {
    this.#inOld = new Int32Array(ids.length);
    this.#inNew = new Int32Array(ids.length);
  }

  /** A short diff is the shortest one. A long one is split at the lines that stand once on each side. */
  *changes([a, aEnd, b, bEnd]: Change, depth = 0): Generator<Change, void> {
    const { ids } = this;
    while (a < aEnd && b < bEnd && ids[a] === ids[b]) a++, b++;
    while (a < aEnd && b < bEnd && ids[aEnd - 1] === ids[bEnd - 1]) aEnd--, bEnd--;
    const range: Change = [a, aEnd, b, bEnd];
    if (a === aEnd && b === bEnd) return;
    if (a === aEnd || b === bEnd || aEnd - a + bEnd - b === 2) return yield range;
    const shortest = this.#shortest(range, MAX_EDITS);
    if (shortest) return yield* shortest;

    this.#locate(range);
    const twins = ids.subarray(a, aEnd).map((id) =>
      this.#inOld[id] === REPEATED ? ABSENT : this.#inNew[id] ?? ABSENT
    );
    const anchors = depth < MAX_ANCHOR_DEPTH ? longestRising(twins) : [];
    if (anchors.length === 0) return yield* this.#stepwise(range);
    for (const anchor of anchors) {
      const [line, twin] = [range[0] + anchor, twins[anchor] ?? 0];
      if (a < line || b < twin) yield* this.changes([a, line, b, twin], depth + 1);
      a = line + 1, b = twin + 1;
    }
    yield* this.changes([a, aEnd, b, bEnd], depth + 1);
  }

  #locate([a, aEnd, b, bEnd]: Change): void {
    const [old, fresh] = [this.ids.subarray(a, aEnd), this.ids.subarray(b, bEnd)];
    for (const side of [old, fresh]) side.forEach((id) => this.#inOld[id] = this.#inNew[id] = ABSENT);
    old.forEach((id, i) => this.#inOld[id] = this.#inOld[id] === ABSENT ? a + i : REPEATED);
    fresh.forEach((id, i) => this.#inNew[id] = this.#inNew[id] === ABSENT ? b + i : REPEATED);
  }

  #shortest([a, aEnd, b, bEnd]: Change, maxEditLength: number): Change[] | undefined {
    // The library only indexes and slices its lists, which a typed array can do.
    const side = (start: number, end: number) => this.ids.subarray(start, end) as unknown as number[];
    return diffArrays(side(a, aEnd), side(b, bEnd), { maxEditLength })?.flatMap(
      ({ added, removed, count }) => {
        const change: Change = [a, a += added ? 0 : count, b, b += removed ? 0 : count];
        return added || removed ? [change] : [];
      },
    );
  }

  /** For a range, just located, in which every shared line repeats: compares a few lines at a time. */
  *#stepwise([a, aEnd, b, bEnd]: Change): Generator<Change, void> {
    const { ids } = this;
    while (a < aEnd && b < bEnd) {
      const [oldStart, newStart] = [a, b];
      while (a < aEnd && this.#inNew[ids[a] ?? 0] === ABSENT) a++;
      while (b < bEnd && this.#inOld[ids[b] ?? 0] === ABSENT) b++;
      if (a > oldStart || b > newStart) yield [oldStart, a, newStart, b];
      else if (ids[a] === ids[b]) a++, b++;
      else {
        const window: Change = [a, Math.min(aEnd, a + MAX_EDITS), b, Math.min(bEnd, b + MAX_EDITS)];
        const found = this.#shortest(window, Infinity) ?? [window];
        // The later changes may be due only to where the window ends.
        for (const change of found.slice(0, Math.ceil(found.length / 2))) {
          yield change;
          [, a, , b] = change;
        }
      }
    }
    if (a < aEnd || b < bEnd) yield [a, aEnd, b, bEnd];
  }
}

/** In order, as positions in the texts. One may start where the last ended. */
export function* lineChanges(before: string, after: string): Generator<Change, void> {
  if (before !== after && [before, after].every((text) => text.lastIndexOf("\n", text.length - 2) < 0)) {
    return yield [0, before.length, 0, after.length];
  }
  const [old, fresh] = [lineStarts(before), lineStarts(after)];
  const oldCount = old.length - 1, count = oldCount + fresh.length - 1;
  const ids = lineIds(
    count,
    (i) =>
      i < oldCount
        ? before.slice(old[i], old[i + 1])
        : after.slice(fresh[i - oldCount], fresh[i - oldCount + 1]),
  );
  for (const [a, aEnd, b, bEnd] of new Comparison(ids).changes([0, oldCount, oldCount, count])) {
    yield [old[a] ?? 0, old[aEnd] ?? 0, fresh[b - oldCount] ?? 0, fresh[bEnd - oldCount] ?? 0];
  }
}
