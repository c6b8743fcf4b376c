/** Documents that no office program would save: hostile, minimal, or in another producer's style. */
import { Buffer } from "node:buffer";
import { TextReader, Uint8ArrayWriter, ZipWriter } from "@zip.js/zip.js";

const TYPES = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

export function fixture(name: string) {
  return Deno.readFileSync(new URL(`../fixtures/documents/${name}`, import.meta.url));
}

export async function zip(parts: Record<string, string>) {
  const writer = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false, level: 1, zip64: false });
  for (const [name, text] of Object.entries(parts)) await writer.add(name, new TextReader(text));
  return writer.close();
}

function relationships(targets: Record<string, string>) {
  const entries = Object.entries(targets).map(([type, target]) =>
    `<Relationship Id="${type}" Type="${TYPES}/${type}" Target="${target}"/>`
  );
  return `<Relationships>${entries.join("")}</Relationships>`;
}

export function docx(body: string, { styles = "", numbering = "", prolog = "" } = {}) {
  return zip({
    "_rels/.rels": relationships({ officeDocument: "/word/document2.xml" }),
    "word/_rels/document2.xml.rels": relationships({ styles: "styles.xml", numbering: "numbering.xml" }),
    "word/document2.xml": `${prolog}<w:document><w:body>${body}</w:body></w:document>`,
    "word/styles.xml": `<w:styles>${styles}</w:styles>`,
    "word/numbering.xml": `<w:numbering>${numbering}</w:numbering>`,
  });
}

export const run = (text: string, properties = "") =>
  `<w:r><w:rPr>${properties}</w:rPr><w:t>${text}</w:t></w:r>`;
export const paragraph = (text: string, properties = "") =>
  `<w:p><w:pPr>${properties}</w:pPr>${run(text)}</w:p>`;

/** Style 1 is the built-in short date. */
export function xlsx(rows: string, { strings = "", properties = "" } = {}) {
  return zip({
    "_rels/.rels": relationships({ officeDocument: "xl/workbook.xml" }),
    "xl/_rels/workbook.xml.rels": relationships({
      worksheet: "/xl/s.xml",
      sharedStrings: "t.xml",
      styles: "f.xml",
    }),
    "xl/workbook.xml":
      `<x:workbook><x:workbookPr ${properties}/><x:sheets><x:sheet name="S" r:id="worksheet"/></x:sheets></x:workbook>`,
    "xl/s.xml": `\ufeff<worksheet><sheetData>${rows}</sheetData></worksheet>`,
    "xl/t.xml": `<sst>${strings}</sst>`,
    "xl/f.xml": `<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>`,
  });
}

export const inlineCell = (text: string) => `<c t="inlineStr"><is><t>${text}</t></is></c>`;

const HELVETICA = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>";

/** A page is its lines of text, or a ready-made content stream. */
export function pdf(
  pages: (string[] | { filter: string; data: Uint8Array })[],
  { font = HELVETICA, annotations = "" } = {},
) {
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, i) => `${4 + 2 * i} 0 R`).join(" ")}] >>`,
    font,
    ...pages.flatMap((page, i) => {
      const data = Array.isArray(page)
        ? `BT /F 9 Tf 12 TL 20 780 Td ${page.map((line) => `(${line}) '`).join(" ")} ET`
        : Buffer.from(page.data).toString("latin1");
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Resources << /Font << /F 3 0 R >> >> ` +
        `/Annots [${annotations}] /Contents ${5 + 2 * i} 0 R >>`,
        `<< /Length ${data.length} ${
          Array.isArray(page) ? "" : `/Filter ${page.filter}`
        } >>\nstream\n${data}\nendstream`,
      ];
    }),
  ];
  let file = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  objects.forEach((object, i) => {
    table += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${i + 1} 0 obj\n${object}\nendobj\n`;
  });
  const trailer = `trailer\n<< /Size ${
    objects.length + 1
  } /Root 1 0 R >>\nstartxref\n${file.length}\n%%EOF\n`;
  return Buffer.from(file + table + trailer, "latin1");
}

export function ascii85(bytes) {
  const padded = Buffer.concat([bytes], Math.ceil(bytes.length / 4) * 4);
  let text = "";
  for (let at = 0; at < padded.length; at += 4) {
    const value = padded.readUInt32BE(at);
    text += String.fromCharCode(...[4, 3, 2, 1, 0].map((power) => 33 + Math.floor(value / 85 ** power) % 85));
  }
  return Buffer.from(`${text}~>`);
}

/** LZW data in which each round stands for about 7 MB of spaces. */
export function lzwOfSpaces(rounds) {
  const bits = (code, width) => code.toString(2).padStart(width, "0");
  let round = bits(32, 9);
  for (let code = 258; code < 4090; code++) round += bits(code, (code + 1).toString(2).length);
  const all = `${round}${bits(256, 12)}`.repeat(rounds) + bits(257, 9);
  return Buffer.from(all.match(/.{1,8}/g).map((byte) => parseInt(byte.padEnd(8, "0"), 2)));
}
