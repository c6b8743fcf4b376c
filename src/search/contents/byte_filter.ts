/**
 * Rules out a UTF-8 file without decoding it, which would take as long as matching it. Any long text in the
 * file covers one of the words that are sampled at even steps, so most bytes are never looked at.
 */
import { isAscii, isUtf8 } from "node:buffer";
import { decodeLossy } from "../../base/text.ts";

const WORD_BYTES = 4;
/** With a shorter text, the steps are so small that a regular expression is quicker. */
const MIN_LENGTH = 5;
const MAX_LENGTH = 32;
const MAX_TEXTS = 16;
const HASH_BITS = 14;
/** The filter gives up on a file in which more samples than these look like a text and are not. */
const FALSE_ALARMS = { free: 16, bytesForEachMore: 256 };
/** A binary file nearly always has a NUL this early. */
const HEAD_BYTES = 512;
/** Setting this bit folds ASCII letters. */
const FOLD = 0x20;
/** The characters that match an ASCII one, in another case or once composed, and the most bytes that one takes. */
const STAND_IN = { pattern: /[\u017f\u037e\u1fef\u212a]/, bytes: 3 };
const PART_BYTES = 2048;

const hashOf = (word: number): number => Math.imul(word | FOLD * 0x01010101, 0x9e3779b1) >>> (32 - HASH_BITS);

const markAt = (words: DataView, marks: Uint8Array, at: number): number =>
  marks[hashOf(words.getInt32(at, true))] ?? 0;

/** Whether a `ByteFilter` may rule out a file with these bytes. */
export function isPlainText(bytes: Uint8Array): boolean {
  return !bytes.subarray(0, HEAD_BYTES).includes(0) &&
    (isAscii(bytes) || (isUtf8(bytes) && !hasStandIn(bytes)));
}

/** Most files have few characters beyond ASCII, and only the parts around those are decoded. */
function hasStandIn(bytes: Uint8Array): boolean {
  for (let start = 0; start < bytes.length; start += PART_BYTES) {
    const part = bytes.subarray(start, start + PART_BYTES + STAND_IN.bytes - 1);
    if (!isAscii(part) && STAND_IN.pattern.test(decodeLossy(part))) return true;
  }
  return false;
}

/**
 * The first sample from `at` on whose hash is marked, or -1. Nearly all of a search's own time is spent here, so
 * it is kept apart: the optimised code then lasts whatever the rarer steps meet.
 */
function nextMarked(words: DataView, marks: Uint8Array, at: number, step: number): number {
  const last = words.byteLength - WORD_BYTES;
  for (const end = last - 3 * step; at <= end; at += 4 * step) {
    const four = markAt(words, marks, at) | markAt(words, marks, at + step) |
      markAt(words, marks, at + 2 * step) | markAt(words, marks, at + 3 * step);
    if (four !== 0) break;
  }
  for (; at <= last; at += step) if (markAt(words, marks, at) !== 0) return at;
  return -1;
}

/** Looks for any of some texts, in any case. */
class Sampler {
  readonly #isWordOfText = new Uint8Array(1 << HASH_BITS);
  readonly #step: number;

  private constructor(private readonly texts: readonly Uint8Array[]) {
    this.#step = Math.min(...texts.map(({ length }) => length)) - WORD_BYTES + 1;
    for (const text of texts) {
      const words = new DataView(text.buffer);
      for (let at = 0; at < this.#step; at++) this.#isWordOfText[hashOf(words.getInt32(at, true))] = 1;
    }
  }

  /** Undefined if it would not be quick. */
  static of(texts: readonly string[]): Sampler | undefined {
    const encoded = texts.map((text) => new TextEncoder().encode(text));
    if (texts.length > MAX_TEXTS || encoded.some((text) => text.length < MIN_LENGTH || !isAscii(text))) {
      return;
    }
    return new Sampler(encoded.map((text) => text.slice(0, MAX_LENGTH).map((byte) => byte | FOLD)));
  }

  /** False also where it gives up. */
  findsNone(bytes: Uint8Array): boolean {
    const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const step = this.#step;
    for (let at = 0, alarms = 0; (at = nextMarked(words, this.#isWordOfText, at, step)) >= 0; at += step) {
      if (++alarms > FALSE_ALARMS.free + at / FALSE_ALARMS.bytesForEachMore) return false;
      if (this.#hasTextAround(bytes, at)) return false;
    }
    return true;
  }

  #hasTextAround(bytes: Uint8Array, sample: number): boolean {
    for (const text of this.texts) {
      for (let start = Math.max(0, sample - this.#step + 1); start <= sample; start++) {
        let same = 0;
        while (same < text.length && ((bytes[start + same] ?? 0) | FOLD) === text[same]) same++;
        if (same === text.length) return true;
      }
    }
    return false;
  }
}

export class ByteFilter {
  private constructor(private readonly samplers: readonly Sampler[]) {}

  /** A filter for files that hold a text of each clause, which are tried in order. Undefined if it would not be quick. */
  static of(clauses: readonly (readonly string[])[]): ByteFilter | undefined {
    const samplers = clauses.flatMap((texts) => Sampler.of(texts) ?? []);
    return samplers.length > 0 ? new ByteFilter(samplers) : undefined;
  }

  rulesOut(bytes: Uint8Array): boolean {
    return isPlainText(bytes) && this.samplers.some((sampler) => sampler.findsNone(bytes));
  }
}
