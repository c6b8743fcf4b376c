/** A PowerPoint file, slide by slide, with its notes and comments. */
import { type Block, labelled, paragraphOf, textRun } from "../blocks.ts";
import { damaged, TextBudget } from "../document.ts";
import { OfficePackage, type Relationship } from "../office_package.ts";
import { sectionReader } from "../sections.ts";
import { placeholderOf, SlideShapes } from "./shapes.ts";

export const reader = sectionReader("Slide", async (source, context) => {
  const file = await OfficePackage.open(source, context);
  const main = await file.mainPart();
  const [presentation] = await file.elements(main, "presentation");
  if (presentation === undefined) throw damaged("it holds no presentation");
  const related = await file.relationships(main);
  const parts = new Map<string | undefined, string>(related.map(({ id, target }) => [id, target]));
  const authors = new Map(
    [
      ...await file.related(related, "commentAuthors", "cmAuthor"),
      ...await file.related(related, "authors", "author"),
    ]
      .map(({ attributes }) => [attributes.id, attributes.name]),
  );
  const budget = new TextBudget();
  const sections = [];
  for (const { attributes } of presentation.child("sldIdLst")?.children ?? []) {
    const part = parts.get(attributes.id) ?? "a slide";
    const [slide] = await file.elements(part, "sld");
    const own = await file.relationships(part);
    const shapes = new SlideShapes(file, own, budget);
    const notesPart = own.find(({ type }) => type === "notesSlide")?.target;
    const notesShapes = new SlideShapes(file, notesPart ? await file.relationships(notesPart) : [], budget);
    const notes = [...await file.related(own, "notesSlide", "sp")].filter((shape) =>
      (placeholderOf(shape) ?? "body") === "body"
    );
    sections.push({
      remark: /^(0|false)$/.test(slide?.attributes.show ?? "") ? "hidden" : undefined,
      blocks: [
        ...await shapes.of(slide?.child("cSld", "spTree")?.children ?? []),
        ...labelled("Notes: ", await notesShapes.of(notes)),
        ...await commentsOf(file, own, authors),
      ],
    });
  }
  return sections;
});

async function commentsOf(
  file: OfficePackage,
  related: readonly Relationship[],
  authors: ReadonlyMap<string | undefined, string | undefined>,
): Promise<Block[]> {
  const comments = [...await file.related(related, "comments", "cm")];
  return comments.flatMap((comment) => [comment, ...comment.find("reply")]).flatMap((comment) => {
    const lines = comment.child("txBody")?.find("p").map((line) =>
      line.find("t").map(({ text }) => text).join("")
    );
    const author = authors.get(comment.attributes.authorId);
    const text = lines?.join("\n") ?? comment.child("text")?.text ?? "";
    return paragraphOf([textRun(text)], `Comment: ${author ? `${author}: ` : ""}`);
  });
}
