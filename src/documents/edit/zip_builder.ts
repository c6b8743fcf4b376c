import { crc32, deflateRawSync } from "node:zlib";
import { Uint8ArrayReader, Uint8ArrayWriter } from "@zip.js/zip.js/lib/zip-core-native.js";
import { DEFLATE, type Entry, type FileSource, ZipWriter } from "../../files/archive/zip_library.ts";

/** Makes a zip in memory. Equal input gives equal bytes, because an approval holds only for the same bytes. */
export class ZipBuilder {
  readonly #writer = new ZipWriter(new Uint8ArrayWriter(), {
    // The date that Office gives every part.
    lastModDate: new Date(1980, 0, 1),
    extendedTimestamp: false,
    dataDescriptor: false,
  });

  async add(name: string, content: string | Uint8Array): Promise<void> {
    const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
    // One call takes less time than setting up zip.js's own deflating stream.
    await this.#writer.add(name, new Uint8ArrayReader(deflateRawSync(bytes)), {
      passThrough: true,
      compressionMethod: DEFLATE,
      uncompressedSize: bytes.length,
      crc32: crc32(bytes),
    });
  }

  /** For content that is compressed already, such as a picture. */
  async store(name: string, bytes: Uint8Array): Promise<void> {
    await this.#writer.add(name, new Uint8ArrayReader(bytes), { level: 0 });
  }

  /** Copies members of another zip as they are, headers and all. Adding them one by one takes far longer. */
  async copy(source: FileSource, filter: (entry: Entry) => boolean): Promise<void> {
    await this.#writer.appendZip(source, { filter });
  }

  close(): Promise<Uint8Array> {
    return this.#writer.close();
  }
}
