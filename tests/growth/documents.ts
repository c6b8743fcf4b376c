import { Buffer } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { docx, paragraph, run as textRun } from "../documents/builders.ts";
import { run } from "../support/programs.ts";
import { scenario } from "./harness.ts";
import { changeIn, code, prose, saved, times } from "./inputs.ts";

/** 30 KB of Markdown fill about 15 pages. */
const USUAL = { bytes: 30_000, slides: 20, cells: 40, documents: 20, runs: 500, edits: 5 };
const CLOSING = { old_str: "The closing words.", new_str: "The last words." };
const CLOSED = /^\+.*The last words/m;

export const reading = scenario(async ({ scale, use, write, beside }) => {
  const text = prose(USUAL.bytes * scale);
  for (const kinds of [["docx"], ["odt"], ["epub"], ["rtf"], ["docx", "pdf"]]) {
    const kind = kinds.at(-1);
    const path = write(`a.${kind}`, saved(text, "md", ...kinds));
    await use(`fs_read, .${kind}`, { path }, /Manual/);
    await use(`fs_search, .${kind}`, { path, pattern: "closing words" }, /The closing words/);
    if (kind !== "pdf") continue;
    beside("pdftotext", path, "a.txt");
    const [, pages] = /Pages: +(\d+)/.exec(run("pdfinfo", [path]));
    await use("fs_read, last page of a PDF", { path, pages }, /The closing words/);
  }
  const words = (i: number) => `Sentence ${i} of the report. `;
  const repeated = (make: (i: number) => string) => times(USUAL.runs * scale, make).join("");
  const row = (i: number) => `<w:tr>${`<w:tc>${paragraph(words(i))}</w:tc>`.repeat(3)}</w:tr>`;
  const bodies = {
    paragraph: `<w:p>${repeated((i) => textRun(words(i)))}</w:p>`,
    table: `<w:tbl>${repeated(row)}</w:tbl>`,
  };
  for (const [name, body] of Object.entries(bodies)) {
    const path = write(`${name}.docx`, await docx(body));
    await use(`fs_read, .docx of one ${name}`, { path }, /Sentence 7 of/);
    const edit = { path, old_str: "report", new_str: "survey", replace_all: true };
    await use(
      `fs_edit, all over a .docx of one ${name}`,
      edit,
      new RegExp(`${(USUAL.runs * scale * (name === "table" ? 3 : 1)).toLocaleString("en")} replacements`),
    );
  }
});

export const searching = scenario(async ({ scale, use, write, path }) => {
  const kinds = [["docx"], ["docx", "pdf"], ["odt"], ["docx", "pdf"], ["epub"]];
  const files = USUAL.documents * scale;
  times(files, (i) => write(`${i}.${kinds[i % 5].at(-1)}`, saved(prose(USUAL.bytes), "md", ...kinds[i % 5])));
  for (const [work, pattern] of [["first", "closing words"], ["second", "the closing"]]) {
    const request = { path: path(), pattern, output: "files", max_results: files };
    await use(`fs_search, documents, ${work}`, request, (found) => found.match(/^\d+\./gm).length === files);
  }
});

export const editing = scenario(async ({ scale, use, write }) => {
  const lines = times(USUAL.edits * scale, (i) => `Clause ${i} stands.`);
  const path = write("a.docx", saved(prose(USUAL.bytes * scale), "md", "docx"));
  const edited = await use("fs_edit, .docx", { path, ...CLOSING }, CLOSED);
  await use("history_undo, .docx", { id: changeIn(edited) }, /Undid/);
  const all = { path, old_str: " the ", new_str: " THE ", replace_all: true };
  await use("fs_edit, all over a .docx", all, /^\+.* THE /m);
  const contract = write("b.docx", saved(`${prose(USUAL.bytes)}\n${lines.join("\n\n")}`, "md", "docx"));
  const edits = lines.map((old_str) => ({ old_str, new_str: old_str.replace("stands", "falls") }));
  await use("fs_edit_advanced, .docx", { path: contract, edits }, /^\+Clause 3 falls/m);

  const slide = (i: number) =>
    `## Slide ${i}\n\n${times(6, (j) => `- Point ${j} of **part ${i}**\n`).join("")}\n`;
  const deck = `${times(USUAL.slides * scale, slide).join("")}## End\n\nThe closing words.\n`;
  await use("fs_read, .odp", { path: write("a.odp", saved(deck, "md", "pptx", "odp")) }, /Slide 7/);
  const pptx = write("a.pptx", saved(deck, "md", "pptx"));
  await use("fs_read, .pptx", { path: pptx }, /Slide 7/);
  await use("fs_edit, .pptx", { path: pptx, ...CLOSING }, CLOSED);

  const plot = () => crypto.getRandomValues(new Uint8Array(20_000)).toBase64();
  const cells = times(USUAL.cells * scale, (i) => ({
    cell_type: "code",
    metadata: {},
    source: [`rows${i} = load(${i})\n`, i === 7 ? "# The closing words." : "plot()"],
    outputs: [{ output_type: "display_data", metadata: {}, data: { "image/png": plot() } }],
  }));
  const notebook = write("a.ipynb", JSON.stringify({ cells, metadata: {}, nbformat: 4 }, null, 1));
  await use("fs_read, .ipynb", { path: notebook }, /rows7 =/);
  await use("fs_edit, .ipynb", { path: notebook, ...CLOSING }, CLOSED);
});

export const writing = scenario(async ({ scale, use, path, write, beside }) => {
  const row = (i: number) => `| ${i} | Customer ${i} | ${i * 3}.50 | Sent by post |\n`;
  const table = `| No. | Name | Sum | Note |\n|---|---|---|---|\n${times(100 * scale, row).join("")}`;
  const contents = {
    "": prose(USUAL.bytes * scale),
    " of one listing": `~~~~\n${
      code(USUAL.bytes * scale / 2).replace(/[^\n -~]/g, "")
    }~~~~\n\nThe closing words.`,
    " of one table": `${table}\nThe closing words.`,
  };
  const reads = {
    docx: () => run("unzip", ["-p", path("a.docx"), "word/document.xml"]),
    pdf: () => run("pdftotext", [path("a.pdf"), "-"]),
  };
  for (const [work, content] of Object.entries(contents)) {
    for (const [kind, read] of Object.entries(reads)) {
      const isWhole = () => read().includes("closing words");
      await use(`fs_write, .${kind}${work}`, { path: path(`a.${kind}`), content }, isWhole);
      if (kind === "docx") beside("pandoc", "-f", "gfm", write("a.md", content), "-o", "other.docx");
      Deno.removeSync(path(`a.${kind}`));
    }
  }
  run("convert", ["-size", "1000x750", "plasma:", "-quality", "98", path("photo.jpg")]);
  const photo = readFileSync(path("photo.jpg"));
  // A byte after its end makes each another picture.
  const album = times(
    2 * scale,
    (i) => `![](${write(`${i}.jpg`, Buffer.concat([photo, Buffer.of(i)]))})\n\n`,
  );
  for (const kind of Object.keys(reads)) {
    const hasAll = () => statSync(path(`a.${kind}`)).size > album.length * photo.length * 0.9;
    await use(`fs_write, .${kind} of photos`, { path: path(`a.${kind}`), content: album.join("") }, hasAll);
  }
});
