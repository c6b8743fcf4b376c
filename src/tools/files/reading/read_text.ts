import type { Call } from "../../../gate/call.ts";
import { Failure } from "../../../platform/failure.ts";
import { documentKind } from "../../../policy/documents.ts";
import type { TextRequest, TextSlice } from "../../../sandbox/jobs/read/text.ts";

export interface DocumentPart {
  readonly pages?: string;
  readonly sheet?: string;
  readonly range?: string;
}

/** Lines of a text file, or of the text in a document. */
export async function readText(
  call: Call,
  request: TextRequest,
  part: DocumentPart = {},
): Promise<TextSlice> {
  if (documentKind(request.path)) {
    return call.job("read.lines", {
      ...request,
      text: await call.job("documents.read", { path: request.path, ...part }),
    });
  }
  if (Object.values(part).some((value) => value !== undefined)) {
    throw new Failure(
      "input",
      "pages is for PDFs, and sheet and range for spreadsheets. For text, use offset and limit.",
    );
  }
  return call.job("read.text", request);
}
