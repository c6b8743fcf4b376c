import { Buffer } from "node:buffer";
import { byteSize } from "../base/wording.ts";
import type { Redactor } from "../policy/redactor.ts";
import { SECRET_REACH } from "../policy/secret_patterns.ts";

/** Collects a stream of any length in fixed memory, keeping its head and its tail. */
export class CappedOutput {
  readonly #half: number;
  /** Each end is kept with a margin, so that a secret that spans the cut is still redacted. */
  readonly #kept: number;
  readonly #head: Uint8Array[] = [];
  #tail: Uint8Array | undefined;
  #tailBytes = 0;
  /** The size of the whole stream, including what was dropped. */
  bytes = 0;

  constructor(private readonly limit: number) {
    this.#half = Math.floor(limit / 2);
    this.#kept = this.#half + SECRET_REACH;
  }

  /** Copies what it keeps, so the caller may reuse `chunk`. */
  push(chunk: Uint8Array): void {
    const room = Math.max(0, this.#kept - this.bytes);
    this.bytes += chunk.length;
    if (room > 0) this.#head.push(Buffer.from(chunk.subarray(0, room)));
    if (chunk.length <= room) return;
    const rest = chunk.subarray(Math.max(room, chunk.length - this.#kept));
    const tail = this.#tail ??= new Uint8Array(3 * this.#kept);
    if (this.#tailBytes + rest.length > tail.length) {
      tail.copyWithin(0, this.#tailBytes - this.#kept, this.#tailBytes);
      this.#tailBytes = this.#kept;
    }
    tail.set(rest, this.#tailBytes);
    this.#tailBytes += rest.length;
  }

  /** The bytes that were kept, not redacted. They are the whole stream if it was within the limit. */
  raw(): Buffer {
    return Buffer.concat([...this.#head, ...this.#tail ? [this.#tail.subarray(0, this.#tailBytes)] : []]);
  }

  /** Redacted, with a line in the middle that says how much was left out. */
  text(base: Redactor): string {
    const redactor = base.forCommandOutput();
    const all = this.raw();
    if (this.bytes <= this.limit) return redactor.redact(all.toString());
    const slice = (from: number, start: number, end: number, to: number): string => {
      const [before, wanted] = [all.toString("utf8", from, start), all.toString("utf8", start, end)];
      const text = before + wanted + all.toString("utf8", end, to);
      return redactor.redactSlice(text, before.length, before.length + wanted.length);
    };
    const headEnd = characterStart(all, this.#half);
    const tailStart = characterStart(all, all.length - this.#half);
    const head = slice(0, 0, headEnd, this.#kept);
    const tail = slice(Math.max(0, all.length - this.#kept), tailStart, all.length, all.length);
    const omitted = this.bytes - headEnd - (all.length - tailStart);
    return `${head}\n[output truncated: ${byteSize(omitted)} of ${
      byteSize(this.bytes)
    } left out here]\n${tail}`;
  }
}

function characterStart(bytes: Uint8Array, at: number): number {
  let start = at;
  while (at - start < 3 && start > 0 && ((bytes[start] ?? 0) & 0xc0) === 0x80) start--;
  return start;
}
