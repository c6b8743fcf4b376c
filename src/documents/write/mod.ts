/** Works out the bytes of a new document. Nothing is written here. */
import { asFailure, Failure } from "../../base/failure.ts";
import { byteSize } from "../../base/wording.ts";
import { withoutOurNotes } from "../../files/edit/keep_secrets.ts";
import { type NewContent, requireHash, write as writeText } from "../../files/edit/new_content.ts";
import { unifiedDiff } from "../../files/edit/unified_diff.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import { hasPlaceholder } from "../../policy/redactor.ts";
import type { JobContext } from "../../workers/job.ts";
import { isNotebook } from "../edit/notebook.ts";
import { extensionOf, openIfExists, type Target } from "../edit/target.ts";
import { requireStorable } from "../edit/xml_source.ts";
import { read } from "../mod.ts";
import { allSpans, parseMarkdown, plainText } from "./markdown.ts";
import { loadPictures } from "./pictures.ts";

const MAX_MARKDOWN_CHARACTERS = 2 * 1024 * 1024;
const FROM_MARKDOWN = ["docx", "pdf"];

/** The documents that are text, and how to tell that content is one. */
const TEXT_FORMATS = new Map([
  ["ipynb", { fits: isNotebook, form: 'JSON with a list of "cells"' }],
  ["rtf", { fits: (text: string) => /^\s*\{\\rtf/.test(text), form: "RTF source, starting with {\\rtf" }],
]);

interface Request extends Target {
  readonly content: string;
  readonly append: boolean;
  readonly encoding?: string;
}

function blocksOf({ path, content }: Request) {
  if (content.length > MAX_MARKDOWN_CHARACTERS) {
    throw new Failure(
      "limit",
      `A document is made from at most ${byteSize(MAX_MARKDOWN_CHARACTERS)} of Markdown.`,
    );
  }
  if (/^\s*(%PDF-|JVBERi0|UEsDB|<!doctype html|<html|<\?xml)/i.test(content)) {
    throw new Failure(
      "input",
      `Give the content of ${path} as Markdown, not as HTML, XML, base64 or the file's own bytes.`,
    );
  }
  return parseMarkdown(withoutOurNotes(content, path).replace(/^\ufeff/, ""));
}

/** The addresses of the pictures that `write` needs. The gate checks each as a path. */
export function pictures(request: Request): string[] {
  if (request.append || !FROM_MARKDOWN.includes(extensionOf(request.path))) return [];
  return [...new Set(allSpans(blocksOf(request)).flatMap(({ picture }) => picture ?? []))];
}

async function bytesOf(
  request: Request,
  paths: ReadonlyMap<string, CheckedPath>,
  context: JobContext,
): Promise<Uint8Array> {
  const { path, content } = request;
  if (extensionOf(path) === "xlsx") {
    const { workbookFile } = await import("./spreadsheet.ts");
    return await workbookFile(withoutOurNotes(content, path).replace(/^\ufeff/, ""), context.checkpoint);
  }
  const report = { blocks: blocksOf(request), pictures: loadPictures(paths) };
  requireStorable(content + plainText(allSpans(report.blocks)));
  if (extensionOf(path) === "docx") return await (await import("./word.ts")).wordFile(report);
  const { pdfFile } = await import("./pdf.ts");
  try {
    return await pdfFile(report, context);
  } catch (error) {
    if (error instanceof Failure || paths.size === 0) throw error;
    throw new Failure("input", `A picture seems to be damaged (${asFailure(error).message.slice(0, 200)}).`);
  }
}

export async function write(
  request: Request & { pictures: ReadonlyMap<string, CheckedPath> },
  context: JobContext,
): Promise<NewContent> {
  const { path, content } = request;
  const extension = extensionOf(path);
  const textFormat = TEXT_FORMATS.get(extension);
  if (request.append) {
    const instead = extension === "xlsx" ? "fs_edit_cells" : "fs_edit, with its last words as old_str";
    throw new Failure("input", `${path} is a document, and appending text would destroy it. Use ${instead}.`);
  }
  if (textFormat?.fits(withoutOurNotes(content, path).replace(/^\ufeff/, ""))) {
    return writeText(request, context);
  }
  if (textFormat) {
    throw new Failure(
      "input",
      `The content of ${path} must be ${textFormat.form}. Or write a .docx from Markdown.`,
    );
  }
  if (![...FROM_MARKDOWN, "xlsx"].includes(extension)) {
    throw new Failure(
      "input",
      `A .${extension} document cannot be written. fs_write makes .docx and .pdf from Markdown, and .xlsx from CSV.`,
    );
  }
  if (hasPlaceholder(content)) {
    throw new Failure(
      "input",
      `Writing a [REDACTED:…] placeholder to ${path} would lose its secret. Leave it out, or edit the file.`,
    );
  }
  using file = openIfExists(path);
  const replaces = file?.sha256(context) ?? null;
  requireHash(request, replaces);
  const bytes = await bytesOf(request, request.pictures, context);
  const old = file?.size ? await read({ path }, context).catch(() => undefined) : "";
  const diff = unifiedDiff(
    old && `${old}\n` || "",
    context.redactor.redactForReview(content.replace(/\n?$/, "\n")),
  );
  return { bytes, replaces, patch: diff };
}
