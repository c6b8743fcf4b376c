/** Replaces text in a Word or PowerPoint file. */
import { Failure } from "../../base/failure.ts";
import { unedited } from "../../files/edit/edited_text.ts";
import { hiddenSecrets, withSecretsRestored } from "../../files/edit/keep_secrets.ts";
import { redactedSearch } from "../../files/edit/new_content.ts";
import { matchesOf, type Replacement, splice } from "../../files/edit/splice.ts";
import type { RegularFile } from "../../files/read/regular_file.ts";
import { placeholderSpans, type Redactor } from "../../policy/redactor.ts";
import type { JobContext } from "../../workers/job.ts";
import { damaged } from "../document.ts";
import type { OfficePackage } from "../office_package.ts";
import { asTyped } from "../typography.ts";
import { type Edited, labelledDiff, wouldShow } from "./edited.ts";
import { PackageEdit } from "./package_edit.ts";
import type { Dialect } from "./paragraphs.ts";
import { Story } from "./story.ts";
import { linesOf, rowMatches, rowsIn, withRowsChanged } from "./table_rows.ts";
import { changesBetween, shifted } from "./word_changes.ts";
import { parseSource, type Patch, patched, requireStorable } from "./xml_source.ts";

const MAX_LISTED = 5;
const CONTEXT_CHARACTERS = 30;
const WORD_PARTS = ["header", "footer", "footnotes", "endnotes", "comments"];

async function storiesOf(file: OfficePackage, redactor: Redactor): Promise<Story[]> {
  const main = await file.mainPart();
  const related = await file.relationships(main);
  const xml = await file.text(main);
  const stories: Story[] = [];
  const add = async (part: string, label: string, dialect: Dialect) =>
    stories.push(new Story({ part, label, dialect }, part === main ? xml : await file.text(part), redactor));
  if (related.some(({ type }) => type === "worksheet")) throw damaged("it is a workbook");
  if (!related.some(({ type }) => type === "slide")) {
    await add(main, "body", "word");
    for (const { type, target } of related) {
      if (!WORD_PARTS.includes(type) || stories.some(({ place }) => place.part === target)) continue;
      await add(target, type, "word");
    }
  }
  const slides = stories.length > 0 ? [] : parseSource(xml).child("sldIdLst")?.children ?? [];
  for (const [i, slide] of slides.entries()) {
    const part = related.find(({ id }) => id === slide.prefixed("id"))?.target;
    if (part === undefined) continue;
    await add(part, `slide ${i + 1}`, "slides");
    const notes = (await file.relationships(part)).find(({ type }) => type === "notesSlide")?.target;
    if (notes) await add(notes, `notes of slide ${i + 1}`, "slides");
  }
  return stories;
}

const withoutBlankLines = (text: string): string => text.replace(/\n(?:[ \t]*\n)+/g, "\n");

