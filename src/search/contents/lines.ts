/** Matches the lines of one text. The pattern never sees a secret, so no answer can depend on one. */
import { composed, withoutLoneCr } from "../../base/text.ts";
import { visibleText } from "../../base/wording.ts";
import type { Redactor } from "../../policy/redactor.ts";
import { findSecrets, needsContext, type SecretSpan } from "../../policy/secret_patterns.ts";
import { MASK, type Pattern } from "./pattern.ts";

const SHOWN_CHARACTERS = 240;
const SHOWN_BEFORE_MATCH = 80;

export interface Match {
  /** Where the line starts in the text. */
  readonly start: number;
  /** Where the match starts in the text. */
  readonly at: number;
}

/** Matches the line as if its accents were composed, and gives the position in the line as it is. */
function searchDecomposed(line: string, { regex, namesCodePoints }: Pattern): number {
  const index = composed(line).search(regex);
  if (index < 0) return namesCodePoints ? line.search(regex) : -1;
  let at = index;
  for (let short; at < line.length && (short = index - composed(line.slice(0, at)).length) > 0;) at += short;
  return at;
}

export class Lines {
  /** A line of a private key is recognised only by the lines around it, so a text that may hold one is scanned whole. */
  #wholeScan: Map<number, SecretSpan[]> | false | undefined;

  readonly text: string;
  readonly #isComposed: boolean;

  constructor(text: string, private readonly redactor: Redactor) {
    this.text = withoutLoneCr(text);
    this.#isComposed = composed(text) === text;
  }

  /** The first match in each of the first `limit` lines that have one. */
  matches(pattern: Pattern, limit: number): Match[] {
    const { text } = this, { prefilter } = pattern;
    const matches: Match[] = [];
    for (let start = 0; start < text.length && matches.length < limit; start = this.after(start)) {
      if (prefilter && this.#isComposed) {
        prefilter.lastIndex = start;
        const found = prefilter.exec(text);
        if (!found) break;
        start = this.startOf(found.index);
      }
      const at = this.#search(pattern, start);
      if (at >= 0) matches.push({ start, at });
    }
    return matches;
  }

  /** Whether any line holds the texts that a match needs. It takes linear time, whatever the pattern. */
  mayMatch(pattern: Pattern): boolean {
    for (let start = 0; start < this.text.length; start = this.after(start)) {
      if (this.#candidate(pattern, start)) return true;
    }
    return false;
  }

  /** The start of the line that holds `position`. */
  startOf(position: number): number {
    return position === 0 ? 0 : this.text.lastIndexOf("\n", position - 1) + 1;
  }

  /** The start of the next line, or the end of the text. */
  after(start: number): number {
    return this.text.indexOf("\n", start) + 1 || this.text.length;
  }

  /** A line for output: redacted, and if it is long, cut down to the part around `at`. */
  shown(start: number, at = start): string {
    const end = this.#endOf(start);
    const from = this.#whole(Math.max(start, Math.min(at - SHOWN_BEFORE_MATCH, end - SHOWN_CHARACTERS)));
    const to = this.#whole(Math.min(end, from + SHOWN_CHARACTERS));
    const hasSecret = this.#secrets(start, end).length > 0;
    const part = hasSecret ? this.redactor.redactSlice(this.text, from, to) : this.text.slice(from, to);
    return (from > start ? "…" : "") + part.replace(/\p{Cc}/gu, visibleText) + (to < end ? "…" : "");
  }

  /** Moves a cut out of the middle of a surrogate pair. */
  #whole(position: number): number {
    return (this.text.charCodeAt(position) & 0xfc00) === 0xdc00 ? position + 1 : position;
  }

  #endOf(start: number): number {
    const newline = this.text.indexOf("\n", start);
    const end = newline < 0 ? this.text.length : newline;
    return end > start && this.text[end - 1] === "\r" ? end - 1 : end;
  }

  #passes({ filters }: Pattern, line: string): boolean {
    const spellings = this.#isComposed ? line : `${line}\n${composed(line)}`;
    return filters.every((filter) => spellings.search(filter) >= 0);
  }

  /** The line with its secrets masked, if that holds the texts that a match needs. */
  #candidate(pattern: Pattern, start: number): { line: string; secrets: readonly SecretSpan[] } | undefined {
    const end = this.#endOf(start), plain = this.text.slice(start, end);
    if (!this.#passes(pattern, plain)) return undefined;
    const secrets = this.#secrets(start, end);
    if (secrets.length === 0) return { line: plain, secrets };
    let line = "", position = start;
    for (const secret of secrets) {
      line += this.text.slice(position, secret.start) + MASK;
      position = secret.end;
    }
    line += this.text.slice(position, end);
    // A pattern can run out of time, so even whether it is tried must not depend on a secret.
    return this.#passes(pattern, line) ? { line, secrets } : undefined;
  }

  #search(pattern: Pattern, start: number): number {
    const candidate = this.#candidate(pattern, start);
    if (!candidate) return -1;
    const { line, secrets } = candidate;
    const regex = /[^\t -~]/.test(line) ? pattern.regex : pattern.asciiRegex;
    const index = this.#isComposed ? line.search(regex) : searchDecomposed(line, pattern);
    if (index < 0) return -1;
    return secrets.reduce(
      (at, secret) => at > secret.start ? at + secret.end - secret.start - 1 : at,
      start + index,
    );
  }

  #secretsByLine(): Map<number, SecretSpan[]> {
    let start = 0, next = this.after(0);
    return Map.groupBy(findSecrets(this.text), (span) => {
      while (next <= span.start) [start, next] = [next, this.after(next)];
      return start;
    });
  }

  #secrets(start: number, end: number): readonly SecretSpan[] {
    if (this.redactor.key === undefined) return [];
    this.#wholeScan ??= needsContext(this.text) && this.#secretsByLine();
    if (this.#wholeScan) return this.#wholeScan.get(start) ?? [];
    return findSecrets(this.text.slice(start, end))
      .map((span) => ({ ...span, start: start + span.start, end: start + span.end }));
  }
}
