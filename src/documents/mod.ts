/** PDFs, Word files and spreadsheets as text. Each reader, with its library, loads on first use. */
import { asFailure, Failure } from "../base/failure.ts";
import { byteSize } from "../base/wording.ts";
import { type DocumentKind, documentKind } from "../files/document_kind.ts";
import { RegularFile } from "../files/read/regular_file.ts";
import type { CheckedPath } from "../policy/paths.ts";
import type { JobContext } from "../workers/job.ts";
import { damaged, MAX_FILE_BYTES, type Selection } from "./document.ts";

export interface DocumentRequest extends Selection {
  readonly path: CheckedPath;
}

const READERS = {
  pdf: () => import("./pdf/reader.ts"),
  word: () => import("./word/reader.ts"),
  spreadsheet: () => import("./sheets/reader.ts"),
};

const APPLIES_TO: Readonly<Record<keyof Selection, DocumentKind>> = {
  pages: "pdf",
  sheet: "spreadsheet",
  range: "spreadsheet",
};

/** Caches the last text, which paging by `offset` asks for again. Hashing costs far less than parsing. */
class LastRead {
  key = "";
  text = "";
}

/** A document's text, already redacted. */
export async function read({ path, ...selection }: DocumentRequest, context: JobContext): Promise<string> {
  const kind = documentKind(path);
  if (kind === undefined) throw new Failure("input", `${path} is not a PDF, Word file or spreadsheet.`);
  for (const [name, fits] of Object.entries(APPLIES_TO)) {
    if (fits === kind || selection[name as keyof Selection] === undefined) continue;
    const owner = fits === "pdf" ? "PDFs" : "spreadsheets";
    throw new Failure("input", `${name} applies only to ${owner}. Use offset and limit for ${path}.`);
  }
  using file = new RegularFile(path);
  if (file.size > MAX_FILE_BYTES) {
    throw new Failure(
      "limit",
      `${path} is ${byteSize(file.size)}; documents are read up to ${byteSize(MAX_FILE_BYTES)}.`,
    );
  }
  const { textOf } = await READERS[kind]();
  try {
    if (file.size === 0) throw damaged("it is empty");
    const key = JSON.stringify([kind, file.sha256(context), selection]);
    const last = context.singleton(LastRead);
    if (last.key !== key) Object.assign(last, { key, text: await textOf(file, selection, context) });
    return last.text;
  } catch (error) {
    // Whatever a parser throws is about the bytes that it was given.
    const reason = error instanceof Failure ? error : damaged(asFailure(error).message);
    throw new Failure(reason.kind, `cannot read ${path}: ${reason.message}`);
  }
}
