/**
 * Rules out an ASCII file before it is made into a string, by looking for a few plain texts in any letter
 * case. Wherever a text of n bytes lies, four of them start at a multiple of n - 3, so only those are tried.
 */
import { folded } from "../index/signature.ts";

/** For shorter texts, or more of them, a regular expression is quicker. */
const MIN_NEEDLE_BYTES = 4;
const MAX_NEEDLES = 64;
/** Bounds the work at one position. */
const MAX_NEEDLE_BYTES = 24;
/** A text shorter than this is known by three bytes, for a longer stride. */
const LONG_NEEDLE_BYTES = 8;
const HASH_BITS = 14;
/** Setting one bit folds ASCII letters. That it also merges some signs lets only a few more files through. */
const FOLD = 0x20;

interface Gram {
  readonly needle: Uint8Array;
  readonly offset: number;
}

export class Needles {
  readonly #stride: number;
  /** Folds four bytes at once, and blanks the last if it does not count. */
  readonly #mask: number;
  readonly #isUsed = new Uint8Array(1 << HASH_BITS);
  readonly #grams = new Map<number, Gram[]>();

  /** Undefined if it would not pay. */
  static of(texts: readonly string[]): Needles | undefined {
    const needles = texts.map((text) => folded(text).subarray(0, MAX_NEEDLE_BYTES));
    const shortest = Math.min(...needles.map(({ length }) => length));
    return shortest >= MIN_NEEDLE_BYTES && needles.length <= MAX_NEEDLES
      ? new Needles(needles, shortest)
      : undefined;
  }

  private constructor(needles: readonly Uint8Array[], shortest: number) {
    const isLong = shortest >= LONG_NEEDLE_BYTES;
    this.#stride = shortest - (isLong ? 3 : 2);
    this.#mask = isLong ? 0x20202020 : 0xff202020 | 0;
    for (const needle of needles) {
      const view = new DataView(Uint8Array.of(...needle, 0).buffer);
      for (let offset = 0; offset < this.#stride; offset++) {
        const slot = slotAt(view, offset, this.#mask);
        this.#isUsed[slot] = 1;
        this.#grams.set(slot, [...this.#grams.get(slot) ?? [], { needle, offset }]);
      }
    }
  }

  /** False only if none of the texts is in the first `length` bytes. `view` holds at least one more. */
  mayBeIn(view: DataView, length: number): boolean {
    const last = length - 3;
    for (let at = this.#next(view, 0, last); at <= last; at = this.#next(view, at + this.#stride, last)) {
      for (const { needle, offset } of this.#grams.get(slotAt(view, at, this.#mask)) ?? []) {
        const start = at - offset;
        if (start >= 0 && start + needle.length <= length && isAt(view, start, needle)) return true;
      }
    }
    return false;
  }

  /** By itself, since a call inside this loop would halve its speed. */
  #next(view: DataView, at: number, last: number): number {
    const isUsed = this.#isUsed, stride = this.#stride, mask = this.#mask;
    while (at <= last && isUsed[slotAt(view, at, mask)] === 0) at += stride;
    return at;
  }
}

const slotAt = (view: DataView, at: number, mask: number): number =>
  Math.imul(view.getInt32(at, true) | mask, 0x2545f491) >>> (32 - HASH_BITS);

function isAt(view: DataView, start: number, needle: Uint8Array): boolean {
  for (let i = 0; i < needle.length; i++) {
    if ((view.getUint8(start + i) | FOLD) !== ((needle[i] ?? 0) | FOLD)) return false;
  }
  return true;
}
