/** Recognises secrets by their shape. Hashes, UUIDs and plain `key=value` text are left alone. */

export interface SecretSpan {
  readonly start: number;
  readonly end: number;
  readonly type: string;
}

/** No key or token is longer than this, so a slice needs only this much of its surroundings. */
export const SECRET_REACH = 16_384;

const TOKENS: Readonly<Record<string, RegExp>> = {
  github_token: /gh[pousr]_[A-Za-z0-9]{36,255}|github_pat_\w{22,255}/,
  gitlab_token: /glpat-[\w-]{20,255}/,
  aws_access_key: /(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
  google_key: /AIza[\w-]{35}|GOCSPX-[\w-]{28}|ya29\.[\w-]{30,2048}/,
  slack_token: /xox[abeprs]-[A-Za-z0-9-]{10,255}|xapp-\d-[A-Za-z0-9-]{20,255}/,
  stripe_key: /[sr]k_(?:live|test)_[A-Za-z0-9]{16,255}|whsec_[A-Za-z0-9]{24,255}/,
  npm_token: /npm_[A-Za-z0-9]{36}\b/,
  pypi_token: /pypi-AgE[\w-]{50,1024}/,
  sendgrid_key: /SG\.[\w-]{22}\.[\w-]{43}/,
  api_key:
    /sk-(?:(?:ant|proj|svcacct|or)-[\w-]{20,400}|[A-Za-z0-9]{32,255})|(?:gsk_|hf_|xai-)[A-Za-z0-9]{32,255}/,
  console_link: /pmcl_[\w-]{20,255}/,
  http_key: /pmcp_[0-9a-f]{64}/,
  jwt: /(?<![-_])eyJ[\w-]{8,2048}\.eyJ[\w-]{8,8192}\.[\w-]{16,2048}/,
};

const ANY_TOKEN = new RegExp(
  `(?:(?<![A-Za-z0-9])|(?<=\\\\[nrt]))(?:${
    Object.entries(TOKENS).map(([type, { source }]) => `(?<${type}>${source})`).join("|")
  })`,
  "g",
);

const CONNECTION_KEY = String.raw`\b(?:Server|Host|Data Source|Uid|User Id|Database) ?=`;
/** `Password=…` among the `;`-separated settings of a database connection, before or after the others. */
const CONNECTION_PASSWORD = new RegExp(
  String
    .raw`\b(?:Password|Pwd) ?= ?(?:(?<=${CONNECTION_KEY}[^\n]{0,300}; ?\w+ ?= ?)|(?=[^\n]{1,300}?; ?${CONNECTION_KEY}))` +
    String.raw`["']?(?![$%{<*[\s+])([^;"'\r\n]{1,256}(?=[;"'])|[^;"'\s]{1,256})`,
  "gi",
);

/** Secrets known by what stands before them. The secret is the last group, and ends the match. */
const LABELLED: readonly (readonly [type: string, pattern: RegExp])[] = [
  ["password", /:\/\/[^\s:/@"'<>]{0,128}:(?![$%{<*[]|\d+[?#])([^\s/"'<>]{1,256})(?=@[\w[$%{<])/g],
  ["password", CONNECTION_PASSWORD],
  [
    "password",
    /\bpassword=(?:(?<=\b(?:dbname|host)=[^\n,;()]{0,300} password=)|(?=\S+ [^\n,;()]{0,300}\b(?:dbname|host)=))'?(?![$%{<*[])([^\s"',;()]{1,256})/g,
  ],
  ["password", /[?&;]password=(?<=:\/\/[^\s"']{1,256})(?![$%{<*[])([^&;\s"']{1,256})/gi],
  ["azure_key", /(?:AccountKey|SharedAccessKey)=([A-Za-z0-9+/]{40,128}={0,2})/g],
  ["aws_secret_key", /secret_?access_?key["']? {0,8}[:=] {0,8}["']?([A-Za-z0-9+/]{40})(?![A-Za-z0-9+/])/gi],
  [
    "bearer_token",
    /Authorization["']?: ?["']?(?:Bearer|Basic) (?=[\w.~+/-]{0,64}\d)([\w.~+/-]{20,4096}=*)/gi,
  ],
  ["slack_webhook", /hooks\.slack\.com\/services\/([\w/]{20,128})/g],
];

/**
 * Every secret has one of these, and most text has none. They are tried only at punctuation or a capital A,
 * which the engine skips to ten times as fast as it tries words.
 */
const HINTS = [
  new RegExp(
    `[-_.:=](?:${
      [
        /(?<=[-_.])(?=[\w-]{10})(?<=(?:^|[^a-z0-9]|\\[nrt])(?:gh[pousr]|github|gsk|[sr]k|whsec|npm|pmc[lp]|hf|glpat|gocspx|xox.|xapp|pypi|xai|ya29|sg).)/,
        /(?<=\.)(?:eyJ|slack\.)|(?<=(?:private key|key block)-)/,
        /(?<=(?:password ?|pwd ?|accountkey)=)/,
        /(?<=(?:access_?key["']? {0,8}|authorization["']?)[:=])/,
        /(?<=:)\/\/[^\s/]{1,385}@/,
      ].map(({ source }) => source).join("|")
    })`,
    "i",
  ),
  /A(?:[KS]IA|Iza)/,
];

const KEY_MARKER = /-----(BEGIN|END) [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----/g;
/** Base64 runs, passing over the `\n` that separates them when a key sits in a JSON string. */
const KEY_LINE = /\\[nr]|((?:[A-Za-z0-9+/=]|\\\/){1,8192})/g;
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
    .map((run) => ({ start: from + run.index, end: from + run.index + run[0].length, type: "private_key" }));
  const lines: SecretSpan[] = [];
  let edge = forwards ? from : to;
  for (const run of forwards ? runs : runs.toReversed()) {
    if ((forwards ? run.start - edge : edge - run.end) > MAX_KEY_GAP) break;
    if (run.end - run.start < (anchor === "both" ? FULL_LINE_BETWEEN_MARKERS : FULL_KEY_LINE)) continue;
    lines.push(run);
    edge = forwards ? run.end : run.start;
  }
  if (lines.length === 0) return lines;
  // The last line of a key is short.
  const lastFull = Math.max(...lines.map((line) => line.end));
  const closing = runs.filter((run) => run.start >= lastFull && run.start - lastFull <= MAX_KEY_GAP);
  const complete = to - lastFull <= MAX_KEY_GAP;
  return [...lines, ...closing.filter((run) => complete && run.end - run.start >= 4)];
}

function privateKeys(text: string): SecretSpan[] {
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

/** Every secret in `text`, in order and without overlaps. No span crosses a line break. */
export function findSecrets(text: string): SecretSpan[] {
  if (!HINTS.some((hint) => hint.test(text))) return [];
  const spans = privateKeys(text);
  for (const match of text.matchAll(ANY_TOKEN)) {
    const type = Object.keys(TOKENS).find((name) => match.groups?.[name] !== undefined) ?? "token";
    spans.push({ start: match.index, end: match.index + match[0].length, type });
  }
  for (const [type, pattern] of LABELLED) {
    for (const { index, 0: whole, 1: secret = "" } of text.matchAll(pattern)) {
      spans.push({ start: index + whole.length - secret.length, end: index + whole.length, type });
    }
  }
  let covered = 0;
  return spans.sort((a, b) => a.start - b.start || b.end - a.end).flatMap((span) => {
    if (span.end <= covered) return [];
    const start = Math.max(span.start, covered);
    covered = span.end;
    return [{ ...span, start }];
  });
}
