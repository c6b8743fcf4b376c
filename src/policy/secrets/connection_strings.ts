/** Passwords in URLs and in the connection strings of databases. */
import { lineAfter, lineBefore, type SecretSpan, spanAt, spansOf } from "./span.ts";
import { isExpression, isScrambled, isStandIn, looksRandom } from "./values.ts";

/** From `://` to the last `@` that a host could follow. The user may be an e-mail address. */
const URL_LOGIN =
  /:(?:\/\/|\\\/\\\/)([^\s:/"'`<>[\]]{0,128}):((?:(?!:\/\/|\\[nr])[^\s"'<>]|\b'\b){1,256})@(?=[\w[$%{<(/])/g;
const WEB_SCHEME = /(https?|wss?|file|ssh|git|webpack[\w-]*)$/i;
/** What follows the colon is a port and a path, and the `@` is further on in that path. */
const PORT_AND_PATH = /^(\d{1,5}|\$?\{[^}]*\}|\$[A-Z_]+|%[sd]|\[?port\]?|PORT|\*)[/?#]/;

function urlPassword(text: string, { index, 0: whole, 1: user = "", 2: rest = "" }: RegExpExecArray) {
  const start = index + whole.length - rest.length - 1;
  const isWeb = WEB_SCHEME.test(text.slice(Math.max(0, index - 20), index));
  // An `@` after the host belongs to the path or the query.
  const beyondHost = rest.search(isWeb ? /@[^@/]*\// : /@[^@]*[?&;]\w+=|@[\w.-]+(:\d+\/|\.[a-z]+\/)/);
  const password = beyondHost < 0 ? rest.replace(/\\$/, "") : rest.slice(0, beyondHost);
  const isPath =
    (PORT_AND_PATH.test(password) && (isWeb || /^\D|[?#;&]|\/$|^\d+\/[a-z\d/._-]+$/.test(password))) ||
    (isWeb && (/^[/\\]|\/$/.test(password) || (user.includes("@") && password.includes("/"))));
  const isOther = isPath || password === user || /^\{[\w.[\]()]*\}$/.test(password) ||
    text.startsWith("sha256:", index + whole.length);
  return isOther ? undefined : spanAt(start, password, "password");
}

/** A token in place of the user, as in a git remote. */
const URL_TOKEN = /:\/\/([\w-]{32,128})(?=(?::|:x-oauth-basic)?@)/g;

/** Go's MySQL driver, and Oracle. The user, then the password, end the match. */
const OTHER_LOGINS = [
  /@\/\w(?<=(?:^|[\s"'=])(\w{1,64}):([^\s"'`/@]{3,256})@\/\w)/dg,
  /@\/\/\w(?<=(?:^|[\s"'=])(\w{1,64})\/([^\s"'`/@]{3,256})@\/\/\w)/dg,
  /@(?:tcp[46]?|unix|cloudsql)\((?<=([\w.%-]{1,64}):(?!\/\/)([^\s"'`]{1,256})@\w+\()/dg,
  /(?:jdbc:oracle:\w+:|\b(?:sqlplus|expdp|impdp) +(?:-\w+ +)*)([\w$#]{1,64})\/\\?"?([^\s"]{1,256}?)\\?"?@(?![^\s"']*@)/dg,
];

/** Without a scheme, as Snowflake's driver has it. Only a random password tells it from an image and its tag. */
const BARE_LOGIN = /@(?=[a-z][\w.-]*(?::\d+)?\/)(?<=(?:^|[\s"'=])\w{1,64}:([^\s"'`/@:]{8,256})@)/g;
/** A URL that is a parameter of another. */
const ESCAPED_LOGIN = /%3A%2F%2F[\w.-]{0,128}%3A((?:[\w.~!*-]|%25\w\w){3,256})(?=%40)/gi;

function bareLogins(text: string): SecretSpan[] {
  return [...text.matchAll(BARE_LOGIN)].flatMap(({ index, 1: password = "" }) =>
    isScrambled(password) ? spanAt(index - password.length, password, "password") : []
  );
}

function otherLogins(text: string): SecretSpan[] {
  return OTHER_LOGINS.flatMap((pattern) => [...text.matchAll(pattern)]).flatMap((match) => {
    const { 1: user, 2: password = "" } = match;
    const isOther = password === user || /^\{\w*\}$/.test(password);
    return isOther ? [] : spanAt(match.indices?.[2]?.[0] ?? 0, password, "password");
  });
}

const SETTING = /= ?(?<=(?:^|[\s;,?&"'`>:=(])((?:ssl|proxy ?)?(?:password|pwd) ?= ?))/gi;
const OTHER_KEY = "(?:Server|Host|Data Source|Uid|User(?: ?Id|name)?|Database|Initial Catalog|Driver|DSN)";
const KEY_BEFORE = new RegExp(String.raw`(?<![\w.$])${OTHER_KEY} ?=.*; ?$`, "i");
const KEY_AFTER = new RegExp(String.raw`; ?${OTHER_KEY} ?=`, "i");
const QUOTED =
  /^(?:\{((?:[^}]|\}\})+)\}(?=[;"'\s]|$)|'((?:[^']|'')+)'|(?:\\"|&quot;|""?)(.+?)(?:\\"|&quot;|"))/;

/** Code has spaces around `=` too, but no keys of two words, and does not stand inside quotes. */
function isSpacedSetting(before: string, after: string): boolean {
  return /(User Id|Data Source|Initial Catalog) ?=/i.test(before + after) ||
    new RegExp(`["']${OTHER_KEY} ?=[^"']*$`, "i").test(before) ||
    (/["']$/.test(before) && KEY_AFTER.test(after));
}

/** What an unquoted password is made of in the string that holds this setting. Undefined if it is in none. */
function unquotedForm(before: string, name: string, after: string): RegExp | undefined {
  const isSpaced = name.includes(" =") || name.endsWith(" ");
  if (KEY_BEFORE.test(before) || KEY_AFTER.test(after)) {
    if (isSpaced && !isSpacedSetting(before, after)) return undefined;
    return /^(?:[^;"'<]+?(?=\\?[;"']|<\/)|[^;"'\s]+)/;
  }
  if (isSpaced) return undefined;
  if (/(:\/\/|jdbc:)[^\s"']+[?&;]$/.test(before)) return /^[^&;\s"'<]+/;
  const isRedis = /(\w:\d{2,5}|\w\.\w+\.[a-z]+)(, ?\w+=[^,\s]*)*, ?$/.test(before) &&
      /:\d|\.net,/.test(before) || /^[^,\s]+,(ssl|abortConnect)=(true|false)/i.test(after);
  if (isRedis) return /^[^,\s"'<]+/;
  const isLibpq = /\b(dbname|host)=[^,;()]* $/.test(before) ||
    /^('.*'|\S+) [^,;()]*\b(dbname|host)=/.test(after);
  return isLibpq ? /^[^\s"'`]+(?<![,;])/ : undefined;
}

function settingPassword(text: string, { index, 0: equals, 1: name = "" }: RegExpExecArray) {
  const at = index + equals.length;
  const [before, after] = [lineBefore(text, at - name.length), lineAfter(text, at)];
  const [, braced = ""] = /^\{([^{}]+)\}/.exec(after) ?? [];
  if (isScrambled(braced) && !/[.([]/.test(braced) && after[braced.length + 2] !== "}") {
    return spanAt(at + 1, braced, "password");
  }
  const form = unquotedForm(before, name, after);
  // A quote that ends the string, in code that goes on to add the password.
  if (form === undefined || /^["'`]\s*([+.&,;)%]\s|\+[\w.]+\+["']|[,;)]*$|\.\$|\|\|)/.test(after)) {
    return undefined;
  }
  const quoted = QUOTED.exec(after);
  const password = quoted ? quoted[1] ?? quoted[2] ?? quoted[3] : form.exec(after)?.[0];
  if (password === undefined) return undefined;
  const isField = quoted?.[1] !== undefined && /^(\{.*|\d|[a-z_.]*(pass|pw|secret)[a-z_.]*)$/i.test(password);
  const isCode = (!quoted || quoted[1] !== undefined) && (/^`|^(\/[a-z]+)+$/.test(password) ||
    (isExpression(password) && /[([]|^\w\w?\.|^(this|self|process)\.|pass|pw|secret|\..*\./i.test(password)));
  return isField || isCode
    ? undefined
    : spanAt(at + after.indexOf(password, quoted ? 1 : 0), password, "password");
}

const isReal = (text: string, { start, end }: SecretSpan): boolean =>
  end > start && !isStandIn(text.slice(start, end));

/** Those that stand between a user and an `@`. */
export function loginPasswords(text: string): SecretSpan[] {
  const escaped = text.includes("%40")
    ? spansOf(text, ESCAPED_LOGIN, "password").filter((span) => isReal(text, span))
    : [];
  if (!text.includes("@") || !/@(?<=[:/][^\s]{1,256}@)/.test(text)) return escaped;
  return [
    ...escaped,
    ...bareLogins(text),
    ...[...text.matchAll(URL_LOGIN)].flatMap((match) => urlPassword(text, match) ?? []),
    ...otherLogins(text),
    ...spansOf(text, URL_TOKEN, "secret").filter(({ start, end }) => looksRandom(text.slice(start, end))),
  ]
    .filter((span) => isReal(text, span));
}

/** Those that are one setting among several. */
export function settingPasswords(text: string): SecretSpan[] {
  return [...text.matchAll(SETTING)].flatMap((match) => settingPassword(text, match) ?? [])
    .filter((span) => isReal(text, span));
}
