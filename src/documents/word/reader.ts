/** A Word file as Markdown, with its tracked changes accepted. */
import { Failure } from "../../base/failure.ts";
import type { RegularFile } from "../../files/read/regular_file.ts";
import type { JobContext } from "../../workers/job.ts";
import { damaged, markdownTable, redactTogether, type Selection, TextBudget } from "../document.ts";
import { OfficePackage, type Relationship } from "../office_package.ts";
import { type Block, type Paragraph, paragraphsOf, WordBlocks } from "./blocks.ts";
import { WordOutline } from "./outline.ts";

export async function textOf(
  source: RegularFile,
  _selection: Selection,
  context: JobContext,
): Promise<string> {
  const file = await OfficePackage.open(source, context);
  const main = await file.mainPart();
  const related = await file.relationships(main);
  if (related.some(({ type }) => type === "worksheet" || type === "slide")) {
    throw damaged("it is no Word file");
  }
  const outline = new WordOutline(
    await file.related(related, "styles", "style"),
    await file.related(related, "numbering", "abstractNum", "num"),
  );
  const budget = new TextBudget();
  const body = new WordBlocks(outline, related, budget).of(await file.elements(main, "p", "tbl"));
  if (paragraphsOf(body).every(({ plain }) => plain === "") && related.some(({ type }) => type === "image")) {
    throw new Failure("input", "it has pictures but no text: it may be scanned. Reading a scan takes OCR.");
  }
  const notes: Block[] = [];
  for (const part of related) notes.push(...await notesIn(file, part, { outline, budget }));
  return markdownOf([...body, ...notes], context) || "[The document has no text.]";
}

/** The parts that hold text beside the body, with the element that each piece of it is in. */
const NOTE_ELEMENTS = new Map([
  ["footnotes", "footnote"],
  ["endnotes", "endnote"],
  ["comments", "comment"],
  ["header", "hdr"],
  ["footer", "ftr"],
]);

async function notesIn(
  file: OfficePackage,
  { type, target }: Relationship,
  { outline, budget }: { outline: WordOutline; budget: TextBudget },
): Promise<Paragraph[]> {
  const element = NOTE_ELEMENTS.get(type);
  if (element === undefined) return [];
  const blocks = new WordBlocks(outline, await file.relationships(target), budget);
  return [...await file.elements(target, element)].flatMap((note) => {
    const { id, author } = note.attributes;
    const label = id === undefined ? `Page ${type}: ` : `[^${element}${id}]: ${author ? `${author}: ` : ""}`;
    return paragraphsOf(blocks.of(note.find("p", "tbl")))
      .map((paragraph, i) => ({ ...paragraph, prefix: i === 0 ? label : "    " }));
  });
}

function markdownOf(blocks: readonly Block[], { redactor }: JobContext): string {
  const paragraphs = paragraphsOf(blocks);
  const redacted = redactTogether(paragraphs.map(({ plain }) => plain), redactor);
  const safe = new Map(paragraphs.map((paragraph, i) => [paragraph, redacted[i]]));
  // Emphasis in the middle of a secret would hide it, so a paragraph that holds one goes without.
  const written = (paragraph: Paragraph): string => {
    const text = safe.get(paragraph) === paragraph.plain ? paragraph.marked : safe.get(paragraph);
    return text ? paragraph.prefix + text : "";
  };
  const cellText = (cell: readonly Paragraph[]) => cell.map(written).filter(Boolean).join("\n");
  const budget = new TextBudget();
  const texts = blocks.map((block) =>
    "rows" in block ? markdownTable(block.rows.map((row) => row.map(cellText)), budget) : written(block)
  );
  return redactor.redact(texts.filter(Boolean).join("\n\n"));
}
