/** Documents that no office program would save: hostile, minimal, or in another producer's style. */
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { Buffer } from "node:buffer";
import { TextReader, Uint8ArrayWriter, ZipWriter } from "@zip.js/zip.js";

const TYPES = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

export function fixture(name: string) {
  return Deno.readFileSync(new URL(`../fixtures/documents/${name}`, import.meta.url));
}

export function includes(text: string, ...expected: string[]) {
  for (const part of expected) assert.ok(text.includes(part), `${JSON.stringify(part)} is not in:\n${text}`);
}

export async function zip(parts: Record<string, string>) {
  const writer = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false, level: 1, zip64: false });
  for (const [name, text] of Object.entries(parts)) await writer.add(name, new TextReader(text));
  return writer.close();
}

export function relationships(targets: Record<string, string>) {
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
export function xlsx(rows: string, { strings = "", properties = "", parts = {}, related = {} } = {}) {
  return zip({
    ...parts,
    "_rels/.rels": relationships({ officeDocument: "xl/workbook.xml" }),
    "xl/_rels/workbook.xml.rels": relationships({
      worksheet: "/xl/s.xml",
      sharedStrings: "t.xml",
      styles: "f.xml",
      ...related,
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

function rc4(key, bytes) {
  const box = Uint8Array.from({ length: 256 }, (_, i) => i);
  const swap = (i, j) => [box[i], box[j]] = [box[j], box[i]];
  for (let i = 0, j = 0; i < 256; i++) swap(i, j = j + box[i] + key[i % key.length] & 255);
  let i = 0, j = 0;
  return Buffer.from(bytes).map((byte) => {
    swap(i = i + 1 & 255, j = j + box[i] & 255);
    return byte ^ box[box[i] + box[j] & 255];
  });
}

/** The standard security handler, revision 2, with the empty password: such a file opens without a question. */
const md5 = (...parts) => createHash("md5").update(Buffer.concat(parts)).digest();
const PADDING = Buffer.from("28bf4e5e4e758a4164004e56fffa01082e2e00b6d0683e802f0ca9fe6453697a", "hex");
const KEY = md5(PADDING, Buffer.alloc(32), Buffer.alloc(4, 255), Buffer.from("id")).subarray(0, 5);
const ENCRYPTION = `/ID [(id) (id)] /Encrypt << /Filter /Standard /V 1 /R 2 /P -1 /O <${"00".repeat(32)}> ` +
  `/U <${rc4(KEY, PADDING).toString("hex")}> >>`;

function encryptObject(number, data) {
  const key = md5(KEY, Uint8Array.of(number, 0, 0, 0, 0)).subarray(0, 10);
  return rc4(key, Buffer.from(data, "latin1")).toString("latin1");
}

/** A page that draws each text at its own position: x, y, the text, and optionally a font size. */
export function placed(...texts) {
  const drawn = texts.map(([x, y, text, size = 10]) => `BT /F ${size} Tf ${x} ${y} Td (${text}) Tj ET`);
  return { data: Buffer.from(drawn.join("\n"), "latin1") };
}

/** A page is its lines of text, or a ready-made content stream. `extra` objects are numbered after the pages'. */
export function pdf(
  pages: (string[] | { filter?: string; entries?: string; data: Uint8Array })[],
  { font = HELVETICA, annotations = "", extra = [], encrypt = false } = {},
) {
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, i) => `${4 + 2 * i} 0 R`).join(" ")}] >>`,
    font,
    ...pages.flatMap((page, i) => {
      const data = Array.isArray(page)
        ? `BT /F 9 Tf 12 TL 20 780 Td ${page.map((line) => `(${line}) '`).join(" ")} ET`
        : Buffer.from(page.data).toString("latin1");
      const { filter, entries = "" } = Array.isArray(page) ? {} : page;
      const stored = encrypt ? encryptObject(5 + 2 * i, data) : data;
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Resources << /Font << /F 3 0 R >> >> ` +
        `/Annots [${annotations}] /Contents ${5 + 2 * i} 0 R >>`,
        `<< /Length ${data.length} ${
          filter ? `/Filter ${filter}` : ""
        } ${entries} >>\nstream\n${stored}\nendstream`,
      ];
    }),
    ...extra,
  ];
  let file = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  objects.forEach((object, i) => {
    table += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${i + 1} 0 obj\n${object}\nendobj\n`;
  });
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R ${
    encrypt ? ENCRYPTION : ""
  } >>\nstartxref\n${file.length}\n%%EOF\n`;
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
