import { Failure } from "../../../base/failure.ts";
import { documentKind, isStoredAsText } from "../../../files/document_kind.ts";
import type { TextRequest, TextSlice } from "../../../files/read/text.ts";
import type { Call } from "../../../gate/call.ts";

/** Lines of a text file, or of the text in a document. */
export async function readText(
  call: Call,
  request: TextRequest,
  part: { pages?: string; sheet?: string; range?: string } = {},
): Promise<TextSlice> {
  const kind = documentKind(request.path);
  if (kind && !(isStoredAsText(kind) && request.encoding !== undefined)) {
    return call.job("read.lines", {
      ...request,
      text: await call.job("documents.read", { path: request.path, ...part }),
    });
  }
  if (Object.values(part).some((value) => value !== undefined)) {
    throw new Failure(
      "input",
      "pages is for PDFs, slides, books and notebooks, and sheet and range for spreadsheets. For text, use offset and limit.",
    );
  }
  return call.job("read.text", request);
}
