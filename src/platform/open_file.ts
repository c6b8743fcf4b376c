/** Opens the many files of a walk at the least cost. For a single named file, use `RegularFile`. */
import fs from "node:fs";
import { realPath } from "./real_path.ts";

// Importing `constants` by name would make the bundle load the streams of node:fs too.
const { closeSync, constants, fstatSync, lstatSync, openSync, readSync } = fs;

/** An entry that became a pipe since it was listed is not waited for. */
const FLAGS = constants.O_RDONLY | (constants.O_NONBLOCK ?? 0);

/**
 * Runs `use` on the file at a real path. Under scoped permissions Deno follows links whatever the flags, so
 * one swapped in since the listing is caught afterwards. That costs more than reading a small file, and is
 * left out where `reveals` says that the result will show nothing of the content.
 */
export function withFile<T>(
  path: string,
  use: (descriptor: number) => T,
  reveals?: (result: T) => boolean,
): T {
  const descriptor = openSync(path, FLAGS);
  try {
    const result = use(descriptor);
    if (reveals?.(result) === false || isAt(path, descriptor)) return result;
    throw Object.assign(new Error("it was replaced while it was being read"), { code: "ESTALE" });
  } finally {
    closeSync(descriptor);
  }
}

function isAt(path: string, descriptor: number): boolean {
  const [opened, named] = [fstatSync(descriptor), lstatSync(path)];
  return opened.ino === named.ino && opened.dev === named.dev && realPath(path) === path;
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
