import { Buffer } from "node:buffer";
import { type Entry, packedContent } from "../../files/archive/zip_library.ts";
import { deflated, type Member, type Packed, stored, ZipWriter } from "../../files/archive/zip_writer.ts";
import type { RegularFile } from "../../files/read/regular_file.ts";
import { damaged, encrypted } from "../document.ts";

/** Makes a zip in memory. Equal input gives equal bytes, because an approval holds only for the same bytes. */
export class ZipBuilder {
  readonly #pieces: Uint8Array[] = [];
  readonly #names = new Set<string>();
  readonly #writer = new ZipWriter((bytes) => this.#pieces.push(bytes));

  add(name: string, content: string | Uint8Array): void {
    this.#add({ name }, deflated(typeof content === "string" ? Buffer.from(content) : content));
  }

  /** For content that is compressed already, such as a picture. */
  store(name: string, bytes: Uint8Array): void {
    this.#add({ name }, stored(bytes));
  }

  /** Copies the compressed bytes of a member of `file` as they are. */
  async copy(entry: Entry, file: RegularFile): Promise<void> {
    const { filename: name, uncompressedSize: size, compressionMethod: method, signature = 0 } = entry;
    if (entry.directory) return this.#add({ name: name.replace(/\/?$/, "/") });
    if (entry.encrypted) throw encrypted();
    const bytes = await packedContent(entry, file) ??
      new Uint8Array(await entry.arrayBuffer({ passThrough: true }));
    this.#add({ name, modified: Number(entry.rawLastModDate) }, { bytes, method, checksum: signature, size });
  }

  close(): Uint8Array {
    this.#writer.close();
    return Buffer.concat(this.#pieces);
  }

  #add(member: Member, content?: Packed): void {
    // Programs differ in which of the two they read.
    if (this.#names.has(member.name)) throw damaged(`it has two parts named ${member.name}`);
    this.#names.add(member.name);
    this.#writer.add(member, content);
  }
}
