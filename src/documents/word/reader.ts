/** A Word file as Markdown, with its tracked changes accepted. */
import { Failure } from "../../base/failure.ts";
import type { RegularFile } from "../../files/read/regular_file.ts";
import type { JobContext } from "../../workers/job.ts";
import { damaged, TextBudget } from "../document.ts";
import { OfficePackage, type Relationship } from "../office_package.ts";
import { type Block, labelled, type Paragraph, paragraphsOf } from "../blocks.ts";
import { continuousReader } from "../sections.ts";
import { WordBlocks } from "./blocks.ts";
import { WordOutline } from "./outline.ts";

export const reader = continuousReader(blocksOf);

async function blocksOf(source: RegularFile, context: JobContext): Promise<Block[]> {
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
  return [...body, ...notes];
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
  if (element === undefined || !file.has(target)) return [];
  const blocks = new WordBlocks(outline, await file.relationships(target), budget);
  return [...await file.elements(target, element)].flatMap((note) => {
    const { id, author } = note.attributes;
    const label = id === undefined ? `Page ${type}: ` : `[^${element}${id}]: ${author ? `${author}: ` : ""}`;
    return labelled(label, blocks.of(note.find("p", "tbl")));
  });
}
