/** An EPUB book, by the files of its reading order. These are usually its chapters. */
import { posix } from "node:path";
import { Failure } from "../base/failure.ts";
import { damaged } from "./document.ts";
import { htmlBlocks } from "./html.ts";
import { sectionReader } from "./sections.ts";
import { ZipParts } from "./zip_parts.ts";

const ENCRYPTION = "META-INF/encryption.xml";

export const reader = sectionReader("Chapter", async (source, context) => {
  const file = await ZipParts.open(source, context);
  const [root] = await file.elements("META-INF/container.xml", "rootfile");
  const index = root?.attributes["full-path"];
  if (index === undefined) throw damaged("it names no book");
  const entries = [...await file.elements(index, "item", "itemref")];
  const items = new Map(
    entries.filter(({ name }) => name === "item").map(({ attributes }) => [attributes.id, attributes]),
  );
  // Fonts are often scrambled in a book that anyone can read.
  const locked = file.has(ENCRYPTION) ? [...await file.elements(ENCRYPTION, "CipherReference")] : [];
  if (locked.some(({ attributes }) => /\.(x?html?|xml)$/i.test(attributes.URI ?? ""))) {
    throw new Failure("input", "it is encrypted with copy protection (DRM).");
  }
  const sections = [];
  for (const { name, attributes } of entries) {
    if (name !== "itemref") continue;
    const item = items.get(attributes.idref);
    const part = posix.join(posix.dirname(index), item?.href ?? "-");
    if (!file.has(part)) sections.push({ remark: "missing", blocks: [] });
    else if (!/html|xml/.test(item?.["media-type"] ?? "html")) {
      sections.push({ remark: "picture", blocks: [] });
    } else sections.push({ blocks: htmlBlocks(await file.text(part), context.checkpoint) });
  }
  return sections;
});
