/** Works out what an edit would make of a document. Nothing is written here. */
import { asFailure, Failure } from "../../base/failure.ts";
import { byteSize } from "../../base/wording.ts";
import { requireHash } from "../../files/edit/new_content.ts";
import type { Replacement } from "../../files/edit/splice.ts";
import type { RegularFile } from "../../files/read/regular_file.ts";
import type { JobContext } from "../../workers/job.ts";
import { damaged, MAX_FILE_BYTES } from "../document.ts";
import { isUnchanged } from "../unchanged.ts";
import type { Edited } from "./edited.ts";
import type { CellsRequest } from "./sheets/workbook_edit.ts";
import { extensionOf, openIfExists, type Target } from "./target.ts";

type EditedFile = Edited & { readonly replaces: string };

const OFFICE_TEXT = /^(do[ct]|p[po]t|pps)[xm]$/;
const WORKBOOK = /^xl[st][xm]$/;

async function editing(
  target: Target,
  context: JobContext,
  edit: (file: RegularFile) => Promise<Edited>,
): Promise<EditedFile> {
  const { path } = target;
  using file = openIfExists(path);
  if (!file) throw new Failure("input", `${path} does not exist. To create it, use fs_write.`);
  if (file.size > MAX_FILE_BYTES) {
    throw new Failure(
      "limit",
      `${path} is ${byteSize(file.size)}; documents are edited up to ${byteSize(MAX_FILE_BYTES)}.`,
    );
  }
  const replaces = file.sha256(context);
  requireHash(target, replaces);
  try {
    const edited = await edit(file);
    if (!isUnchanged(file, replaces, context)) {
      throw new Failure("conflict", `Conflict: ${path} was saved while it was being edited. Try again.`);
    }
    if (edited.patch === "") throw new Failure("input", `The edit leaves the text of ${path} as it is.`);
    return { ...edited, replaces };
  } catch (error) {
    // Whatever a parser throws is about the bytes that it was given. The readers' messages start with "it".
    const { kind, message } = error instanceof Failure ? error : damaged(asFailure(error).message);
    const reason = message.replace(/(?<=^The nearest match is) at line \d+/m, " this");
    throw new Failure(kind, /^its? /.test(reason) ? `cannot edit ${path}: ${reason}` : reason);
  }
}

/** What an edit of the file would now give as `replaces`. */
export function version({ path }: Target, context: JobContext): string | undefined {
  using file = openIfExists(path);
  return file && file.size <= MAX_FILE_BYTES ? file.sha256(context) : undefined;
}

function textEditor(path: string) {
  const extension = extensionOf(path);
  if (extension === "ipynb") return import("./notebook.ts");
  if (OFFICE_TEXT.test(extension)) return import("./office_text.ts");
  if (WORKBOOK.test(extension)) return import("./sheets/cell_text.ts");
  throw new Failure(
    "input",
    `${path} is a document that cannot be edited as text. Only .docx, .pptx, .ipynb and .xlsx can be, so the person must save it as one of those first.`,
  );
}

export async function text(
  request: Target & { edits: readonly Replacement[] },
  context: JobContext,
): Promise<EditedFile> {
  const { editText } = await textEditor(request.path);
  return editing(request, context, (file) => editText(file, request.edits, context));
}

export async function cells(request: Target & CellsRequest, context: JobContext): Promise<EditedFile> {
  if (!WORKBOOK.test(extensionOf(request.path))) {
    throw new Failure(
      "input",
      `${request.path} is not an .xlsx or .xlsm file. Change a CSV file with fs_edit; have any other workbook saved as .xlsx.`,
    );
  }
  const { editCells } = await import("./sheets/workbook_edit.ts");
  return editing(request, context, (file) => editCells(file, request, context));
}
