/** The words on a page with their positions, in the order in which the file draws them. */
import type { Engine } from "./engine.ts";

/** PDFium's stand-ins for a hyphen that ends a line in the middle of a word. */
const BREAKING_HYPHENS = [0x02, 0xfffe];
const LIGATURES = /[\ufb00-\ufb06]/g;

/** Positions are in points, along and across the direction of the writing. */
export interface Word {
  text: string;
  left: number;
  right: number;
  /** Grows upwards. */
  readonly baseline: number;
  readonly size: number;
  /** The direction, in whole degrees. */
  readonly angle: number;
  /** Whether a space comes before it, and whether the file itself holds that space. */
  readonly space: "none" | "inferred" | "written";
  /** It goes on in the next line. */
  hyphenated?: boolean;
}

export function wordsOn(engine: Engine, textPage: number): { words: Word[]; unmapped: number } {
  const { api, scratch } = engine;
  const words: Word[] = [];
  let word: Word | undefined;
  let space: Word["space"] = "none";
  let object = 0, size = 0, baseline = 0, angle = 0, cos = 1, sin = 0, unmapped = 0;
  const count = api.FPDFText_CountChars(textPage);
  for (let i = 0; i < count; i++) {
    const code = api.FPDFText_GetUnicode(textPage, i);
    if (code === 32 || code === 0xa0 || code >= 9 && code <= 13) {
      if (space !== "written") space = api.FPDFText_IsGenerated(textPage, i) ? "inferred" : "written";
      continue;
    }
    const owner = api.FPDFText_GetTextObject(textPage, i);
    if (owner !== object) {
      object = owner;
      api.FPDFText_GetMatrix(textPage, i, scratch);
      const radians = Math.atan2(engine.float(1), engine.float(0));
      [angle, cos, sin] = [Math.round(radians * 180 / Math.PI), Math.cos(radians), Math.sin(radians)];
      const scale = Math.abs(engine.float(3) * cos - engine.float(2) * sin);
      size = Math.abs(api.FPDFText_GetFontSize(textPage, i)) * scale || 1;
      // The characters of one object share a baseline, or in vertical writing read on as if they did.
      api.FPDFText_GetCharOrigin(textPage, i, scratch, scratch + 8);
      baseline = engine.double(1) * cos - engine.double(0) * sin;
    }
    if (api.FPDFText_HasUnicodeMapError(textPage, i)) unmapped++;
    const hyphenated = BREAKING_HYPHENS.includes(code) && Boolean(api.FPDFText_IsHyphen(textPage, i));
    if (code < 32 && !hyphenated || code > 0x10ffff) continue;

    api.FPDFText_GetLooseCharBox(textPage, i, scratch);
    const one = engine.float(0) * cos + engine.float(3) * sin,
      other = engine.float(2) * cos + engine.float(1) * sin;
    const left = Math.min(one, other), right = Math.max(one, other);
    if (
      !word || space !== "none" || word.hyphenated || word.angle !== angle ||
      Math.abs(word.size / size - 1) > 0.1 ||
      Math.abs(word.baseline - baseline) > 0.1 * size ||
      Math.max(left - word.right, word.left - right) > 0.4 * size
    ) words.push(word = { text: "", left, right, baseline, size, angle, space });
    word.text += hyphenated ? "-" : String.fromCodePoint(code);
    word.left = Math.min(word.left, left);
    word.right = Math.max(word.right, right);
    word.hyphenated = hyphenated;
    space = "none";
  }
  for (const word of words) word.text = word.text.replace(LIGATURES, (sign) => sign.normalize("NFKC"));
  return { words, unmapped: count && unmapped / count };
}
