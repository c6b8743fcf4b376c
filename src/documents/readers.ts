/** The reader of each kind of document. Each loads, with its library, on first use. */
import { asFailure, Failure } from "../base/failure.ts";
import { byteSize } from "../base/wording.ts";
import type { DocumentKind } from "../files/document_kind.ts";
import type { RegularFile } from "../files/read/regular_file.ts";
import { damaged, MAX_FILE_BYTES, type Reader } from "./document.ts";

const READERS: Readonly<Record<DocumentKind, () => Promise<Reader>>> = {
  pdf: async () => (await import("./pdf/reader.ts")).reader,
  word: async () => (await import("./word/reader.ts")).reader,
  spreadsheet: async () => (await import("./sheets/reader.ts")).reader,
  presentation: async () => (await import("./slides/reader.ts")).reader,
  odt: async () => (await import("./open_document/reader.ts")).textReader,
  odp: async () => (await import("./open_document/reader.ts")).slidesReader,
  rtf: async () => (await import("./rtf/reader.ts")).reader,
  epub: async () => (await import("./epub.ts")).reader,
  notebook: async () => (await import("./notebook.ts")).reader,
};

/** Calls `work` with the file's reader. A failure's message completes "cannot read FILE: …". */
export async function withReader<T>(
  file: RegularFile,
  kind: DocumentKind,
  work: (reader: Reader) => Promise<T>,
): Promise<T> {
  if (file.size > MAX_FILE_BYTES) {
    throw new Failure(
      "limit",
      `it is ${byteSize(file.size)}; documents are read up to ${byteSize(MAX_FILE_BYTES)}.`,
    );
  }
  if (file.size === 0) throw damaged("it is empty");
  const reader = await READERS[kind]();
  try {
    return await work(reader);
  } catch (error) {
    // Whatever a parser throws is about the bytes that it was given.
    throw error instanceof Failure ? error : damaged(asFailure(error).message);
  }
}
