/** Changes some parts of an Office file. The others are copied without being unpacked. */
import { posix } from "node:path";
import { Failure } from "../../base/failure.ts";
import { FileSource } from "../../files/archive/zip_library.ts";
import type { RegularFile } from "../../files/read/regular_file.ts";
import type { JobContext } from "../../workers/job.ts";
import { damaged } from "../document.ts";
import { OfficePackage } from "../office_package.ts";
import { partKey } from "../zip_parts.ts";
import { element, parseSource, type Patch, patched, type SourceElement } from "./xml_source.ts";
import { ZipBuilder } from "./zip_builder.ts";

const CONTENT_TYPES = "[Content_Types].xml";

const relationshipsPart = (part: string): string =>
  posix.join(posix.dirname(part), "_rels", `${posix.basename(part)}.rels`);

export class PackageEdit {
  /** By `partKey`. A removed part has no text. */
  readonly #changed = new Map<string, { readonly name: string; readonly text: string | undefined }>();

  private constructor(
    readonly original: OfficePackage,
    private readonly file: RegularFile,
    private readonly context: JobContext,
  ) {}

  static async open(file: RegularFile, context: JobContext): Promise<PackageEdit> {
    const original = await OfficePackage.open(file, context);
    if (original.has("_xmlsignatures/origin.sigs")) {
      throw new Failure("input", `${file.path} is digitally signed, and an edit would break the signature.`);
    }
    return new PackageEdit(original, file, context);
  }

  has(part: string): boolean {
    return this.#changed.has(partKey(part)) || this.original.has(part);
  }

  async text(part: string): Promise<string> {
    return this.#changed.get(partKey(part))?.text ?? await this.original.text(part);
  }

  async root(part: string): Promise<SourceElement> {
    this.context.checkpoint();
    return parseSource(await this.text(part));
  }

  set(part: string, xml: string): void {
    const text = xml.replace(/^(<\?xml[^>]*encoding=["'])utf-16\w*/i, "$1UTF-8");
    this.#changed.set(partKey(part), { name: part, text });
  }

  async patch(part: string, patchesFor: (root: SourceElement) => Patch[]): Promise<void> {
    const root = await this.root(part);
    const xml = patched(root.source, patchesFor(root));
    if (xml !== root.source) this.set(part, xml);
  }

  /** Adds a part that `owner` refers to, and returns the id of that relationship. */
  async add(
    owner: string,
    { part, xml, type, contentType }: { part: string; xml: string; type: string; contentType: string },
  ): Promise<string> {
    this.set(part, xml);
    await this.patch(CONTENT_TYPES, (root) => {
      const entry = element(`${root.prefix}Override`, { PartName: `/${part}`, ContentType: contentType });
      return [root.changed({}, root.content + entry)];
    });
    let number = 1;
    await this.patch(relationshipsPart(owner), (root) => {
      const taken = new Set(root.children.map(({ attributes }) => attributes.Id));
      while (taken.has(`rId${number}`)) number++;
      // Strict files have a namespace of their own, which the link to a sheet shows.
      const sibling = root.children.find(({ attributes }) =>
        /\/(work|chart)sheet$/.test(attributes.Type ?? "")
      );
      const entry = element(`${root.prefix}Relationship`, {
        Id: `rId${number}`,
        Type: sibling?.attributes.Type?.replace(/\w+$/, type),
        Target: posix.relative(`/${posix.dirname(owner)}`, `/${part}`),
      });
      return [root.changed({}, root.content + entry)];
    });
    return `rId${number}`;
  }

  async remove(owner: string, { id, target }: { id: string; target: string }): Promise<void> {
    const without = (name: string, value: string) => (root: SourceElement) =>
      root.children.filter(({ attributes }) => partKey(attributes[name] ?? "") === partKey(value))
        .map((entry) => entry.replacedBy(""));
    await this.patch(CONTENT_TYPES, without("PartName", target));
    await this.patch(relationshipsPart(owner), without("Id", id));
    this.#changed.set(partKey(target), { name: target, text: undefined });
  }

  async bytes(): Promise<Uint8Array> {
    const zip = new ZipBuilder();
    /** How the file spells the names of the changed parts. */
    const spellings = new Map<string, string>();
    await zip.copy(new FileSource(this.file, this.context.checkpoint), ({ filename }) => {
      const key = [filename, encodeURI(filename)].map(partKey).find((key) => this.#changed.has(key));
      if (key === undefined) return true;
      // Programs differ in which of the two they read.
      if (spellings.has(key)) throw damaged(`it has two parts named ${filename}`);
      spellings.set(key, filename);
      return false;
    });
    for (const [key, { name, text }] of this.#changed) {
      if (text !== undefined) await zip.add(spellings.get(key) ?? name, text);
    }
    return zip.close();
  }
}
