/** Finds the bytes of a range of lines, reading little more than it must to get there. */
import type { JobContext } from "../../workers/job.ts";

const CHUNK_BYTES = 64 * 1024;
const LF = 10, CR = 13;

export interface Bytes {
  readonly size: number;
  slice(start: number, end: number): Uint8Array;
}

export interface LineRange {
  /** The first line, counted from 1. */
  readonly offset?: number;
  readonly limit?: number;
  readonly tail?: number;
  /** Where to start instead of `offset`, to go on inside a very long line. */
  readonly byteOffset?: number;
  /** The most bytes to return. */
  readonly budget: number;
}

export interface Window {
  readonly start: number;
  readonly end: number;
  /** Whole lines in the window. */
  readonly lines: number;
  /** Set when the budget ended the window early: between lines, or inside one that is too long by itself. */
  readonly cut?: "between" | "inside";
}

export class LineFinder {
  /** Bytes in a code unit. */
  readonly unit: number;
  readonly #lowByte: number;

  constructor(
    private readonly bytes: Bytes,
    encoding: string,
    private readonly context: Pick<JobContext, "checkpoint">,
  ) {
    this.unit = encoding.startsWith("utf-16") ? 2 : 1;
    this.#lowByte = encoding === "utf-16be" ? 1 : 0;
  }

  window({ offset = 1, limit = Infinity, tail, byteOffset, budget }: LineRange): Window {
    const room = this.#aligned(budget);
    if (tail !== undefined) return this.#lastLines(tail, room);
    const { size } = this.bytes;
    const skipped = this.#skip(0, offset - 1, size);
    const first = byteOffset === undefined
      ? skipped.lines < offset - 1 ? size : skipped.end
      : this.#aligned(byteOffset);
    const start = Math.min(first, size);
    const stop = Math.min(size, start + room);
    if (stop === size && limit === Infinity) return { start, end: size, lines: Infinity };
    const { end, lines } = this.#skip(start, limit, stop);
    if (lines === limit) return { start, end, lines };
    if (stop === size) return { start, end: size, lines };
    return lines > 0 ? { start, end, lines, cut: "between" } : { start, end: stop, lines, cut: "inside" };
  }

  #aligned(position: number): number {
    return position - position % this.unit;
  }

  /** The position just after each line break between `from` and `to`. */
  #breaks(from: number, to: number): number[] {
    this.context.checkpoint();
    const { unit } = this;
    // Whether a CR ends a line depends on the two characters after it, as in `withoutLoneCr`.
    const chunk = this.bytes.slice(from, to + 2 * unit);
    const holds = (i: number, code: number) =>
      chunk[i] === code && (unit === 1 || (i % 2 === this.#lowByte && chunk[i ^ 1] === 0));
    const leadsToLf = (i: number) => holds(i + unit, LF) || (holds(i + unit, CR) && holds(i + 2 * unit, LF));
    const after = (code: number) => {
      const found: number[] = [];
      for (let i = chunk.indexOf(code); i >= 0 && i < to - from; i = chunk.indexOf(code, i + 1)) {
        if (holds(i, code) && (code === LF || !leadsToLf(i))) found.push(from + this.#aligned(i) + unit);
      }
      return found;
    };
    const lone = after(CR);
    return lone.length === 0 ? after(LF) : lone.concat(after(LF)).sort((a, b) => a - b);
  }

  /** Passes up to `count` whole lines, going no further than `stop`. */
  #skip(from: number, count: number, stop: number): { end: number; lines: number } {
    let [end, lines] = [from, 0];
    for (let position = from; position < stop && lines < count; position += CHUNK_BYTES) {
      const breaks = this.#breaks(position, Math.min(stop, position + CHUNK_BYTES)).slice(0, count - lines);
      lines += breaks.length;
      end = breaks.at(-1) ?? end;
    }
    return { end, lines };
  }

  #lastLines(count: number, room: number): Window {
    const end = this.bytes.size;
    const floor = this.#aligned(Math.max(0, end - room));
    let [start, lines] = [end, 0];
    for (let position = this.#aligned(end); position > floor && lines < count; position -= CHUNK_BYTES) {
      const starts = this.#breaks(Math.max(floor, position - CHUNK_BYTES), position).filter((at) => at < end);
      const taken = starts.slice(Math.max(0, starts.length - (count - lines)));
      lines += taken.length;
      start = taken[0] ?? start;
    }
    if (lines === count) return { start, end, lines };
    if (floor === 0) return { start: 0, end, lines: lines + 1 };
    return lines > 0 ? { start, end, lines, cut: "between" } : { start: floor, end, lines, cut: "inside" };
  }
}
