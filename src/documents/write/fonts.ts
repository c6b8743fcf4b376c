/** The fonts that a PDF embeds. DejaVu has Latin, Greek and Cyrillic letters, and many signs. */
import bold from "dejavu-fonts-ttf/ttf/DejaVuSansCondensed-Bold.ttf" with { type: "bytes" };
import bolditalics from "dejavu-fonts-ttf/ttf/DejaVuSansCondensed-BoldOblique.ttf" with { type: "bytes" };
import italics from "dejavu-fonts-ttf/ttf/DejaVuSansCondensed-Oblique.ttf" with { type: "bytes" };
import normal from "dejavu-fonts-ttf/ttf/DejaVuSansCondensed.ttf" with { type: "bytes" };
import code from "dejavu-fonts-ttf/ttf/DejaVuSansMono.ttf" with { type: "bytes" };
import { create, type Font } from "fontkit";
import { Failure } from "../../base/failure.ts";

const MAX_LISTED = 8;
/** The fonts have some of these letters, but the layout cannot set them from right to left. */
const RIGHT_TO_LEFT = /[\p{Script=Hebrew}\p{Script=Arabic}\p{Script=Nko}]/u;

export const FACES = { normal, bold, italics, bolditalics, code };
export type Face = keyof typeof FACES;

export class Fonts {
  readonly #opened = new Map<Face, Font>();

  #has(face: Face, character: string): boolean {
    const font = this.#opened.getOrInsertComputed(face, () => create(FACES[face]) as Font);
    return character < "\x7f" || font.hasGlyphForCodePoint(character.codePointAt(0) ?? 0);
  }

  /** Stretches of `text`, each in the wanted face or, where that lacks a character, in the plain one. */
  stretches(text: string, wanted: Face): { text: string; face: Face }[] {
    const stretches: { text: string; face: Face }[] = [];
    for (const character of text) {
      const face = [wanted, "normal" as const, "code" as const].find((face) => this.#has(face, character)) ??
        wanted;
      const last = stretches.at(-1);
      if (last?.face === face) last.text += character;
      else stretches.push({ text: character, face });
    }
    return stretches;
  }

  require(text: string): void {
    const missing = [...new Set(text)].filter((it) =>
      RIGHT_TO_LEFT.test(it) || !this.#has("normal", it) && !this.#has("code", it)
    );
    if (missing.length === 0) return;
    const listed = missing.slice(0, MAX_LISTED).map((it) =>
      `${it} (U+${it.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")})`
    );
    throw new Failure(
      "input",
      `The PDF fonts lack ${listed.join(", ")}${
        missing.length > MAX_LISTED ? " and more" : ""
      }. They cover Latin, ` +
        "Greek and Cyrillic text, and signs such as → ✓ ✗ €. Replace these characters, or write a .docx.",
    );
  }
}
