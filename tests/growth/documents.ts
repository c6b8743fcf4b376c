import { growthOf, times, type Trial } from "../../scripts/bench/growth.ts";
import type { Row } from "../../scripts/bench/measure.ts";
import { docx, inlineCell, paragraph, pdf, run, xlsx } from "../documents/builders.ts";

const USUAL = { pages: 10, paragraphs: 500, rows: 500 };

async function reading({ lab, at, scale, use }: Trial) {
  const repeated = (usual: number, make: (i: number) => string) => times(usual * scale, make).join("");
  const words = (i: number) => `Sentence ${i} of the report. `;
  const read = (work: string, name: string, content: Uint8Array, args = {}) =>
    use(`fs_read, ${work}`, { path: lab.write(`${at}/${name}`, content), ...args }, /Sentence \d+ of/);

  const pages = times(USUAL.pages * scale, () => times(40, words));
  await read("PDF", "a.pdf", pdf(pages));
  await read("last page of a PDF", "b.pdf", pdf(pages), { pages: `${pages.length}` });

  await read(".docx", "a.docx", await docx(repeated(USUAL.paragraphs, (i) => paragraph(words(i)))));
  await read(
    ".docx, one paragraph",
    "b.docx",
    await docx(`<w:p>${repeated(USUAL.paragraphs, (i) => run(words(i)))}</w:p>`),
  );
  const tableRow = (i: number) => `<w:tr>${`<w:tc>${paragraph(words(i))}</w:tc>`.repeat(3)}</w:tr>`;
  await read(".docx, one table", "c.docx", await docx(`<w:tbl>${repeated(USUAL.rows, tableRow)}</w:tbl>`));

  const cells = (i: number) =>
    `<c t="s"><v>${i}</v></c><c s="1"><v>${40_000 + i}</v></c><c><v>${i / 8}</v></c>`;
  const sheet = await xlsx(repeated(USUAL.rows, (i) => `<row>${cells(i)}</row>`), {
    strings: repeated(USUAL.rows, (i) => `<si><t>${words(i)}</t></si>`),
  });
  await read(".xlsx", "a.xlsx", sheet);
  await read("last row of an .xlsx", "b.xlsx", sheet, {
    range: `A${USUAL.rows * scale}:C${USUAL.rows * scale}`,
  });
  const wide = `<row>${repeated(20, (i) => inlineCell(words(i)))}</row>`.repeat(20);
  await read(".xlsx, many columns", "c.xlsx", await xlsx(wide));
}

export const documents: Row = async (lab) => {
  await using server = await lab.ours();
  return await growthOf(lab, server, reading);
};
