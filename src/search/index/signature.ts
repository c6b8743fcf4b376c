/**
 * A file's signature is a Bloom filter of its grams, the runs of three and of four bytes in its case-folded
 * text. It can say that a text is certainly not in the file, and never that it is.
 */
import type { Clauses } from "../contents/pattern.ts";

const MIN_BITS = 256;
const MAX_BITS = 1 << 19;
/** Fewer bits save memory; more rule out more files. */
const BITS_PER_GRAM = 1.7;
/** Grams are first hashed to this many bits, to tell which are new. */
const HASH_BITS = 19;
/** Enough to rule out nearly any file. */
const MAX_PROBED_GRAMS = 64;

/** Characters that a case-blind regular expression takes as equal come out the same. */
function folded(text: string): Uint8Array {
  const bytes = new TextEncoder().encode(text);
  // `shifted` folds ASCII, which is all that most files have.
  return bytes.length === text.length ? bytes : new TextEncoder().encode(text.toLowerCase().toUpperCase());
}

/** Setting one bit folds ASCII letters. That it also merges some punctuation costs only a little precision. */
const shifted = (gram: number, byte: number): number => gram << 8 | byte | 0x20;
const hashOf = (gram: number): number => Math.imul(gram, 0x9e3779b1) >>> (32 - HASH_BITS);
const lastThree = (gram: number): number => gram & 0xffffff;
/** Scales a hash to a bit of a signature that is `bytes` long. */
const bitOf = (hash: number, bytes: number): number => (hash * bytes * 2 ** (3 - HASH_BITS)) | 0;

export class Signer {
  readonly #seen = new Uint8Array(1 << HASH_BITS);
  readonly #hashes = new Int32Array((1 << HASH_BITS) + 1);

  sign(text: string): Uint8Array {
    const count = this.#collect(folded(text));
    const signature = new Uint8Array(Math.min(MAX_BITS, Math.max(MIN_BITS, count * BITS_PER_GRAM)) >>> 3);
    for (const hash of this.#hashes.subarray(0, count)) {
      this.#seen[hash] = 0;
      const bit = bitOf(hash, signature.length);
      signature[bit >>> 3] = (signature[bit >>> 3] ?? 0) | 1 << (bit & 7);
    }
    return signature;
  }

  /** Puts the distinct hashes of `content` in `#hashes`, and counts them. */
  #collect(content: Uint8Array): number {
    const seen = this.#seen, hashes = this.#hashes;
    let count = 0;
    let gram = shifted(shifted(0, content[0] ?? 0), content[1] ?? 0);
    for (let i = 2; i < content.length; i++) {
      gram = shifted(gram, content[i] ?? 0);
      const three = hashOf(lastThree(gram)), four = hashOf(gram);
      // Without a branch, which the processor would often guess wrong.
      hashes[count] = three;
      count += 1 - (seen[three] ?? 0);
      seen[three] = 1;
      hashes[count] = four;
      count += 1 - (seen[four] ?? 0);
      seen[four] = 1;
    }
    return count;
  }
}

/** Tests signatures for the grams that a pattern needs. */
export class Probe {
  readonly #clauses: readonly (readonly (readonly number[])[])[];

  constructor(clauses: Clauses) {
    this.#clauses = clauses.map((clause) =>
      clause.map((text) => {
        let gram = 0;
        const grams = Array.from(folded(text), (byte) => gram = shifted(gram, byte));
        const hashes = [...grams.slice(3), ...grams.slice(2).map(lastThree)].map(hashOf);
        return [...new Set(hashes)].slice(0, MAX_PROBED_GRAMS);
      })
    );
  }

  /** The signature is the `length` bytes at `start` in `memory`. */
  mayMatch(memory: Uint8Array, start: number, length: number): boolean {
    clauses: for (const clause of this.#clauses) {
      for (const hashes of clause) if (holdsAll(memory, start, length, hashes)) continue clauses;
      return false;
    }
    return true;
  }
}

function holdsAll(memory: Uint8Array, start: number, length: number, hashes: readonly number[]): boolean {
  for (const hash of hashes) {
    const bit = bitOf(hash, length);
    if (((memory[start + (bit >>> 3)] ?? 0) & 1 << (bit & 7)) === 0) return false;
  }
  return true;
}
