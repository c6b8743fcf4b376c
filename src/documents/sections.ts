/** Makes a reader of a format whose text comes as sections of blocks. */
import type { RegularFile } from "../files/read/regular_file.ts";
import type { JobContext } from "../workers/job.ts";
import type { Section } from "./blocks.ts";
import type { Reader } from "./document.ts";
import { render } from "./markdown.ts";
import { selectPages } from "./selections.ts";

type Parser<T> = (file: RegularFile, context: JobContext) => T | Promise<T>;

/** For a document that has no fixed pages. A place in it is a line of what `fs_read` returns. */
export function continuousReader(parse: Parser<Section["blocks"]>): Reader {
  const rendered = async (file: RegularFile, context: JobContext) =>
    render([{ blocks: await parse(file, context) }], context.redactor)[0];
  return {
    textOf: async (file, _, context) =>
      (await rendered(file, context))?.markdown || "[The document has no text.]",
    passagesOf: async (file, context) =>
      (await rendered(file, context))?.passages.map(({ line, text }) => ({
        place: `line ${line + 1}`,
        text,
      })) ?? [],
  };
}

export function sectionReader(unit: "Slide" | "Chapter" | "Cell", parse: Parser<readonly Section[]>): Reader {
  const name = unit.toLowerCase();
  return {
    async textOf(file, { pages }, context) {
      const sections = await parse(file, context);
      if (sections.length === 0) return `[It has no ${name}s.]`;
      const rendered = render(sections, context.redactor);
      return selectPages(pages ?? "1-", sections.length, name).map((number) => {
        const remark = sections[number - 1]?.remark;
        return `--- ${unit} ${number} of ${sections.length}${remark ? ` (${remark})` : ""} ---\n` +
          (rendered[number - 1]?.markdown || "[No text.]");
      }).join("\n\n");
    },
    passagesOf: async (file, context) =>
      render(await parse(file, context), context.redactor)
        .flatMap(({ passages }, i) => passages.map(({ text }) => ({ place: `${name} ${i + 1}`, text }))),
  };
}
