/** Documents as text. */
import { asFailure, Failure } from "../base/failure.ts";
import { type DocumentKind, documentKind } from "../files/document_kind.ts";
import { RegularFile } from "../files/read/regular_file.ts";
import type { CheckedPath } from "../policy/paths.ts";
import type { JobContext } from "../workers/job.ts";
import type { Selection } from "./document.ts";
import { withReader } from "./readers.ts";

export interface DocumentRequest extends Selection {
  readonly path: CheckedPath;
}

const PAGED: readonly DocumentKind[] = ["pdf", "presentation", "odp", "epub", "notebook"];

/** Caches the last text, which paging by `offset` asks for again. Hashing costs far less than parsing. */
class LastRead {
  key = "";
  text = "";
}

/** A document's text, already redacted. */
export async function read({ path, ...selection }: DocumentRequest, context: JobContext): Promise<string> {
  const kind = documentKind(path);
  if (kind === undefined) throw new Failure("input", `${path} is not a document.`);
  for (const name of ["pages", "sheet", "range"] as const) {
    if (selection[name] === undefined || (name === "pages" ? PAGED.includes(kind) : kind === "spreadsheet")) {
      continue;
    }
    const owner = name === "pages" ? "PDFs, slides, books and notebooks" : "spreadsheets";
    throw new Failure("input", `${name} applies only to ${owner}. Use offset and limit for ${path}.`);
  }
  using file = new RegularFile(path);
  try {
    return await withReader(file, kind, async ({ textOf }) => {
      const key = JSON.stringify([kind, file.sha256(context), selection]);
      const last = context.singleton(LastRead);
      if (last.key !== key) Object.assign(last, { key, text: await textOf(file, selection, context) });
      return last.text;
    });
  } catch (error) {
    const reason = asFailure(error);
    throw new Failure(reason.kind, `cannot read ${path}: ${reason.message}`);
  }
}
