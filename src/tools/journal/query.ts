/** What a journal search means. A query is only ever text: it has no operators. */
import { fold } from "../../base/fold.ts";

const ENCLOSING_PUNCTUATION = /^["'“”‘’«»¿¡(*]+|["'“”‘’«»?!)*,;:.]+$/gu;
const WORD_CHARACTER = /[\p{L}\p{N}]/u;
/** The length, in characters, of an entry that is neither favoured for being short nor marked down. */
const TYPICAL_LENGTH = 200;

/** The folded words, all of which an entry must contain. */
export function termsOf(query: string): string[] {
  const words = fold(query).split(" ").filter((word) => word !== "");
  return [...new Set(words.map((word) => word.replace(ENCLOSING_PUNCTUATION, "") || word))];
}

/** Enough runs of three characters to cover a term. One that is shorter has none. */
export function trigramsOf(term: string): string[] {
  const characters = [...term];
  if (characters.length < 3) return [];
  return Array.from({ length: Math.ceil(characters.length / 3) }, (_, index) => {
    const start = Math.min(index * 3, characters.length - 3);
    return characters.slice(start, start + 3).join("");
  });
}

/**
 * BM25's weighing of repeats and length, with a whole word worth more than part of one, and a bonus for the
 * words in the order given. FTS5's own `bm25()` sees trigrams, not words, and visits every match.
 */
export function relevance(folded: string, terms: readonly string[]): number {
  const damping = 1.2 * (0.25 + 0.75 * folded.length / TYPICAL_LENGTH);
  let score = terms.length > 1 && folded.includes(terms.join(" ")) ? 1 : 0;
  for (const term of terms) {
    let hits = 0, wholeWord = false;
    for (let at = folded.indexOf(term); at >= 0; at = folded.indexOf(term, at + term.length)) {
      hits++;
      wholeWord ||= !WORD_CHARACTER.test(folded.charAt(at - 1) + folded.charAt(at + term.length));
    }
    score += hits / (hits + damping) + (wholeWord ? 1 : 0);
  }
  return score;
}
