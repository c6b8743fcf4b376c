/** A Word, Excel or PowerPoint file: a zip of XML parts that name each other through relationships. */
import { Buffer } from "node:buffer";
import { posix } from "node:path";
import { Failure } from "../base/failure.ts";
import type { RegularFile } from "../files/read/regular_file.ts";
import type { JobContext } from "../workers/job.ts";
import { damaged, encrypted } from "./document.ts";
import type { Element } from "./xml.ts";
import { entriesOf, ZipParts } from "./zip_parts.ts";

/** The container of the formats before 2007, in which Office also wraps a file that has a password. */
export function isCompoundFile(file: RegularFile): boolean {
  return file.slice(0, 8).toHex() === "d0cf11e0a1b11ae1";
}

export function isEncryptedPackage(file: RegularFile): boolean {
  return Buffer.from(file.slice(0, file.size)).includes("EncryptedPackage", 0, "utf16le");
}

export interface Relationship {
  readonly id: string;
  /** The last word of its type, such as "styles". */
  readonly type: string;
  /** A part's name, or the address of something outside. */
  readonly target: string;
}

export class OfficePackage extends ZipParts {
  static override async open(file: RegularFile, context: JobContext): Promise<OfficePackage> {
    if (!isCompoundFile(file)) return new OfficePackage(file, await entriesOf(file, context), context);
    if (isEncryptedPackage(file)) throw encrypted();
    throw new Failure("input", "it is in Office's format from before 2007. The person can save it anew.");
  }

  /** The name of the part that holds the document, workbook or presentation. */
  async mainPart(): Promise<string> {
    const main = (await this.relationships("")).find(({ type }) => type === "officeDocument");
    if (main === undefined) throw damaged("it is a zip file with no document in it");
    return main.target;
  }

  async relationships(part: string): Promise<Relationship[]> {
    const folder = posix.dirname(part);
    const list = posix.join(folder, "_rels", `${posix.basename(part)}.rels`);
    if (!this.has(list)) return [];
    return [...await this.elements(list, "Relationship")].map(({ attributes }) => {
      const { Id: id = "", Type: type = "", Target: target = "", TargetMode: mode } = attributes;
      const path = target.replaceAll("\\", "/");
      const inside = posix.join("/", path.startsWith("/") ? "" : folder, path).slice(1);
      const outside = mode === "External" || type.endsWith("/hyperlink");
      return { id, type: posix.basename(type), target: outside ? target : inside };
    });
  }

  /** The outermost elements with these names in the part of that type, which a file need not have. */
  async related(
    among: readonly Relationship[],
    type: string,
    ...names: string[]
  ): Promise<Iterable<Element>> {
    const part = among.find((relationship) => relationship.type === type)?.target;
    return part === undefined || !this.has(part) ? [] : await this.elements(part, ...names);
  }
}
