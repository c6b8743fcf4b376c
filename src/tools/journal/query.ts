/** What a journal search means. A query is only ever text: it has no operators. Import this on first use. */
import { stemmer } from "stemmer";
import { fold } from "../../base/fold.ts";

const ENCLOSING_PUNCTUATION = /^["'“”‘’«»¿¡(*]+|["'“”‘’«»?!)*,;:.]+$/gu;
const WORD_CHARACTER = /[\p{L}\p{N}]/u;
/** The length, in characters, of an entry that is neither favoured for being short nor marked down. */
const TYPICAL_LENGTH = 200;

interface Term {
  readonly text: string;
  /** What all forms of the word start with. */
  readonly start: string;
  /** Whether a word is another English form of it. */
  hasForm(word: string): boolean;
}

function termOf(text: string): Term {
  if (!/^[A-Z]{4,}$/.test(text)) return { text, start: text, hasForm: () => false };
  const stem = stemmer(text);
  // The stem's last letter need not be in every form: "study" has "studi", and "hoping" has "hope".
  let start = stem.replace(/(?<=..)[ie]$/, "").toUpperCase();
  while (!text.startsWith(start)) start = start.slice(0, -1);
  const stems = new Map<string, string>();
  return { text, start, hasForm: (word) => stems.getOrInsertComputed(word, stemmer) === stem };
}

export class Query {
  readonly #terms: readonly Term[];

  constructor(text: string) {
    const words = fold(text).split(" ").filter((word) => word !== "");
    this.#terms = [...new Set(words.map((word) => word.replace(ENCLOSING_PUNCTUATION, "") || word))].map(
      termOf,
    );
  }

  /** Pieces of text, all of which are in every match. */
  get fragments(): string[] {
    return this.#terms.map(({ start }) => start);
  }

  /**
   * 0 unless the folded text has every term. Otherwise BM25's weighing of repeats and length, with a bonus for a
   * whole word, a smaller one for another form of it, and one for the words in the order given. FTS5's own
   * `bm25()` sees trigrams, not words, and visits every match.
   */
  score(folded: string): number {
    const terms = this.#terms;
    const damping = 1.2 * (0.25 + 0.75 * folded.length / TYPICAL_LENGTH);
    let score = terms.length > 1 && folded.includes(terms.map(({ text }) => text).join(" ")) ? 1 : 0;
    for (const term of terms) {
      let hits = 0, bonus = 0;
      for (let at = folded.indexOf(term.start); at >= 0; at = folded.indexOf(term.start, at + 1)) {
        const worth = bonusAt(folded, at, term);
        if (worth === undefined) continue;
        hits++;
        bonus = Math.max(bonus, worth);
      }
      if (hits === 0) return 0;
      score += hits / (hits + damping) + bonus;
    }
    return score;
  }
}

/** Undefined if the term is not there. */
function bonusAt(folded: string, at: number, { text, hasForm }: Term): number | undefined {
  const startsWord = !WORD_CHARACTER.test(folded.charAt(at - 1));
  const isThere = folded.startsWith(text, at);
  if (isThere && startsWord && !WORD_CHARACTER.test(folded.charAt(at + text.length))) return 1;
  const word = startsWord && /^[A-Z]+/.exec(folded.slice(at, at + 40))?.[0];
  if (word && hasForm(word)) return 0.5;
  return isThere ? 0 : undefined;
}
