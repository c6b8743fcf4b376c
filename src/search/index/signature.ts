/**
 * A file's signature is a Bloom filter of its case-folded trigrams, sized to how many it has. It can say that
 * a text is certainly not in the file, and never that it is.
 */
import type { Clauses } from "../contents/pattern.ts";

const MIN_BITS = 256;
const MAX_BITS = 1 << 18;
/** Fewer bits save memory; more rule out more files. */
const BITS_PER_TRIGRAM = 4;
/** Trigrams are first hashed to this many bits, to tell which are new. */
const HASH_BITS = 18;
/** Enough to rule out nearly any file. */
const MAX_PROBED_TRIGRAMS = 24;

/** Characters that a case-blind regular expression takes as equal come out the same. */
export function folded(text: string): Uint8Array {
  return new TextEncoder().encode(text.toLowerCase().toUpperCase());
}

/** Setting one bit folds ASCII letters. That it also merges some punctuation costs only a little precision. */
const shifted = (trigram: number, byte: number): number => (trigram << 8 | byte | 0x20) & 0xffffff;
const hashOf = (trigram: number): number => Math.imul(trigram, 0x9e3779b1) >>> (32 - HASH_BITS);
/** Scales a hash to a bit of a signature that is `bytes` long. */
const bitOf = (hash: number, bytes: number): number => (hash * bytes * 2 ** (3 - HASH_BITS)) | 0;

/** A place in `Signatures`. */
export interface Signature {
  readonly offset: number;
  readonly bytes: number;
}

/** All signatures, end to end in one block of memory. The system backs it only as it fills. */
export class Signatures {
  readonly #memory: Uint8Array;
  readonly #seen = new Uint8Array(1 << HASH_BITS);
  readonly #hashes = new Int32Array(1 << HASH_BITS);
  #used = 0;

  constructor(budget: number) {
    this.#memory = new Uint8Array(budget);
  }

  get spent(): boolean {
    return this.#used + MAX_BITS / 8 > this.#memory.length;
  }

  /** Undefined once the budget is spent. */
  add(text: string): Signature | undefined {
    if (this.spent) return undefined;
    const count = this.#collect(folded(text));
    const bytes = Math.min(MAX_BITS, Math.max(MIN_BITS, count * BITS_PER_TRIGRAM)) >>> 3;
    const offset = this.#used;

    const memory = this.#memory;
    for (const hash of this.#hashes.subarray(0, count)) {
      this.#seen[hash] = 0;
      const bit = bitOf(hash, bytes);
      const at = offset + (bit >>> 3);
      memory[at] = (memory[at] ?? 0) | 1 << (bit & 7);
    }

    this.#used += bytes;
    return { offset, bytes };
  }

  holdsAll({ offset, bytes }: Signature, hashes: readonly number[]): boolean {
    for (const hash of hashes) {
      const bit = bitOf(hash, bytes);
      if (((this.#memory[offset + (bit >>> 3)] ?? 0) & 1 << (bit & 7)) === 0) return false;
    }
    return true;
  }

  /** Puts the distinct hashes of `content` in `#hashes`, and counts them. */
  #collect(content: Uint8Array): number {
    const seen = this.#seen, hashes = this.#hashes;
    let count = 0;
    let trigram = shifted(shifted(0, content[0] ?? 0), content[1] ?? 0);
    for (let i = 2; i < content.length; i++) {
      trigram = shifted(trigram, content[i] ?? 0);
      const hash = hashOf(trigram);
      // Without a branch, which the processor would often guess wrong.
      hashes[count] = hash;
      count += 1 - (seen[hash] ?? 0);
      seen[hash] = 1;
    }
    return count;
  }
}

/** Tests signatures for the trigrams that a pattern needs. */
export class Probe {
  readonly #clauses: readonly (readonly (readonly number[])[])[];

  constructor(clauses: Clauses) {
    this.#clauses = clauses.map((clause) =>
      clause.map((text) => {
        let trigram = 0;
        const hashes = Array.from(folded(text), (byte) => hashOf(trigram = shifted(trigram, byte))).slice(2);
        return [...new Set(hashes)].slice(0, MAX_PROBED_TRIGRAMS);
      })
    );
  }

  mayMatch(signatures: Signatures, signature: Signature): boolean {
    clauses: for (const clause of this.#clauses) {
      for (const hashes of clause) if (signatures.holdsAll(signature, hashes)) continue clauses;
      return false;
    }
    return true;
  }
}
