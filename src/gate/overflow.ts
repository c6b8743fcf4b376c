import { Buffer } from "node:buffer";
import { randomId } from "../base/digest.ts";
import { Failure } from "../base/failure.ts";
import { byteSize } from "../base/wording.ts";

/** Room under the cap for the line that says how to get the rest. */
export const CUT_NOTICE_BYTES = 120;
/** A later page leaves room for that line, and for the notes that the gate adds. */
const PAGE_MARGIN_BYTES = 2 * CUT_NOTICE_BYTES + 400;
const MAX_KEPT_CHARACTERS = 32 * 1024 * 1024;
const MAX_KEPT_RESULTS = 32;

/** The longest start of `text` that fits in `bytes` of UTF-8, ending with a line if one ends late enough. */
export function fittingStart(text: string, bytes: number): string {
  const { read } = new TextEncoder().encodeInto(text.slice(0, bytes + 1), new Uint8Array(bytes));
  if (read === text.length) return text;
  const lineEnd = text.lastIndexOf("\n", read - 1) + 1;
  return text.slice(0, lineEnd > read / 2 ? lineEnd : read);
}

/** The size of the first `count` lines. Infinity if there are no more than that. */
export function bytesOfLines(text: string, count: number | undefined): number {
  const lines = count === undefined ? [] : text.split("\n", count + 1);
  return lines.length > (count ?? 0) ? Buffer.byteLength(lines.slice(0, -1).join("\n")) + 1 : Infinity;
}

/** Holds what did not fit in a result, already redacted, until `output_more` asks for it. */
export class Overflow {
  readonly #kept = new Map<string, { principal: string; text: string }>();

  cap(text: string, bytes: number, principal: string): string {
    if (text.length * 3 <= bytes || Buffer.byteLength(text) <= bytes) return text;
    const shown = fittingStart(text, bytes);
    const rest = text.slice(shown.length);
    const id = randomId("out");
    this.#kept.set(id, { principal, text: rest });
    let total = 0;
    for (const [key, kept] of [...this.#kept].reverse()) {
      total += Math.max(kept.text.length, MAX_KEPT_CHARACTERS / MAX_KEPT_RESULTS);
      if (total > MAX_KEPT_CHARACTERS && key !== id) this.#kept.delete(key);
    }
    return `${shown}\n[Output cut here; ${
      byteSize(Buffer.byteLength(rest))
    } more. Continue with output_more(id="${id}").]`;
  }

  /** Cut here rather than by the gate, which would scan all the rest for secrets again with every page. */
  nextPage(id: string, maxBytes: number, principal: string): string {
    const kept = this.#kept.get(id);
    if (kept?.principal !== principal) {
      throw new Failure(
        "input",
        `No output is kept as ${id}. Each id works once, and old ones are dropped; repeat the first call.`,
      );
    }
    this.#kept.delete(id);
    return this.cap(kept.text, maxBytes - PAGE_MARGIN_BYTES, principal);
  }
}
