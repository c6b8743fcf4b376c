/** The zip file around an Office, OpenDocument or EPUB document, with limits on what is unpacked. */
import { unescape } from "node:querystring";
import { Failure } from "../base/failure.ts";
import { decodeText, formatOf } from "../base/text.ts";
import { type FileEntry, FileSource, smallContent, ZipReader } from "../files/archive/zip_library.ts";
import type { RegularFile } from "../files/read/regular_file.ts";
import type { JobContext } from "../workers/job.ts";
import { damaged, inflatesTooFar, MAX_INFLATED_BYTES, MAX_STREAMED_BYTES } from "./document.ts";
import { type Element, ElementParser, elementsIn } from "./xml.ts";

const MAX_PARTS = 20_000;

/** Names ignore case, and some producers write them with backslashes or a leading slash. */
export function partKey(name: string): string {
  return name.replaceAll("\\", "/").replace(/^\//, "").toLowerCase();
}

export async function entriesOf(file: RegularFile, context: JobContext): Promise<Map<string, FileEntry>> {
  const entries = new Map<string, FileEntry>();
  const zip = new ZipReader(new FileSource(file, context.checkpoint), { checkSignature: true });
  for await (const entry of zip.getEntriesGenerator()) {
    context.checkpoint();
    if (!entry.directory) entries.set(partKey(entry.filename), entry);
    if (entries.size > MAX_PARTS) throw new Failure("limit", `it has more than ${MAX_PARTS} parts.`);
  }
  return entries;
}

export class ZipParts {
  #inflatable = MAX_INFLATED_BYTES;
  #streamable = MAX_STREAMED_BYTES;
  /** The parts that are being unpacked. zip.js holds on to each until it is read to its end or cancelled. */
  readonly #streams = new Set<ReadableStreamDefaultReader>();

  protected constructor(
    private readonly file: RegularFile,
    private readonly entries: ReadonlyMap<string, FileEntry>,
    private readonly context: JobContext,
  ) {}

  static async open(file: RegularFile, context: JobContext): Promise<ZipParts> {
    return new ZipParts(file, await entriesOf(file, context), context);
  }

  /** Ends the streams that were left half read. Leaving a loop ends its stream by itself. */
  [Symbol.dispose](): void {
    for (const reader of this.#streams) this.#cancel(reader);
  }

  has(part: string): boolean {
    return this.#find(part) !== undefined;
  }

  async text(part: string): Promise<string> {
    const entry = this.#entry(part);
    // zip.js stops at an entry's declared size, so a false size cannot get past the limit.
    this.#inflatable -= entry.uncompressedSize;
    if (this.#inflatable < 0) throw inflatesTooFar();
    const text = decodeText(
      await smallContent(entry, this.file) ?? new Uint8Array(await entry.arrayBuffer()),
    );
    if (text === undefined) throw damaged(`${part} is not text`);
    return text;
  }

  /** The outermost elements with these names. */
  async elements(part: string, ...names: string[]): Promise<Iterable<Element>> {
    return elementsIn(await this.text(part), names, this.context.checkpoint);
  }

  /** Like `elements`, but unpacks only as far as the caller reads. For `headers`, see `ElementParser`. */
  async *stream(part: string, names: string[], headers?: string[]): AsyncGenerator<Element, void> {
    const parser = new ElementParser(names, headers);
    let pending = 0;
    for await (const text of this.chunks(part)) {
      pending += text.length;
      if (pending > MAX_INFLATED_BYTES) throw inflatesTooFar();
      for (const element of parser.write(text, this.context.checkpoint)) {
        pending = 0;
        yield element;
      }
    }
    parser.close();
  }

  async *chunks(part: string): AsyncGenerator<string, void> {
    const entry = this.#entry(part);
    if (entry.uncompressedSize > this.#streamable) throw inflatesTooFar(MAX_STREAMED_BYTES);
    const whole = await smallContent(entry, this.file);
    let decoder: TextDecoder | undefined;
    for await (const bytes of whole ? [whole] : this.#inflating(entry)) {
      this.context.checkpoint();
      this.#streamable -= bytes.length;
      decoder ??= new TextDecoder(formatOf(bytes).encoding, { fatal: true });
      yield decoder.decode(bytes, { stream: true });
    }
  }

  async *#inflating(entry: FileEntry): AsyncGenerator<Uint8Array, void> {
    const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
    // A failure before the first byte would otherwise leave the reader waiting.
    entry.getData(writable).catch((error) => writable.abort(error)).catch(() => {});
    const reader = readable.getReader();
    this.#streams.add(reader);
    try {
      for (let bytes; (bytes = (await reader.read()).value);) yield bytes;
    } finally {
      this.#cancel(reader);
    }
  }

  #cancel(reader: ReadableStreamDefaultReader): void {
    this.#streams.delete(reader);
    reader.cancel().catch(() => {});
  }

  /** A reference to a part is a URL, which may or may not be escaped as the name in the zip is. */
  #find(part: string): FileEntry | undefined {
    return this.entries.get(partKey(part)) ?? this.entries.get(partKey(unescape(part)));
  }

  #entry(part: string): FileEntry {
    const entry = this.#find(part);
    if (entry === undefined) throw damaged(`${part} is missing`);
    return entry;
  }
}
