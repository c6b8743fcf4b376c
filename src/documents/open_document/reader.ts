/** OpenDocument texts (.odt) and presentations (.odp). */
import { posix } from "node:path";
import type { RegularFile } from "../../files/read/regular_file.ts";
import type { JobContext } from "../../workers/job.ts";
import { headingPrefix, labelled, paragraphsOf } from "../blocks.ts";
import { damaged } from "../document.ts";
import { mathMl } from "../mathematics.ts";
import { continuousReader, sectionReader } from "../sections.ts";
import type { Element } from "../xml.ts";
import { ZipParts } from "../zip_parts.ts";
import { OpenBlocks } from "./blocks.ts";
import { CONTENT, requireNoPassword } from "./package.ts";
import { OpenStyles } from "./styles.ts";

const STYLES = ["style", "list-style", "outline-style"];

export const textReader = continuousReader(async (file, context) => {
  const { body, blocks, masters } = await open(file, "text", context);
  const text = blocks.of(body.children);
  const margins = masters.flatMap(({ children }) => children).flatMap(({ name, children }) =>
    /^(header|footer)/.test(name) ? labelled(`Page ${name.slice(0, 6)}: `, blocks.of(children)) : []
  );
  return [...text, ...margins, ...blocks.takeNotes()];
});

export const slidesReader = sectionReader("Slide", async (file, context) => {
  const { body, blocks, styles } = await open(file, "presentation", context);
  return body.find("page").map((page) => {
    const shapes = page.children.filter(({ name }) => name !== "notes").flatMap((shape) => {
      const content = blocks.of([shape]);
      if (shape.attributes.class !== "title") return content;
      return paragraphsOf(content).map((paragraph) => ({ ...paragraph, prefix: headingPrefix(1) }));
    });
    const notes = labelled("Notes: ", blocks.of(page.child("notes")?.children ?? []));
    const hidden = styles.property(page.attributes["style-name"], "drawing-page", "visibility") === "hidden";
    return { remark: hidden ? "hidden" : undefined, blocks: [...shapes, ...notes, ...blocks.takeNotes()] };
  });
});

async function open(source: RegularFile, kind: "text" | "presentation", context: JobContext) {
  const file = await ZipParts.open(source, context);
  await requireNoPassword(file);
  const shared = file.has("styles.xml")
    ? [...await file.elements("styles.xml", ...STYLES, "master-page")]
    : [];
  const content = [...await file.elements(CONTENT, ...STYLES, "body")];
  const body = content.find(({ name }) => name === "body")?.child(kind);
  if (body === undefined) throw damaged(`it holds no ${kind}`);
  const styles = new OpenStyles([...shared, ...content]);
  const blocks = new OpenBlocks(styles, await equationsIn(body, file));
  return { body, blocks, styles, masters: shared.filter(({ name }) => name === "master-page") };
}

/** Each equation is a small document of its own inside the file. */
async function equationsIn(body: Element, file: ZipParts): Promise<Map<Element, string>> {
  const equations = new Map<Element, string>();
  for (const object of body.find("object")) {
    const part = posix.join(object.attributes.href ?? "-", CONTENT);
    const [math] = file.has(part) ? await file.elements(part, "math") : object.find("math");
    if (math) equations.set(object, mathMl(math));
  }
  return equations;
}
