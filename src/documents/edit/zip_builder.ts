import { Uint8ArrayReader, Uint8ArrayWriter } from "@zip.js/zip.js/lib/zip-core-native.js";
import { type Entry, ZipWriter } from "../../files/archive/zip_library.ts";

/** Makes a zip in memory. Equal input gives equal bytes, because an approval holds only for the same bytes. */
export class ZipBuilder {
  readonly #writer = new ZipWriter(new Uint8ArrayWriter(), {
    // The date that Office gives every part.
    lastModDate: new Date(1980, 0, 1),
    extendedTimestamp: false,
    dataDescriptor: false,
    zip64: false,
  });

  async add(name: string, content: string | Uint8Array): Promise<void> {
    const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
    await this.#writer.add(name, new Uint8ArrayReader(bytes));
  }

  /** For content that is compressed already, such as a picture. */
  async store(name: string, bytes: Uint8Array): Promise<void> {
    await this.#writer.add(name, new Uint8ArrayReader(bytes), { level: 0 });
  }

  /** Copies the compressed bytes as they are. */
  async copy(entry: Entry): Promise<void> {
    const { filename, rawLastModDate, uncompressedSize, compressionMethod, signature } = entry;
    if (entry.directory) return void await this.#writer.add(filename, undefined, { directory: true });
    const packed = new Uint8Array(await entry.arrayBuffer({ passThrough: true }));
    await this.#writer.add(filename, new Uint8ArrayReader(packed), {
      passThrough: true,
      rawLastModDate: Number(rawLastModDate),
      uncompressedSize,
      compressionMethod,
      signature,
    });
  }

  close(): Promise<Uint8Array> {
    return this.#writer.close();
  }
}
