import { crc32, inflateRawSync } from "node:zlib";
import { configure, type FileEntry, Reader } from "@zip.js/zip.js/lib/zip-core-native.js";
import type { RegularFile } from "../read/regular_file.ts";

export { type Entry, type FileEntry, ZipReader, ZipWriter } from "@zip.js/zip.js/lib/zip-core-native.js";

const MAX_SMALL_BYTES = 256 * 1024;
const STORED = 0;
export const DEFLATE = 8;

configure({
  // We are in a worker already, and one that may not start others.
  useWebWorkers: false,
  // This limits the members that are open at once too, and one more would wait five seconds for its turn.
  maxWorkers: Number.MAX_SAFE_INTEGER,
  // Larger chunks of a streamed sheet become strings that V8 is slow to free.
  chunkSize: 32 * 1024,
});

/**
 * A small member's content, inflated in one call: zip.js takes longer to set up its streams than to inflate.
 * Undefined for a large, unusual or damaged member, which zip.js then reads or refuses.
 */
export async function smallContent(entry: FileEntry, file: RegularFile): Promise<Uint8Array | undefined> {
  const { compressionMethod: method, compressedSize, uncompressedSize: size } = entry;
  const isUsual = !entry.encrypted && (method === STORED || method === DEFLATE);
  if (!isUsual || Math.max(size, compressedSize) > MAX_SMALL_BYTES) return undefined;
  try {
    // Makes all of the library's checks of the member's header, and reads no content.
    await entry.getData(undefined as never, { checkOverlappingEntryOnly: true });
    const start = entry.localDirectory?.dataOffset ?? 0;
    const packed = file.slice(start, start + compressedSize);
    const bytes = method === STORED ? packed : inflateRawSync(packed, { maxOutputLength: size + 1 });
    return bytes.length === size && crc32(bytes) === entry.signature ? bytes : undefined;
  } catch {
    return undefined;
  }
}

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
