/** Bytes to text and back, and the lines and words in text. */
import { isUtf8 } from "node:buffer";
import { Failure, orUndefined } from "./failure.ts";

const BYTE_ORDER_MARKS = [
  { encoding: "utf-8", mark: [0xef, 0xbb, 0xbf] },
  { encoding: "utf-16le", mark: [0xff, 0xfe] },
  { encoding: "utf-16be", mark: [0xfe, 0xff] },
];

const UTF8 = new TextDecoder("utf-8", { fatal: true });
const LOSSY_UTF8 = new TextDecoder();

export interface TextFormat {
  /** The WHATWG name. */
  readonly encoding: string;
  readonly bom: boolean;
}

/** The format that an `encoding` parameter names. Python's spellings (latin-1, utf_8, utf-8-sig) work too. */
export function namedFormat(label: string): TextFormat {
  const name = label.toLowerCase().replace(/^utf[-_]?(8|16)[-_]?(le|be)?/, "utf-$1$2").replace(
    /^latin[-_]/,
    "latin",
  );
  try {
    const { encoding } = new TextDecoder(name.replace(/[-_]?sig$/, ""));
    return { encoding, bom: name.endsWith("sig") || name === "utf-16" };
  } catch {
    throw new Failure("input", `Unknown encoding "${label}". Use a name such as utf-8, utf-16 or latin-1.`);
  }
}

/** The format of a file that starts with `bytes`: its byte order mark wins over the label. */
export function formatOf(bytes: Uint8Array, label?: string): TextFormat {
  const marked = BYTE_ORDER_MARKS.find(({ mark }) => mark.every((byte, i) => bytes[i] === byte));
  if (marked) return { encoding: marked.encoding, bom: true };
  return { encoding: label === undefined ? "utf-8" : namedFormat(label).encoding, bom: false };
}

/** The text without its byte order mark, or undefined if the bytes are not valid in that encoding. */
export function decodeText(
  bytes: Uint8Array,
  { encoding }: TextFormat = formatOf(bytes),
): string | undefined {
  return orUndefined(() =>
    (encoding === "utf-8" ? UTF8 : new TextDecoder(encoding, { fatal: true })).decode(bytes)
  );
}

/** The text without its byte order mark, with U+FFFD for bytes that are not valid in that encoding. */
export function decodeLossy(bytes: Uint8Array, encoding = "utf-8"): string {
  return (encoding === "utf-8" ? LOSSY_UTF8 : new TextDecoder(encoding)).decode(bytes);
}

export function isValidText(bytes: Uint8Array, format: TextFormat): boolean {
  return format.encoding === "utf-8" ? isUtf8(bytes) : decodeText(bytes, format) !== undefined;
}

export async function encodeText(text: string, format: TextFormat): Promise<Uint8Array> {
  const marked = format.bom && !text.startsWith("\ufeff") ? `\ufeff${text}` : text;
  if (!marked.isWellFormed()) throw new Failure("input", "The text has half of a surrogate pair.");
  if (format.encoding === "utf-8") return new TextEncoder().encode(marked);
  const { default: iconv } = await import("iconv-lite");
  const bytes = iconv.encode(marked, format.encoding);
  if (new TextDecoder(format.encoding, { ignoreBOM: true }).decode(bytes) !== marked) {
    throw new Failure("input", `The text has characters that ${format.encoding} cannot hold. Use utf-8.`);
  }
  return bytes;
}

/** NUL, other control characters that no terminal prints, and bytes that did not decode. */
// deno-lint-ignore no-control-regex
const ODD_CHARACTERS = /\0+|[\x01-\x06\x0e-\x1a\x1c-\x1f\ufffd]/g;
const CLUSTER = { weight: 6, characters: 64 };
const MIN_CHARACTERS_PER_ODDITY = 8;

/**
 * Whether decoded bytes are not text. A crash or a faulty program leaves a run of NULs here and there in a
 * log. In a binary file, and in UTF-16 that is read as 8-bit text, they come close together.
 */
export function looksBinary(text: string): boolean {
  if (!text.includes("\0")) return false;
  const positions: number[] = [];
  let odd = 0;
  for (const { index, 0: run } of text.matchAll(ODD_CHARACTERS)) {
    const position = index - odd;
    positions.push(...run[0] === "\0" ? [position] : [position, position]);
    odd += run.length;
    if (position - (positions.at(-CLUSTER.weight) ?? -Infinity) < CLUSTER.characters) return true;
  }
  return positions.length * MIN_CHARACTERS_PER_ODDITY > text.length - odd;
}

/** The text with LF for each CR that ends a line by itself. Every position stays the same. */
export function withoutLoneCr(text: string): string {
  return text.includes("\r") ? text.replace(/\r(?!\r?\n)/g, "\n") : text;
}

/** The text with its accents composed (NFC). */
export function composed(text: string): string {
  return /[\u0300-\uffff]/.test(text) ? text.normalize() : text;
}

export function lineNumberAt(whole: string, position: number): number {
  const text = withoutLoneCr(whole.slice(0, position + 2));
  let line = 1;
  for (let at = text.indexOf("\n"); at >= 0 && at < position; at = text.indexOf("\n", at + 1)) line++;
  return line;
}

export function wordsOf(text: string): string[] {
  return text.trim().split(/\s+/);
}
