/** Private keys, known by the markers around them. */
import { SECRET_REACH, type SecretSpan, spanAt, spansOf } from "./span.ts";
import { looksRandom } from "./values.ts";

export const KEY_MARKER = /----[- ](BEGIN|END)[ +][A-Z0-9 +]{0,24}PRIVATE[ +]KEY(?: BLOCK)?[- ]----/g;
/** Base64 runs, also as JSON, XML or a URL escapes them, passing over the escaped line breaks between them. */
const KEY_LINE =
  /\\+[nr]|\\+u000[ad]|%0[ad]|&#x?\w{1,2};|((?:[a-z0-9+/=]|\\+\/|\\+u00(?:2[bf]|3d)|%(?:2[bf]|3d)){1,8192})/gi;
/** A lone marker may just be mentioned in code, so beside one only a long run is taken for a key. */
const FULL_KEY_LINE = 40;
const FULL_LINE_BETWEEN_MARKERS = 24;
/** What may stand between two lines of a key: quotes, a comment sign, a diff mark, a line number, a file name. */
const MAX_KEY_GAP = 160;

/** The lines of a key that lie in `text` between `from` and `to`, next to the marker at `anchor`. */
function keyLines(
  text: string,
  [from, to]: readonly [number, number],
  anchor: "start" | "end" | "both",
): SecretSpan[] {
  const forwards = anchor !== "end";
  const runs = [...text.slice(from, to).matchAll(KEY_LINE)].filter((run) => run[1] !== undefined)
    .map((run) => spanAt(from + run.index, run[0], "private_key"));
  const lines: SecretSpan[] = [];
  let edge = forwards ? from : to;
  for (const run of forwards ? runs : runs.toReversed()) {
    if ((forwards ? run.start - edge : edge - run.end) > MAX_KEY_GAP) break;
    if (run.end - run.start < (anchor === "both" ? FULL_LINE_BETWEEN_MARKERS : FULL_KEY_LINE)) continue;
    lines.push(run);
    edge = forwards ? run.end : run.start;
  }
  // Between two markers that a parser mentions, there are only long names.
  const isName = ({ start, end }: SecretSpan) => end - start < 60 && !looksRandom(text.slice(start, end));
  if (lines.every(isName)) return [];
  // The last line of a key is short.
  const lastFull = Math.max(...lines.map((line) => line.end));
  const closing = runs.filter((run) => run.start >= lastFull && run.start - lastFull <= MAX_KEY_GAP);
  const complete = to - lastFull <= MAX_KEY_GAP;
  return [...lines, ...closing.filter((run) => complete && run.end - run.start >= 4)];
}

function pemKeys(text: string): SecretSpan[] {
  const markers = [...text.matchAll(KEY_MARKER)];
  return markers.flatMap((marker, i) => {
    const after = marker.index + marker[0].length;
    if (marker[1] === "BEGIN") {
      const next = markers[i + 1];
      const to = Math.min(next?.index ?? text.length, after + SECRET_REACH);
      return keyLines(text, [after, to], next?.[1] === "END" && to === next.index ? "both" : "start");
    }
    const previous = markers[i - 1];
    const from = Math.max(previous ? previous.index + previous[0].length : 0, marker.index - SECRET_REACH);
    return keyLines(text, [from, marker.index], "end");
  });
}

function puttyKeys(text: string): SecretSpan[] {
  return [...text.matchAll(/Private-Lines: \d+/g)].flatMap(({ index, 0: { length } }) => {
    const from = index + length;
    const rest = text.slice(from, from + SECRET_REACH);
    const end = rest.search(/Private-(MAC|Hash|Lines)/);
    return keyLines(text, [from, from + (end < 0 ? rest.length : end)], end < 0 ? "start" : "both");
  });
}

/** "PRIVATE KEY-" in base64, at each of the three offsets that it can have. */
const ENCODED_MARKER = /UFJJVkFURSBLRVkt|BSSVZBVEUgS0VZL|QUklWQVRFIEtFWS/g;
const isBase64 = (character: string): boolean => /[A-Za-z0-9+/]/.test(character);

/** A key file that is encoded once more, as in a kubeconfig or a Kubernetes secret. */
function encodedKeys(text: string): SecretSpan[] {
  const spans: SecretSpan[] = [];
  const line = /(?:\r?\n[ \t]*)?([A-Za-z0-9+/]+=*)/y;
  let covered = 0;
  for (const { index } of text.matchAll(ENCODED_MARKER)) {
    if (index < covered) continue;
    let start = index;
    while (start > covered && isBase64(text.charAt(start - 1))) start--;
    line.lastIndex = start;
    for (let run, width = 0; (run = line.exec(text)?.[1]) !== undefined;) {
      if (width > 0 && (run.length > width || run.length % 4 !== 0 || text[line.lastIndex] === ":")) break;
      covered = line.lastIndex;
      // An inline source map is a program that mentions a marker.
      if (run.startsWith("eyJ2ZXJzaW9uIjoz") || run.length < 60 && width === 0) break;
      spans.push(spanAt(covered - run.length, run, "private_key"));
      width ||= run.length;
      if (run.length < width || width > 80) break;
    }
  }
  return spans;
}

/** The private members of a JSON Web Key, and of a key in .NET's XML. */
const JWK_MEMBER = /"(?:[dpqk]|d[pq]|qi)" ?: ?"([\w-]{40,1400})(?=")/g;
const XML_MEMBER = /<(?:[DPQ]|D[PQ]|InverseQ)>([A-Za-z0-9+/=]{40,1400})(?=<)/g;

/** Each starts at a rare letter, which `includes` skips to much faster than a pattern does. */
const HINTS = [
  "VATE KEY",
  "VATE+KEY",
  "Private-Lines",
  "JJVkFU",
  "ZBVEUg",
  "QUklWQVR",
  'kty"',
  "RSAKeyValue",
];

export const mayHoldKey = (text: string): boolean => HINTS.some((hint) => text.includes(hint));

export function privateKeys(text: string): SecretSpan[] {
  if (!mayHoldKey(text)) return [];
  return [
    ...pemKeys(text),
    ...puttyKeys(text),
    ...encodedKeys(text),
    ...text.includes('"kty"') ? spansOf(text, JWK_MEMBER, "private_key") : [],
    ...text.includes("<RSAKeyValue") ? spansOf(text, XML_MEMBER, "private_key") : [],
  ];
}
