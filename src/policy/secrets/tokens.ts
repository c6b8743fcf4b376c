/** Tokens whose issuer gives them a prefix. */
import { type SecretSpan, spanAt, spansOf } from "./span.ts";
import { looksRandom } from "./values.ts";

/** Each prefix ends in `-`, `_` or `.`. */
const PREFIXED: readonly (readonly [type: string, prefix: RegExp, rest: RegExp])[] = [
  ["github_token", /gh[pousr]\\?_/, /[A-Za-z0-9]{36,255}/],
  ["github_token", /github_pat_/, /\w{22,255}/],
  ["gitlab_token", /gl(?:pat|ptt|rt|dt|oas|cbt)-/, /[\w-]{20,255}(?:\.\w\w\.\w{9})?/],
  ["google_key", /GOCSPX-/, /[\w-]{28}/],
  ["google_key", /ya29\./, /(?:c\.)?[\w-]{30,2048}/],
  ["slack_token", /(?:xox[abeoprs]|xapp-\d)-/, /(?=[a-z-]*[A-Z\d])[A-Za-z0-9-]{10,255}/],
  ["stripe_key", /(?:[sr]k_(?:live|test|prod)|whsec)_/, /[A-Za-z0-9]{16,255}/],
  ["npm_token", /npm_/, /[A-Za-z0-9]{36}\b/],
  ["pypi_token", /pypi-/, /AgE[\w-]{50,1024}/],
  ["sendgrid_key", /SG\./, /[\w-]{22}\.[\w-]{43}/],
  ["private_key", /AGE-SECRET-KEY-/, /(?:PQ-)?1[A-Z0-9]{50,120}/],
  ["vault_token", /hv[sbr]\./, /(?=[a-z_-]*[A-Z\d])[\w-]{24,400}/],
  ["api_key", /sk-(?:ant|proj|svcacct|admin|or)-/, /[\w-]{20,400}/],
  ["api_key", /(?:sk|xai|pplx|pul)-|(?:gsk|hf|ntn|sbp|lin_api|rubygems|do[opr]_v1)_/, /[A-Za-z0-9]{32,255}/],
  ["api_key", /shp(?:at|ca|pa|ss)_|dp\.(?:pt|ct|sa)\./, /[A-Za-z0-9]{32,64}/],
  [
    "api_key",
    /(?:dckr_pat|glsa|glc|figd|sntry[su]|sb_secret|pscale_(?:tkn|pw|oauth))_|(?:PMAK|tskey|NRAK)-/,
    /(?=[A-Za-z_-]*\d)[\w+/=-]{27,1024}/,
  ],
  ["api_key", /vc[piark]_/, /(?=[A-Za-z]*\d)[A-Za-z0-9]{20,60}\b/],
  ["api_key", /ops_/, /eyJ[\w+/=-]{100,2048}/],
  ["console_link", /pmcl_/, /[\w-]{20,255}/],
  ["http_key", /pmcp_/, /[0-9a-f]{64}/],
];

const OTHERS: readonly (readonly [type: string, pattern: RegExp])[] = [
  ["aws_access_key", /A[KS]IA[A-Z0-9]{16}\b(?![+/][A-Za-z0-9+/]{40})/],
  [
    "aws_session_token",
    /[AFI][Qwg]o[DGJ](?:b3JpZ2lu|(?:ZXIv)?YXdz)(?:[A-Za-z0-9+/=%]|\\\/|\\u002[Bb]){40,4096}/,
  ],
  ["google_key", /AIza[\w-]{35}/],
  ["api_key", /dapi[0-9a-f]{32}\b/],
  ["api_key", /ATATT3[\w=-]{100,400}/],
  ["api_key", /[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,90}/],
  ["azure_key", /[\w~.-]{3}\dQ~[\w~.-]{31,34}(?![\w~.-])/],
  ["jwt", /(?<![-_])eyJ[\w-]{8,2048}\.eyJ[\w-]{8,8192}\.[\w-]{16,2048}/],
];

