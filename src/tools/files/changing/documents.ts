/** Sends a write or an edit to the job for text or to the one for documents. */
import { basename, dirname, isAbsolute, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Failure, orUndefined } from "../../../base/failure.ts";
import { visibleLine } from "../../../base/wording.ts";
import { documentKind } from "../../../files/document_kind.ts";
import type { Call } from "../../../gate/call.ts";
import { reads } from "../../../gate/path_effects.ts";
import type { CheckedPath } from "../../../policy/paths.ts";
import type { JobInput, JobOutput } from "../../../workers/job.ts";
import { revised } from "./revisions.ts";

/** Documents that we do not read either. Extensions that text files also have, such as .key and .pot, are not here. */
const OTHER_DOCUMENT = /\.(doc|ppt|pps|xlsb|xlt|pages|numbers|odg|vsdx?|xps|wpd|mobi|azw3?|djvu)$/i;

export const isDocument = (path: string): boolean =>
  documentKind(path) !== undefined || OTHER_DOCUMENT.test(path);

async function picturePath(call: Call, address: string, document: string): Promise<CheckedPath> {
  const local = /^file:/i.test(address) ? orUndefined(() => fileURLToPath(address)) : address;
  if (!local || /^[a-z][\w+.-]+:/i.test(local)) {
    throw new Failure(
      "input",
      `The picture "${address.slice(0, 60)}" is not a file. Save it in an allowed folder, and give its path.`,
    );
  }
  // Markdown may write a space as %20.
  const path = orUndefined(() => decodeURIComponent(local)) ?? local;
  return await call.check(
    reads(isAbsolute(path) || /^~[\\/]/.test(path) ? path : resolve(dirname(document), path)),
  );
}

export async function newContent(
  call: Call,
  request: JobInput<"edit.write">,
): Promise<JobOutput<"edit.write">> {
  if (!isDocument(request.path)) return await call.job("edit.write", request);
  const pictures = new Map<string, CheckedPath>();
  for (const address of request.content.includes("![") ? await call.job("compose.pictures", request) : []) {
    pictures.set(address, await picturePath(call, address, request.path));
  }
  return await call.job("compose.write", { ...request, pictures });
}

export async function editedContent(
  call: Call,
  request: JobInput<"edit.edit">,
): Promise<JobOutput<"edit.edit">> {
  const { path, edits, encoding } = request;
  const isRtf = /\.rtf$/i.test(path);
  if (isRtf && edits.some(({ new_str }) => /[^\0-\x7f]/.test(new_str))) {
    throw new Failure(
      "input",
      `${path} is edited as RTF source, which writes é as \\u233?. Or have it saved as .docx.`,
    );
  }
  const asText = !isDocument(path) || isRtf || /\.ipynb$/i.test(path) && encoding !== undefined;
  if (asText) return await call.job("edit.edit", request);
  const { notes = [], ...content } = await revised(call, "revise.text", request);
  if (notes.length > 0) call.note(`${visibleLine(basename(path))}: ${notes.join(" ")}`);
  return content;
}
