import { createHash } from "node:crypto";
import { attempting, Failure } from "../../../platform/failure.ts";
import { realPath } from "../../../platform/real_path.ts";
import { byteSize } from "../../../platform/wording.ts";
import type { JobContext } from "../../job.ts";

const CHUNK_BYTES = 1024 * 1024;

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

/** An open ordinary file. Pipes and devices are refused unopened, since reading them may never end. */
export class RegularFile {
  readonly info: Deno.FileInfo;
  readonly #file: Deno.FsFile;

  /** `path` is a real path that the policy allows. */
  constructor(readonly path: string) {
    const seen = attempting(`read ${path}`, () => Deno.lstatSync(path));
    if (!seen.isFile) {
      const hint = seen.isDirectory ? " Use fs_list." : "";
      throw new Failure("input", `${path} is a ${typeName(seen)}, not a regular file.${hint}`);
    }
    this.#file = attempting(`read ${path}`, () => Deno.openSync(path));
    this.info = this.#file.statSync();
    // Deno follows links, so one swapped in since the check would lead out of the roots.
    if (realPath(path) !== path) {
      this.#file.close();
      throw new Failure("conflict", `${path} was replaced by a link while it was being opened.`);
    }
  }

  get size(): number {
    return this.info.size;
  }

  /** Fewer bytes come back if the file ends first. */
  slice(start: number, end: number): Uint8Array {
    const bytes = new Uint8Array(Math.max(0, Math.min(end, this.size) - start));
    let filled = 0;
    attempting(`read ${this.path}`, () => {
      this.#file.seekSync(start, Deno.SeekMode.Start);
      for (let count = 1; count > 0 && filled < bytes.length; filled += count) {
        count = this.#file.readSync(bytes.subarray(filled)) ?? 0;
      }
    });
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

  sha256({ checkpoint }: Pick<JobContext, "checkpoint">): string {
    const hash = createHash("sha256");
    for (let start = 0; start < this.size; start += CHUNK_BYTES) {
      checkpoint();
      hash.update(this.slice(start, start + CHUNK_BYTES));
    }
    return hash.digest("hex");
  }

  [Symbol.dispose](): void {
    this.#file.close();
  }
}
