/** Keeps bash alive for the jobs that a line starts with `&`, and tells when the rest of the line is done. */
import { Buffer } from "node:buffer";
import type { ExaminedCommand } from "./check.ts";

export function startsJobs({ script }: ExaminedCommand): boolean {
  return script.steps.some((step) => step.type === "command" && step.command.background);
}

export class JobsLeft {
  /** The exit code of the line itself, once only its jobs are left. */
  code: number | undefined;
  readonly #mark = `jobs-${crypto.randomUUID()}:`;

  /** Descriptor 19 is our stderr, wherever the line points its own. */
  readonly around = (command: string): string =>
    `exec 19>&2; trap '{ code=$?; set +ex; } 2>/dev/null; if [ -n "$(jobs -rp)" ]; then ` +
    `printf "${this.#mark}%03d" $code >&19; wait; fi; exit $code' EXIT; ${command}`;

  /** A chunk of stderr without the mark. */
  strip(chunk: Uint8Array): Uint8Array {
    const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    const at = this.code === undefined ? bytes.indexOf(this.#mark) : -1;
    if (at < 0) return chunk;
    const end = at + this.#mark.length;
    this.code = Number(bytes.toString("latin1", end, end + 3));
    return Buffer.concat([bytes.subarray(0, at), bytes.subarray(end + 3)]);
  }
}