/** Without the marks that `fs_read` adds. A table's cells become lines, as they are paragraphs. */
function withoutMarkdown(text: string): string {
  return withoutBlankLines(withoutInlineMarks(
    text
      .replace(/^\|( --- \|)+$/gm, "")
      .replace(/^\| | \|$/gm, "").replace(/ \| /g, "\n").replaceAll("\\|", "|").replaceAll("<br>", "\n")
      .replace(/^ *(#{1,6}|[-•]|\d+[.)]) /gm, ""),
  ));
}

function withoutInlineMarks(text: string): string {
  return text
    .replace(/\[\^\w+\]|\*{1,3}(?=\S)|(?<=\S)\*{1,3}|~~/g, "")
    .replace(/([\^~])([^\s^~]{1,100})\1/g, "$2")
    .replace(/\[([^[\]\n]*)\]\([^()\s]*\)/g, "$1");
}

/** Word turns typed quotes into curly ones, and a no-break space looks like any other. Those that stay are kept. */
function asTypeset(old: string, fresh: string, seen: string): Replacement | undefined {
  const [text, wanted] = [asTyped(seen), asTyped(old)];
  const forms = new Set<string>();
  for (let at = text.indexOf(wanted); wanted && at >= 0; at = text.indexOf(wanted, at + wanted.length)) {
    forms.add(seen.slice(at, at + wanted.length));
  }
  const [stored, another] = forms;
  if (stored === undefined || stored === old || another !== undefined) return undefined;
  return { old_str: stored, new_str: patched(stored, changesBetween(old, fresh)), replace_all: false };
}

/** The caller saw the document as Markdown, and may have copied from that. */
function asItApplies({ old_str, new_str }: Replacement, seen: string): { old_str: string; new_str: string } {
  const typed = old_str.replaceAll("\r\n", "\n");
  // An accent looks the same composed or decomposed.
  const stored = [typed, typed.normalize("NFC"), typed.normalize("NFD")].find((it) =>
    seen.includes(withoutBlankLines(it))
  );
  const [old, fresh] = [stored ?? typed, new_str.replace(/\r\n?/g, "\n")];
  const typeset = stored === undefined ? asTypeset(typed, fresh, seen) : undefined;
  if (typeset) return asItApplies(typeset, seen);
  if (old.includes("\n\n") && seen.includes(old)) return { old_str: old, new_str: fresh };
  const plain = withoutMarkdown(old);
  if (seen.includes(withoutBlankLines(old)) || plain.trim() === "" || !seen.includes(plain)) {
    return { old_str: withoutBlankLines(old), new_str: withoutBlankLines(fresh) };
  }
  const lineCount = (text: string) => withoutMarkdown(text).split("\n").length;
  const sameLines = lineCount(old) === lineCount(fresh);
  const bars = (text: string) => text.match(/(?<!\\)\|/g)?.length;
  if (bars(old) && (!sameLines || bars(old) !== bars(fresh))) {
    throw new Failure(
      "input",
      "To add or remove rows or to fill an empty cell, give only whole cells of one table, as fs_read shows them.",
    );
  }
  // A heading that is new keeps its marker, which says what kind of paragraph to add.
  const kept = new Set(old.split("\n"));
  const lines = fresh.split("\n").map((line, i) => {
    const isNew = !sameLines && !kept.has(line) && (i > 0 || fresh.endsWith(old));
    return (isNew ? /^#{1,6} /.exec(line)?.[0] ?? "" : "") + withoutMarkdown(line);
  });
  return { old_str: plain, new_str: withoutBlankLines(lines.join("\n")) };
}

/** Converts ascending positions in the redacted text into positions in the real one. */
function realPositions(seen: string, real: string, redactor: Redactor): (position: number) => number {
  const spans = placeholderSpans(seen);
  const secrets = redactor.restore(spans.map((span) => seen.slice(...span)).join("\0"), real).split("\0");
  let [next, shift] = [0, 0];
  return (position) => {
    for (let span = spans[next]; span && span[1] <= position; span = spans[++next]) {
      shift += (secrets[next]?.length ?? 0) - (span[1] - span[0]);
    }
    return position + shift;
  };
}

function ambiguous(seen: string, spans: readonly (readonly [number, number])[], where: string): Failure {
  const places = spans.slice(0, MAX_LISTED).map(([start, end]) =>
    JSON.stringify(seen.slice(Math.max(0, start - CONTEXT_CHARACTERS), end + CONTEXT_CHARACTERS))
  );
  return new Failure(
    "input",
    `old_str matches ${spans.length} times in ${where}. Add surrounding text to pick one, or set replace_all.\n${
      places.join("\n")
    }`,
  );
}

/** The edit works on the redacted text, so that it can neither probe a secret nor cut one open. */
function changesFor(
  real: string,
  edit: Replacement,
  { where, redactor }: { where: string; redactor: Redactor },
): { changes: Patch[]; count: number } {
  const seen = redactor.redact(real);
  const wanted = asItApplies({ ...edit, old_str: redactedSearch(edit.old_str, redactor) }, seen);
  const everywhere = { ...wanted, replace_all: true };
  const { text } = splice(unedited(seen), everywhere, where);
  const spans = matchesOf(seen, everywhere, true);
  if (spans.length > 1 && !edit.replace_all) throw ambiguous(seen, spans, where);
  // This throws if the edit would lose or expose a secret.
  withSecretsRestored(text, real, redactor);
  const [old, fresh] = [redactor.restore(wanted.old_str, real), redactor.restore(wanted.new_str, real)];
  const differences = changesBetween(old, fresh);
  const realPosition = realPositions(seen, real, redactor);
  const changes = spans.flatMap(([start]) => {
    const at = realPosition(start);
    if (!real.startsWith(old, at)) throw new Failure("input", `old_str not found in ${where}.`);
    return differences.map((change) => shifted(change, at));
  });
  return { changes, count: spans.length };
}

function applied(stories: readonly Story[], changes: readonly Patch[]): Story[] {
  let next = 0;
  return stories.map((story) => {
    const [start, end] = [next, (next += story.text.length + 1) - 1];
    const own = changes.filter((change) => change.start >= start && change.start <= end);
    if (own.some((change) => change.end > end || story.text === "")) {
      throw new Failure(
        "input",
        `The edit runs past the end of the ${story.place.label}. Edit each part by itself.`,
      );
    }
    return story.changed(own.map((change) => shifted(change, -start)));
  });
}

/** Undefined unless the edit is given as rows of a table that the document has. */
function rowsEdited(
  stories: readonly Story[],
  { old_str, new_str, replace_all }: Replacement,
  { where, redactor }: { where: string; redactor: Redactor },
): { stories: Story[]; count: number } | undefined {
  const [old, fresh] = [rowsIn(old_str), rowsIn(new_str)];
  if (!old?.length || !fresh) return undefined;
  const plain = (cell: string) => withoutInlineMarks(cell.replaceAll("\\|", "|").replaceAll("<br>", "\n"));
  const matches = [...Story.redacted(stories, redactor)].map((it) => rowMatches(it, old, plain));
  const count = matches.flat().length;
  if (count === 0) return undefined;
  if (count > 1 && !replace_all) {
    throw new Failure(
      "input",
      `old_str matches ${count} times in ${where}. Add the cells or rows around it to pick one, or set replace_all.`,
    );
  }
  return {
    stories: stories.map((story, i) => withRowsChanged(story, matches[i] ?? [], { old, fresh, plain })),
    count,
  };
}

/** A secret that is known by the cell before it would show once that cell is changed or another is filled. */
function requireStillHidden(
  original: string,
  { before = [], after = [] }: Record<"before" | "after", readonly string[] | undefined>,
  redactor: Redactor,
): void {
  const isIn = (texts: readonly string[], part: string) => texts.some((text) => text.includes(part));
  const exposed = hiddenSecrets(original, redactor)
    .find(({ value, placeholder }) =>
      !isIn(after, placeholder) && isIn(after, value) && !isIn(before, value)
    );
  if (exposed) throw wouldShow(exposed.placeholder);
}

export async function editText(
  file: RegularFile,
  edits: readonly Replacement[],
  context: JobContext,
): Promise<Edited> {
  const { redactor } = context;
  const office = await PackageEdit.open(file, context);
  const original = (await storiesOf(office.original, redactor)).filter(({ text }) => text !== "");
  const textsOf = (stories: readonly Story[]) => stories.map(({ text }) => text);
  let [stories, count] = [original, 0];
  for (const [i, edit] of edits.entries()) {
    context.checkpoint();
    const where = edits.length > 1 ? `${file.path} (edit ${i + 1})` : file.path;
    requireStorable(edit.new_str);
    const inTables = rowsEdited(stories, edit, { where, redactor });
    const found = inTables ?? changesFor(textsOf(stories).join("\n"), edit, { where, redactor });
    stories = "stories" in found ? found.stories : applied(stories, found.changes);
    count += found.count;
  }
  for (const [i, story] of stories.entries()) {
    if (story !== original[i]) office.set(story.place.part, story.xml);
  }
  // The preview is of what the new file really says.
  const [before, after] = [original, stories].map((version) =>
    [...Story.redacted(version, redactor)].map(linesOf)
  );
  requireStillHidden(textsOf(original).join("\n"), { before, after }, redactor);
  const patch = stories.map(({ place }, i) => labelledDiff(place.label, before?.[i] ?? "", after?.[i] ?? ""))
    .join(
      "",
    );
  return { bytes: await office.bytes(), patch, count };
}
