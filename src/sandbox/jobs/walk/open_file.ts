import { closeSync, constants, openSync, readSync } from "node:fs";

/** An entry that became a link or a pipe since it was listed is neither followed nor waited for. */
const FLAGS = constants.O_RDONLY | (constants.O_NOFOLLOW ?? 0) | (constants.O_NONBLOCK ?? 0);

/** Runs `use` on a descriptor. `node:fs` opens and reads in half the time that `Deno.openSync` takes. */
export function withFile<T>(path: string, use: (descriptor: number) => T): T {
  const descriptor = openSync(path, FLAGS);
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Reads on into `buffer` from `start` until `end` or the end of the file, and returns how far it got. */
export function fill(descriptor: number, buffer: Uint8Array, start = 0, end = buffer.length): number {
  while (start < end) {
    const read = readSync(descriptor, buffer, start, end - start, null);
    if (read === 0) break;
    start += read;
  }
  return start;
}
