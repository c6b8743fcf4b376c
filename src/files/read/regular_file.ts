import { createHash } from "node:crypto";
import { attempting, Failure } from "../../base/failure.ts";
import { byteSize } from "../../base/wording.ts";
import { realPath } from "../../platform/real_path.ts";
import type { JobContext } from "../../workers/job.ts";

const CHUNK_BYTES = 1024 * 1024;

type Checkpoint = Pick<JobContext, "checkpoint">;

/** Hashing more than this would make a small question slow. */
export const MAX_HASHED_BYTES = 100 * 1024 * 1024;

export function typeName(info: Deno.FileInfo): string {
  if (info.isFile || info.isDirectory) return info.isFile ? "file" : "directory";
  return info.isSymlink
    ? "symbolic link"
    : info.isFifo
    ? "named pipe (FIFO)"
    : info.isSocket
    ? "socket"
    : "device";
}

/**
 * Opens the ordinary file at a real path. Pipes and devices are refused unopened, since reading them may
 * never end.
 */
export function openRegular(path: string, options: Deno.OpenOptions = { read: true }): Deno.FsFile {
  const action = `${options.write || options.append ? "write" : "read"} ${path}`;
  const seen = attempting(action, () => Deno.lstatSync(path));
  if (!seen.isFile) {
    const hint = seen.isDirectory ? " Use fs_list." : "";
    throw new Failure("input", `${path} is a ${typeName(seen)}, not a regular file.${hint}`);
  }
  const file = attempting(action, () => Deno.openSync(path, options));
  // Deno follows links, so one swapped in since the check would lead out of the roots.
  if (realPath(path) === path) return file;
  file.close();
  throw new Failure("conflict", `${path} was replaced by a link while it was being opened.`);
}

/** The bytes of a file from `start` on. */
export function* chunksOf(path: string, context: Checkpoint, start = 0): Generator<Uint8Array, void> {
  using file = new RegularFile(path);
  yield* file.chunks(context, start);
}

export function sha256Of(chunks: Iterable<Uint8Array>): string {
  const hash = createHash("sha256");
  for (const chunk of chunks) hash.update(chunk);
  return hash.digest("hex");
}

/** An ordinary file that is open for reading. */
export class RegularFile {
  readonly info: Deno.FileInfo;
  readonly #file: Deno.FsFile;
  #position = 0;

  /** `path` is a real path that the policy allows. */
  constructor(readonly path: string) {
    this.#file = openRegular(path);
    this.info = this.#file.statSync();
  }

  get size(): number {
    return this.info.size;
  }

  /** Fewer bytes come back if the file ends first. */
  slice(start: number, end: number): Uint8Array {
    const bytes = new Uint8Array(Math.max(0, Math.min(end, this.size) - start));
    let filled = 0;
    attempting(`read ${this.path}`, () => {
      if (start !== this.#position) this.#file.seekSync(start, Deno.SeekMode.Start);
      this.#position = NaN;
      for (let count = 1; count > 0 && filled < bytes.length; filled += count) {
        count = this.#file.readSync(bytes.subarray(filled)) ?? 0;
      }
    });
    this.#position = start + filled;
    return bytes.subarray(0, filled);
  }

  /** `limitName` completes "more than the 20 MB …". */
  whole(limit: number, limitName: string): Uint8Array {
    if (this.size <= limit) return this.slice(0, this.size);
    throw new Failure(
      "limit",
      `${this.path} is ${byteSize(this.size)}, more than the ${byteSize(limit)} ${limitName}.`,
    );
  }

  *chunks({ checkpoint }: Checkpoint, start = 0): Generator<Uint8Array, void> {
    for (; start < this.size; start += CHUNK_BYTES) {
      checkpoint();
      yield this.slice(start, start + CHUNK_BYTES);
    }
  }

  sha256(context: Checkpoint): string {
    return sha256Of(this.chunks(context));
  }

  [Symbol.dispose](): void {
    this.#file.close();
  }
}
