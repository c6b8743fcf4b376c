/** Lines of a private key that a command has printed without their markers, or out of order. */
import { KEY_MARKER } from "./private_keys.ts";
import { type SecretSpan, spanAt } from "./span.ts";
import { looksRandom } from "./values.ts";

/** A long run of base64 by itself, or a short one that ends its line, as in a diff, `grep -n` or source code. */
const ROW = new RegExp(
  /(?<=^|[\s:"'`>|#{)-]|\\n)/.source + "(?:" +
    /[A-Za-z0-9+/]{62,78}={0,2}(?=$|[\s"'`\\$^,]|-\]|\+?\})/.source + "|" +
    /[A-Za-z0-9+/]{4,76}={0,2}(?=(?:\\r)?(?:\\n)?(?:["'`][ +,;\\)]*|\^M\$|\$|[ \t]*)\r?$|-\]|\+\})/.source +
    ")",
  "gm",
);
const PUBLIC_BEGIN =
  /(-----BEGIN (?![A-Z0-9 ]*PRIVATE)[A-Z0-9 ]+-----|Public-Lines: \d+)[^\n]*\n([^\n]*: [^\n]*\n)*([ +-]?\r?\n)?[^\n]*$/;
const PUBLIC_END = /^[^\n]*\n([^\n]*=\S{4}\r?\n)?[^\n]*-----END (?![A-Z0-9 ]*PRIVATE)/;

/** How PKCS8, RSA, EC and OpenSSH keys start. This gives a key away even when its lines are cut short. */
const KEY_START = /M(?:C4CAQAw|[HI].CAQEE|IG.AgE[AB]|II...IBA(?:DAN|AK[BC]))|b3BlbnNzaC1r/;

/** PEM has 64 characters to a line and OpenSSH 70. Some have 76, but so has what `base64` prints, with no prefix. */
function isFull(row: string, prefixed: boolean): boolean {
  // A diff puts `+` before a line, and a word diff also after it.
  const lengths = [row, row.replace(/^\+/, ""), row.replace(/^\+(.*)\+$/, "$1")].map(({ length }) => length);
  const fits = lengths.some((length) => length === 64 || length === 70) ||
    (prefixed && row.length === 76) || (row.length === 77 && row.startsWith("+"));
  // The first lines of an OpenSSH key are mostly zeros.
  return fits && /[a-z]/.test(row) && /[A-Z]/.test(row) && (looksRandom(row) || row.includes("AAAA"));
}

/** Rows on lines that follow each other. */
function blocksOf(text: string): SecretSpan[][] {
  const blocks: SecretSpan[][] = [];
  let nextLineEnd = -1;
  for (const { index, 0: row } of text.matchAll(ROW)) {
    const span = spanAt(index, row, "possible_key");
    if (index > nextLineEnd || text.endsWith("@@ ", index)) blocks.push([]);
    blocks.at(-1)?.push(span);
    const lineEnd = text.indexOf("\n", span.end);
    nextLineEnd = lineEnd < 0 ? text.length : (text.indexOf("\n", lineEnd + 1) + 1 || text.length + 1) - 1;
  }
  return blocks;
}

/** Nothing tells such a line from one of a certificate, so only a certificate's own markers clear it. */
export function looseKeyLines(text: string): SecretSpan[] {
  const hasMarker = text.search(KEY_MARKER) >= 0 || text.includes("Private-MAC");
  if (!hasMarker && !/[A-Za-z0-9+/]{62}/.test(text) && !KEY_START.test(text)) return [];
  const rowOf = ({ start, end }: SecretSpan) => text.slice(start, end);
  const full = (span: SecretSpan) =>
    rowOf(span).replace(/^\+/, "").search(KEY_START) === 0 ||
    (!/sha\d+-$/.test(text.slice(Math.max(0, span.start - 8), span.start)) &&
      isFull(rowOf(span), span.start > 0 && text[span.start - 1] !== "\n"));
  const isShortLine = (span: SecretSpan) => {
    const row = rowOf(span);
    return /[A-Z]/.test(row) &&
      (row.endsWith("=") || (/[a-z]/.test(row) && row.length >= 8 && looksRandom(row)));
  };
  return blocksOf(text).flatMap((block) => {
    const [start, end] = [block[0]?.start ?? 0, block.at(-1)?.end ?? 0];
    const hasFull = block.some(full);
    if (!hasFull && !hasMarker) return [];
    const opened = PUBLIC_BEGIN.test(text.slice(Math.max(0, start - 400), start));
    const closed = PUBLIC_END.test(text.slice(end, end + 400));
    if (hasMarker ? opened && closed : opened || closed) return [];
    // Lines that were cut to one width are parts of the same key.
    const widths = new Set(block.filter(full).map(({ start, end }) => end - start));
    return block.filter((span) => full(span) || widths.has(span.end - span.start) || isShortLine(span));
  });
}

/** Every piece of `secrets` in `text`, however they were cut. */
export function piecesOf(secrets: readonly string[], text: string): SecretSpan[] {
  const all = secrets.join("\n");
  // The first character may be a diff's `+`, or the `n` of an escaped line break.
  return [...text.matchAll(/[A-Za-z0-9+/=]{7,}/g)].filter(([run]) => all.includes(run.slice(1, 64)))
    .map(({ index, 0: run }) => spanAt(index, run, "secret"));
}
