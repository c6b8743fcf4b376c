import { stripVTControlCharacters } from "node:util";
import type { Redactor } from "../../policy/redactor.ts";
import { SECRET_REACH } from "../../policy/secret_patterns.ts";

export const RING_LINES = 500;
const RING_CHARACTERS = 1_000_000;
/** What lies before the ring is kept for a while, so that a key whose header has left is still recognised. */
const KEPT = RING_CHARACTERS + SECRET_REACH;

/** The last lines of a stream that never ends, in fixed memory. */
export class RecentLines {
  readonly #decoder = new TextDecoder();
  #text = "";
  #dropped = false;

  push(chunk: Uint8Array): void {
    this.#text += this.#decoder.decode(chunk, { stream: true });
    if (this.#text.length < 2 * KEPT) return;
    this.#text = this.#text.slice(-KEPT);
    this.#dropped = true;
  }

  /** The last `count` lines, redacted and without colours, and whether there were more before them. */
  last(count: number, redactor: Redactor): { text: string; more: boolean } {
    const all = stripVTControlCharacters(this.#text).replaceAll("\r\n", "\n").replace(/\n$/, "");
    let start = all.length + 1;
    for (let lines = Math.min(count, RING_LINES); lines > 0 && start > 0; lines--) {
      start = start < 2 ? 0 : all.lastIndexOf("\n", start - 2) + 1;
    }
    start = Math.max(
      start,
      all.length - RING_CHARACTERS,
      this.#dropped ? Math.min(SECRET_REACH, all.length) : 0,
    );
    return { text: redactor.forCommandOutput().redactSlice(all, start, all.length), more: start > 0 };
  }
}
