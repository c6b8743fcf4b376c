import { Buffer } from "node:buffer";
import iconv from "iconv-lite";
import { type Group, groupNamed, isControl } from "./groups.ts";

/** The code pages of the values of `\fcharset`. */
const CHARSETS = new Map([
  [77, "macintosh"],
  [128, "932"],
  [129, "949"],
  [134, "936"],
  [136, "950"],
  [161, "1253"],
  [162, "1254"],
  [163, "1258"],
  [177, "1255"],
  [178, "1256"],
  [186, "1257"],
  [204, "1251"],
  [222, "874"],
  [238, "1250"],
]);
const DOCUMENT_SETS = new Map([["mac", "macintosh"], ["pc", "437"], ["pca", "850"]]);

/** The bytes of RTF text are in the code page of their font, or else of the document. */
export class Encodings {
  readonly #ofFonts = new Map<number | undefined, string | undefined>();
  #ofDocument = "1252";
  #defaultFont: number | undefined;

  constructor(document: Group) {
    for (const { word, value } of document.filter(isControl)) {
      if (word === "deff") this.#defaultFont = value;
      this.#ofDocument = word === "ansicpg" && value
        ? String(value)
        : DOCUMENT_SETS.get(word) ?? this.#ofDocument;
    }
    let font: number | undefined;
    for (const { word, value } of (groupNamed(document, "fonttbl") ?? []).flat().filter(isControl)) {
      if (word === "f") font = value;
      if (word === "fcharset") this.#ofFonts.set(font, value === 0 ? "1252" : CHARSETS.get(value ?? 1));
      if (word === "cpg") this.#ofFonts.set(font, String(value));
    }
  }

  decode(bytes: string, font: number | undefined): string {
    if (!/[\x80-\xff]/.test(bytes)) return bytes;
    const name = (this.#ofFonts.get(font ?? this.#defaultFont) ?? this.#ofDocument).replace("65001", "utf8");
    return iconv.decode(Buffer.from(bytes, "latin1"), iconv.encodingExists(name) ? name : "1252");
  }
}
