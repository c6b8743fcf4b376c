/** Replaces words in the text cells of a workbook, on every sheet. */
import { Failure } from "../../../base/failure.ts";
import { counted } from "../../../base/wording.ts";
import { unedited } from "../../../files/edit/edited_text.ts";
import { redactedSearch } from "../../../files/edit/new_content.ts";
import { matchesOf, type Replacement, splice } from "../../../files/edit/splice.ts";
import type { RegularFile } from "../../../files/read/regular_file.ts";
import type { JobContext } from "../../../workers/job.ts";
import type { Passage } from "../../document.ts";
import { passagesOf } from "../../sheets/reader.ts";
import type { Edited } from "../edited.ts";
import { PackageEdit } from "../package_edit.ts";
import type { SheetPlace } from "./formulas.ts";
import { Workbook } from "./workbook.ts";
import { firstFew, setCells } from "./workbook_edit.ts";

interface TextCell extends SheetPlace {
  readonly place: string;
  readonly before: string;
  text: string;
}

const places = (passages: readonly Passage[]): string => firstFew(passages.map(({ place }) => place));

const holds = (text: string, { old_str, new_str }: Replacement): boolean =>
  matchesOf(text.normalize(), { old_str: old_str.normalize(), new_str, replace_all: true }, false).length > 0;

export async function editText(
  file: RegularFile,
  asked: readonly Replacement[],
  context: JobContext,
): Promise<Edited> {
  const edits = asked.map((edit) => ({ ...edit, old_str: redactedSearch(edit.old_str, context.redactor) }));
  // Secrets are already redacted here, so a match says nothing about them.
  const found = (await passagesOf(file, context)).filter(({ text }) => {
    context.checkpoint();
    return edits.some((edit) => holds(text, edit));
  }).toArray();
  const workbook = await Workbook.open(await PackageEdit.open(file, context), context);
  await workbook.load(found.flatMap(({ cell }) => cell?.sheet ?? []));
  const [cells, left]: [TextCell[], Passage[]] = [[], []];
  for (const { cell, place, text } of found) {
    if (cell && workbook.source(cell.sheet).holdsText(cell)) {
      cells.push({ ...cell, place, text, before: text });
    } else left.push({ place, text });
  }

  let count = 0;
  for (const [i, edit] of edits.entries()) {
    context.checkpoint();
    const where = edits.length > 1 ? `${file.path} (edit ${i + 1})` : file.path;
    const matching = cells.filter(({ text }) => holds(text, edit));
    if (matching.length === 0) {
      const others = left.filter(({ text }) => holds(text, edit));
      const hint = others.length > 0
        ? `It is in ${places(others)} Set a number, date or formula with fs_edit_cells.`
        : "It must be within one cell, as fs_read or fs_search shows it.";
      throw new Failure("input", `old_str not found in the text cells of ${where}.\n${hint}`);
    }
    if (matching.length > 1 && !edit.replace_all) {
      throw new Failure(
        "input",
        `old_str matches ${counted(matching.length, "cell")} of ${where}: ${
          places(matching)
        } Set replace_all, or use fs_edit_cells for one.`,
      );
    }
    for (const cell of matching) {
      const edited = splice(unedited(cell.text), edit, `${cell.place} of ${where}`);
      cell.text = edited.text;
      count += edited.count;
    }
  }

  // The apostrophe keeps the new text from being taken for a number or a formula.
  const entries = cells.filter(({ text, before }) => text !== before)
    .map(({ sheet, row, column, text }) => ({ sheet, row, column, typed: `'${text}` }));
  const { notes = [], ...edited } = await setCells(workbook, Map.groupBy(entries, ({ sheet }) => sheet), {
    file,
    context,
  });
  const unchanged = left.length > 0 ? [`Not replaced outside text cells: ${places(left)}`] : [];
  return { ...edited, count, notes: [...unchanged, ...notes] };
}
