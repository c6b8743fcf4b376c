import { configure, Reader } from "@zip.js/zip.js/lib/zip-core-native.js";
import type { RegularFile } from "../read/regular_file.ts";

export { type Entry, ZipReader, ZipWriter } from "@zip.js/zip.js/lib/zip-core-native.js";

// We are in a worker already, and one that may not start others.
// Larger chunks of a streamed sheet become strings that V8 is slow to free.
configure({ useWebWorkers: false, chunkSize: 32 * 1024 });

/** Lets zip.js read a file piece by piece. */
export class FileSource extends Reader<RegularFile> {
  constructor(private readonly file: RegularFile, private readonly checkpoint: () => void) {
    super(file);
    this.size = file.size;
  }

  override readUint8Array(start: number, length: number): Promise<Uint8Array> {
    this.checkpoint();
    return Promise.resolve(this.file.slice(start, start + length));
  }
}
