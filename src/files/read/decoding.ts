import { Failure } from "../../base/failure.ts";
import { decodeLossy, formatOf, isValidText, looksBinary, type TextFormat } from "../../base/text.ts";
import { findSecrets } from "../../policy/secret_patterns.ts";
import type { RegularFile } from "./regular_file.ts";

/** Editing and comparing hold a whole file in memory, several times over. */
export const MAX_WHOLE_TEXT_BYTES = 64 * 1024 * 1024;

export function isBinary(bytes: Uint8Array, { encoding }: TextFormat): boolean {
  return !encoding.startsWith("utf-16") && looksBinary(decodeLossy(bytes, encoding));
}

export function undecodable(path: string, { encoding }: TextFormat): Failure {
  return new Failure(
    "input",
    `${path} has bytes that are not valid ${encoding}. If it is text in another encoding, name that one, as in encoding="latin-1".`,
  );
}

/** Reading 8-bit text as UTF-16 would carry its secrets past redaction, two letters to a character. */
export function refuseFalseUtf16(bytes: Uint8Array, { encoding, bom }: TextFormat): void {
  if (bom || !encoding.startsWith("utf-16")) return;
  const others = ["latin1", encoding === "utf-16le" ? "utf-16be" : "utf-16le"];
  // Zeros between the letters mean that it is UTF-16 after all.
  if (others.some((other) => findSecrets(decodeLossy(bytes, other).replaceAll("\0", " ")).length > 0)) {
    throw new Failure("input", `The file is not ${encoding}. Leave out encoding.`);
  }
}

export function asText(bytes: Uint8Array, format: TextFormat): string | undefined {
  // The strict decoder needs twice the memory for UTF-8.
  if (!isValidText(bytes, format)) return undefined;
  const text = decodeLossy(bytes, format.encoding);
  return looksBinary(text) ? undefined : text;
}

/** The unredacted text of a whole file. */
export function wholeTextOf(
  file: RegularFile,
  encoding?: string,
): { bytes: Uint8Array; format: TextFormat; text: string } {
  const bytes = file.whole(MAX_WHOLE_TEXT_BYTES, "that can be handled as one text");
  const format = formatOf(bytes, encoding);
  const text = asText(bytes, format);
  refuseFalseUtf16(bytes, format);
  if (text !== undefined) return { bytes, format, text };
  throw isBinary(bytes, format)
    ? new Failure("input", `${file.path} is a binary file, not text.`)
    : undecodable(file.path, format);
}