/** A token starts a word, or follows an escape that ends in a letter or digit: `\n`, `\u0022`, `%20`, `=3D`, a colour. */
const START =
  /(?:(?<![A-Za-z0-9])|(?<=\\(?:[a-z]|u[\da-fA-F]{4}|x[\da-fA-F]{2}|[0-7]{3})|%(?:25)?[\dA-Fa-f]{2}|=(?:3D|2[02]|0[9AD])|`[nrt]|\[\??[\d;:]{1,24}[A-Za-z]|\[[mKHJ]|\(B))/;

const KINDS = [
  ...PREFIXED.map(([type, prefix, rest]) => ({ type, source: `(?:${prefix.source})${rest.source}` })),
  ...OTHERS.map(([type, { source }]) => ({ type, source })),
];
const ANY_TOKEN = new RegExp(`${START.source}(?:${KINDS.map(({ source }) => `(${source})`).join("|")})`, "g");

/** Tokens known by what stands before them. */
const LABELLED: readonly (readonly [type: string, pattern: RegExp])[] = [
  ["slack_webhook", /hooks\.slack\.com\/(?:services|workflows|triggers)\/(?![\w/]*X{8})([\w/]{20,128})/g],
  ["webhook", /discord(?:app)?\.com\/api\/webhooks\/\d+\/([\w-]{40,128})/g],
];

/** Every token has one of these, and most text has none. The first is tried only at punctuation, which is quick. */
const HINTS = [
  new RegExp(
    String.raw`[-_.](?=[\w+/-]{10}|slack\.|com\/api)(?:(?<=${
      PREFIXED.map(([, { source }]) => source).join("|")
    }|\.atlasv1\.|hooks\.|discord(?:app)?\.)|(?<=\.)eyJ)`,
    "g",
  ),
  /A[KS]IA|AIza|ATATT3|dapi[0-9a-f]|b3JpZ2lu|YXdz|\dQ~./g,
];

/** An AWS secret has no prefix, but is nearly always written after its name or beside the id of its key. */
const AWS_NAME = /secret[_ -]?access[_ -]?key|aws[_.-]?secret/gi;
const AWS_SECRET = /(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{40}(?![A-Za-z0-9+/=])/g;

function awsSecretsIn(text: string, start: number, end: number): SecretSpan[] {
  // The margins keep a longer run from being cut to the right length.
  const from = Math.max(0, start - 1);
  return [...text.slice(from, end + 1).matchAll(AWS_SECRET)]
    .filter(([secret]) => /[a-z]/.test(secret) && /[A-Z]/.test(secret) && looksRandom(secret.slice(0, 28)))
    .map(({ index, 0: secret }) => spanAt(from + index, secret, "aws_secret_key"))
    .filter((span) => span.start >= start && span.end <= end);
}

/** The stretches without a blank that hold a hint. Trying every token everywhere would take ten times as long. */
function* hintedWords(text: string): Generator<{ start: number; word: string }, void> {
  const hints = HINTS.flatMap((hint) =>
    text.search(hint) < 0 ? [] : [...text.matchAll(hint)].map(({ index }) => index)
  );
  let end = 0;
  for (let start of hints.sort((a, b) => a - b)) {
    if (start < end) continue;
    for (end = start; end < text.length && !isBlank(text, end);) end++;
    while (start > 0 && !isBlank(text, start - 1)) start--;
    yield { start, word: text.slice(start, end) };
  }
}

const isBlank = (text: string, at: number): boolean => text[at] === " " || text[at] === "\n";

function tokensIn(word: string): SecretSpan[] {
  const prefixed = [...word.matchAll(ANY_TOKEN)]
    // Documentation shows a token's form with one letter repeated.
    .filter(([token]) => !/[xX]{16}$/.test(token))
    .map((match) =>
      spanAt(match.index, match[0], KINDS.find((_, i) => match[i + 1] !== undefined)?.type ?? "token")
    );
  return [...prefixed, ...LABELLED.flatMap(([type, pattern]) => spansOf(word, pattern, type))];
}

export function tokens(text: string): SecretSpan[] {
  const spans = [...hintedWords(text)].flatMap(({ start, word }) =>
    tokensIn(word).map((span) => ({ ...span, start: start + span.start, end: start + span.end }))
  );
  const ids = spans.filter(({ type }) => type === "aws_access_key");
  const names = text.includes("cret") || text.includes("CRET") ? [...text.matchAll(AWS_NAME)] : [];
  return [
    ...spans,
    ...names.flatMap(({ index }) => awsSecretsIn(text, index, index + 240)),
    ...ids.flatMap(({ start, end }) => awsSecretsIn(text, start - 400, end + 400)),
  ];
}
