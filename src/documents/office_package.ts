/** A Word or Excel file: a zip of XML parts that name each other through relationships. */
import { Buffer } from "node:buffer";
import { posix } from "node:path";

import { Failure } from "../base/failure.ts";
import { decodeText } from "../base/text.ts";
import { type Entry, FileSource, ZipReader } from "../files/archive/zip_library.ts";
import type { RegularFile } from "../files/read/regular_file.ts";
import type { JobContext } from "../workers/job.ts";
import { damaged, encrypted, inflatesTooFar, MAX_INFLATED_BYTES } from "./document.ts";
import { type Element, elementsIn } from "./xml.ts";

const MAX_PARTS = 20_000;
/** The container of the formats before 2007, in which Office also wraps a file that has a password. */
const COMPOUND_FILE = "d0cf11e0a1b11ae1";

type FileEntry = Extract<Entry, { directory: false }>;

export interface Relationship {
  readonly id: string;
  /** The last word of its type, such as "styles". */
  readonly type: string;
  /** A part's name, or the address of something outside. */
  readonly target: string;
}

export class OfficePackage {
  #inflatable = MAX_INFLATED_BYTES;

  private constructor(
    private readonly entries: ReadonlyMap<string, FileEntry>,
    private readonly context: JobContext,
  ) {}

  static async open(file: RegularFile, context: JobContext): Promise<OfficePackage> {
    if (file.slice(0, 8).toHex() === COMPOUND_FILE) {
      if (Buffer.from(file.slice(0, file.size)).includes("EncryptedPackage", 0, "utf16le")) throw encrypted();
      throw new Failure("input", "it is in Office's format from before 2007. The person can save it anew.");
    }
    const entries = new Map<string, FileEntry>();
    const zip = new ZipReader(new FileSource(file, context.checkpoint), { checkSignature: true });
    for await (const entry of zip.getEntriesGenerator()) {
      context.checkpoint();

      if (!entry.directory) entries.set(entry.filename.toLowerCase(), entry);
      if (entries.size > MAX_PARTS) throw new Failure("limit", `it has more than ${MAX_PARTS} parts.`);
    }
    return new OfficePackage(entries, context);
  }

  /** The name of the part that holds the document or workbook. */
  async mainPart(): Promise<string> {
    const main = (await this.relationships("")).find(({ type }) => type === "officeDocument");
    if (main === undefined) throw damaged("it is a zip file with no document in it");
    return main.target;
  }

  async relationships(part: string): Promise<Relationship[]> {
    const folder = posix.dirname(part);
    const list = posix.join(folder, "_rels", `${posix.basename(part)}.rels`);
    if (!this.entries.has(list.toLowerCase())) return [];
    return [...await this.elements(list, "Relationship")].map(({ attributes }) => {
      const { Id: id = "", Type: type = "", Target: target = "", TargetMode: mode } = attributes;
      const inside = posix.join("/", target.startsWith("/") ? "" : folder, target).slice(1);
      return { id, type: posix.basename(type), target: mode === "External" ? target : inside };
    });
  }

  /** The outermost elements with these names in the part of that type, which a file need not have. */
  async related(
    among: readonly Relationship[],
    type: string,
    ...names: string[]
  ): Promise<Iterable<Element>> {
    const part = among.find((relationship) => relationship.type === type)?.target;
    return part === undefined ? [] : await this.elements(part, ...names);
  }

  async elements(part: string, ...names: string[]): Promise<Iterable<Element>> {
    const entry = this.entries.get(part.toLowerCase());
    if (entry === undefined) throw damaged(`${part} is missing`);
    // zip.js stops at an entry's declared size, so a false size cannot get past the limit.
    this.#inflatable -= entry.uncompressedSize;
    if (this.#inflatable < 0) throw inflatesTooFar();
    const xml = decodeText(new Uint8Array(await entry.arrayBuffer()));
    if (xml === undefined) throw damaged(`${part} is not text`);
    return elementsIn(xml, names, this.context.checkpoint);
  }
}
