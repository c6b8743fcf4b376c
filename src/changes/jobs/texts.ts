import { decodeLossy, decodeText, formatOf } from "../../base/text.ts";
import { isBinary } from "../../files/read/decoding.ts";

/** It has a character for each byte, so a diff in it leads back to the exact bytes of any 8-bit encoding. */
const ANY_BYTES = "iso-8859-15";

/** Versions of one file as text to compare, or undefined if one is binary. */
export function textsOf(versions: readonly Uint8Array[]): string[] | undefined {
  if (versions.some((bytes) => isBinary(bytes, formatOf(bytes)))) return undefined;
  const texts = versions.map((bytes) => decodeText(bytes));
  if (texts.every((text) => text !== undefined)) return texts;
  if (versions.some((bytes) => formatOf(bytes).bom)) return undefined;
  return versions.map((bytes) => decodeLossy(bytes, ANY_BYTES));
}
