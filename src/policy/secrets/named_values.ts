/** Secrets with no form of their own, known by the name of the setting that holds them. */
import { lineAfter, lineBefore, type SecretSpan, spanAt, spansOf } from "./span.ts";
import { isExpression, isScrambled, isStandIn, looksRandom } from "./values.ts";

const PASSWORD = /pass(?:word(?:_v4)?|wd|phrase)|(?<![a-z])pass|[_.-]pwd?/;
const KEY =
  /secret|token|(?:api|app|access|account|auth|secret|private|preshared|signing|encryption|master|license)[_.-]?key(?:_base)?|key-data|_auth|"auth/;
/** Its group is set if it names a password. */
export const NAME = `(?:(${PASSWORD.source})|${KEY.source})`;

/** `name = value` in its many spellings, `<name>value`, and `define('NAME', 'value')`. It starts at the sign, which is quick. */
const ASSIGNMENT = new RegExp(
  String.raw`[:=>,](?=[=>]?[ \t]{0,40}[^\s]{8})(?<=${NAME}(?:\\?["'])?\]?[ \t]{0,40}.)[=>]?[ \t]{0,40}`,
  "gi",
);
/** A name and its value as two fields, as in Kubernetes, ECS and .NET. */
const PAIR = new RegExp(
  String
    .raw`[:=](?<=value["']? {0,8}.) {0,8}(?<=${NAME}["']?,?\s[\s+-]{0,80}["']?value["']? {0,8}[:=] {0,8}|${NAME}":?[,{]"value":)`,
  "gi",
);
const MAX_WORD = 2048;
const LITERAL = /^(\\?["']|`(?=[\w+/=-]{16,}`))(\S+?)\1|^([\w+/=]{2049,}|[^\s"'`]{1,2049})/;
/** Tokens that are no credentials, and the names of Kubernetes secrets. */
const HARMLESS_NAME =
  /(page|next|continuation|sync|cursor|client_?request|idempotency|client|public_?key|change)[_-]?token\W*$|(existing|pull|tls)[_-]?secret\W*$/i;
const MADE_UP = /test|example|sample|dummy|fake|mock|change|passw|your|invalid|wrong|12345|abcde|xxxx/i;

/** A version, a date, a path, a flag, a CSS selector, and where a vault keeps the real value. */
const OTHER_THING =
  /^(?:(?:[a-z]+:)?[\^~<>=v]{0,2}\d+\.\d+\.[\dx]|\d{4}-\d\d-\d\d(?:T|$)|[A-Z]:\\|\/[a-z]+\/|--[a-z]|[#.][a-z]+[-_][a-z]|[a-z]*\[[a-z-]+=|(?:vault|ssm|env|file|kms):|[a-z]{1,8}\.[A-Z][A-Z\d_]+$|[a-z]+\d?[a-z]?(?:\/[a-z_]{3,})+$)/;
/** States, and the passwords that images for development are known to start with. Both words stand all over a project. */
const COMMON_WORD =
  /^(?:required|optional|disabled|generated?|placeholder|postgres(?:ql)?|wordpress|keycloak|rabbitmq|minioadmin|sonarqube|nextcloud|homestead|development|localstack|clickhouse|database)$/i;
const CAMEL_CASE = /^[A-Za-z][a-z]{2,}\d{0,3}(?:[A-Z][a-z]{2,}\d{0,3})+$/;

/** A whole line that sets a variable or a Java property, where a bare word is no name in a program. */
const SETTING_LINE = /^\s*(- |export |ENV )?([A-Z\d]+(_[A-Z\d]+)*(=|: )|[a-z]+(\.[a-z-]+){2,}=)$/;

export function isSecret(value: string, isPassword: boolean, isSetting: boolean): boolean {
  if (
    isStandIn(value) || /^([a-z]+:\/\/|[.~]{0,2}\/[a-z.]+\/|arn:|sha\d+[-:]|0x|\\[ux]|ENC[[(])/.test(value)
  ) return false;
  if (!isPassword) {
    return /^[\w+/=.~:%|\\-]{16,}$/.test(value) && looksRandom(value) && !/12345678|abcdefg/i.test(value) &&
      !CAMEL_CASE.test(value);
  }
  if (value.length < 8 || value.length > 256 || /^[a-z]+\|[a-z]+/.test(value)) return false;
  if (OTHER_THING.test(value) || COMMON_WORD.test(value)) return false;
  // Most values beyond ASCII are translations of a label.
  if (/[^!-~]/.test(value)) return isSetting && /^(?=.*\d)[!-~\u00c0-\u017f]+$/.test(value);
  const isType = /^(base|u?int|utf|sha)\d+[a-z]*$/i.test(value);
  const isName = isType || /^[A-Z\d]+(_[A-Z\d]+)+$|^[a-z]+\d{0,3}([-_.][a-z]+\d{0,3})+$/.test(value);
  if (value.length >= 16 && looksRandom(value)) return true;
  if (isName || MADE_UP.test(value) || !/[a-z]/i.test(value)) return false;
  return /\d|^\w+[!@#%&][\w!@#%&]*$/.test(value) ||
    (isSetting && /^[A-Za-z]+$/.test(value) && !/pass|secret|string/i.test(value));
}

/** Unquoted, a value is a variable unless it is all that a line of settings holds, or could be no name. */
function unquoted(word: string, before: string, after: string): string | undefined {
  if (before.endsWith(">")) return /^([^<]+)<\//.exec(word)?.[1];
  if (/([?&][\w-]+|Security-Token)=$/.test(before)) return /^[\w+/=.~%-]+/.exec(word)?.[0];
  if (/\s--[\w-]+=$|, ?value: $/.test(before)) return word.replace(/[,}]+$/, "");
  const value = word.replace(/[,;]$|\\n.*/, "");
  // A variable's line may hold any sign, and `password=` may follow anything.
  const isWholeLine = /^\s*(- |export )?[A-Z\d_]+=$/.test(before) && after.trimEnd() === value;
  if (isScrambled(value) && (isWholeLine || (/\w=$/.test(before) && /^[\w+/=!@#%-]+$/.test(value)))) {
    return value;
  }
  if (
    isExpression(value) || /^[&*!({[]/.test(value) || /^[\w$.]+[(<[]/.test(value) || /[)\]}]$/.test(value)
  ) return undefined;
  const isVariable = /[A-Z_]{4}=$/.test(before) ||
    (/^\s*(#.*)?$/.test(after.slice(value.length)) && /(^|[\s:+-])[\w./:-]+\s*[:=]\s*$/.test(before));
  const isName = /^[a-z_$]+(\d{1,3}[a-z_]*)?(\.[a-z_]\w*)*$/i.test(value) && /\s=\s/.test(before.slice(-3));
  return (isVariable && !isName) || (/^[\w+/=]{32,}$/.test(value) && looksRandom(value)) ? value : undefined;
}

function valueAfter(text: string, match: RegExpExecArray): SecretSpan | undefined {
  const at = match.index + match[0].length;
  const { 1: quote = "", 2: quoted, 3: word = "" } = LITERAL.exec(text.slice(at, at + 8192)) ?? [];
  if (word.length === MAX_WORD + 1) return undefined;
  const before = lineBefore(text, at);
  if (
    match[0].startsWith(",") &&
    !/(define|set\w*|put|getenv|(?:environ|env)\.(?:get|fetch)|\benv)\( ?["'][^"']+["'], *$/i.test(before)
  ) {
    return undefined;
  }
  const value = quoted ?? unquoted(word, before, lineAfter(text, at));
  const isPassword = (match[1] ?? match[2]) !== undefined;
  if (value === undefined || HARMLESS_NAME.test(before.slice(-60))) return undefined;
  const isSetting = SETTING_LINE.test(before) && lineAfter(text, at).trimEnd() === quote + value + quote;
  if (!isSecret(value, isPassword, isSetting)) return undefined;
  return spanAt(at + quote.length, value, isPassword ? "password" : "secret");
}

const LABELLED: readonly (readonly [type: string, pattern: RegExp])[] = [
  ["azure_key", /=(?<=(?:AccountKey|SharedAccessKey)=)([A-Za-z0-9+/]{40,128}={0,2})/g],
  ["azure_key", /=(?<=[?&;]sig=)(?=[\w%+/]{42})([\w%+/]{42,120}(?:=|%3[Dd]))/g],
  [
    "bearer_token",
    /:(?<=Authorization["']?:) ?["']?(?:Bearer|Basic|Token) (?!\d+\b)(?=[\w.~+/-]{0,64}\d)([\w.~+/-]{20,4096}=*)/gi,
  ],
];

/** The same pair with the value first, as sorted or hand-written YAML has it. */
const VALUE_FIRST = new RegExp(
  String.raw`:(?<=- value:) {1,8}(?=\S{8,4096}\r?\n[ +-]{1,80}name: ["']?[\w.-]{0,80}?${NAME}["']?\r?$)`,
  "gim",
);
/** The sign after a name that any of the patterns here looks for. */
export const NAME_HINT = new RegExp(
  String
    .raw`[:=>](?<=(?:${PASSWORD.source}|${KEY.source}|pwd|- value|authorization|[?&;]sig|${NAME}\W{1,90}value)[\\"'\]]{0,3}[ \t]{0,40}.)|["'](?=,)(?<=${NAME}.)`,
  "i",
);

export function namedValues(text: string): SecretSpan[] {
  return [
    ...LABELLED.flatMap(([type, pattern]) => spansOf(text, pattern, type)),
    ...[...text.matchAll(ASSIGNMENT), ...text.matchAll(PAIR), ...text.matchAll(VALUE_FIRST)].flatMap((
      match,
    ) => valueAfter(text, match) ?? []),
  ];
}
