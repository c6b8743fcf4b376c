/** The comments, links and drawings on a sheet of an .xlsx file. */
import type { JobContext } from "../../workers/job.ts";
import { inflatesTooFar, MAX_INFLATED_BYTES } from "../document.ts";
import type { OfficePackage, Relationship } from "../office_package.ts";
import { cellAt } from "../selections.ts";
import { type Element, elementsIn } from "../xml.ts";
import { byAuthor, type Note } from "./sheet.ts";
import { stringOf } from "./xlsx_strings.ts";

export async function notesOf(
  file: OfficePackage,
  { part, related: ofWorkbook }: { part: string; related: readonly Relationship[] },
  context: JobContext,
): Promise<Note[]> {
  const related = await file.relationships(part);
  const targets = new Map<string | undefined, string>(related.map(({ id, target }) => [id, target]));
  const links = elementsIn(await linksXml(file, part), ["hyperlink"], context.checkpoint)
    .map(({ attributes: { ref, id, location } }): Note => ({
      ...cellAt(ref),
      kind: "Link",
      text: (targets.get(id) ?? "") + (location ? `#${location}` : ""),
    }));
  const anchors = await file.related(related, "drawing", "twoCellAnchor", "oneCellAnchor", "absoluteAnchor");
  return [...await commentsOf(file, related, ofWorkbook), ...links, ...Array.from(anchors, drawingAt)]
    .filter(({ text }) => text);
}

async function commentsOf(
  file: OfficePackage,
  related: readonly Relationship[],
  ofWorkbook: readonly Relationship[],
): Promise<Note[]> {
  const threads = [...await file.related(related, "threadedComment", "threadedComment")];
  const people = threads.length > 0 ? [...await file.related(ofWorkbook, "person", "person")] : [];
  const names = new Map(people.map(({ attributes }) => [attributes.id, attributes.displayName]));
  const [list] = await file.related(related, "comments", "comments");
  const authors = list?.find("author") ?? [];
  const comment = ({ attributes }: Element, author: string | undefined, text: string): Note => ({
    ...cellAt(attributes.ref),
    kind: "Comment",
    text: byAuthor(author, text),
  });
  // A thread is saved a second time as a plain comment, for older readers.
  const threaded = new Set(threads.map(({ attributes }) => attributes.ref));
  return [
    ...threads.map((it) => comment(it, names.get(it.attributes.personId), it.child("text")?.text ?? "")),
    ...(list?.find("comment") ?? []).filter(({ attributes }) => !threaded.has(attributes.ref))
      .map((it) => comment(it, authors[Number(it.attributes.authorId)]?.text, stringOf(it))),
  ];
}

function drawingAt(anchor: Element): Note {
  const words = anchor.find("p").map(stringOf).join("\n").trim();
  const { descr, name } = anchor.find("cNvPr")[0]?.attributes ?? {};
  const kind = anchor.find("chart").length > 0 ? "Chart" : anchor.find("pic").length > 0 && "Picture";
  return {
    row: Number(anchor.child("from", "row")?.text ?? 0) + 1,
    column: Number(anchor.child("from", "col")?.text ?? 0) + 1,
    kind: "Drawing",
    text: kind ? `[${kind}: ${descr || name || "unnamed"}]` : words,
  };
}

/** The links follow the cells, and looking for their tag is many times faster than parsing up to it. */
async function linksXml(file: OfficePackage, part: string): Promise<string> {
  const pieces: string[] = [];
  let before = "";
  let size = 0;
  for await (const chunk of file.chunks(part)) {
    const text = before + chunk;
    const start = pieces.length > 0
      ? 0
      : !text.includes("hyperlinks")
      ? -1
      : text.search(/<(\w+:)?hyperlinks[\s>]/);
    if (start >= 0) pieces.push(text.slice(start));
    before = start >= 0 ? "" : text.slice(-64);
    size += start >= 0 ? text.length : 0;
    if (size > MAX_INFLATED_BYTES) throw inflatesTooFar();
  }
  return /^[^]*?<\/(\w+:)?hyperlinks\s*>/.exec(pieces.join(""))?.[0] ?? "<hyperlinks/>";
}
