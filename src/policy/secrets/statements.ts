/**
 * Secrets that a command line, a statement or a directive gives, where no plain `=` or `:` joins them to their
 * name. Each search starts at a sign or at a line's start, which is several times as quick as starting at a name.
 */
import { isSecret, NAME } from "./named_values.ts";
import { lineBefore, type SecretSpan, spanAt, spansOf } from "./span.ts";

const anyOf = (...patterns: RegExp[]): string => `(?:${patterns.map(({ source }) => source).join("|")})`;
const VALUE = /["'`]?([^\s"'`;}]{8,2048})(?![^\s"'`;}])/.source;

/** On a command line, as in a script or in what `ps` prints. */
const ARGUMENT = new RegExp(
  "-(?<= -)" + anyOf(
    /-password /,
    /p(?<=\b(?:mysql|mariadb)(?:dump|admin)? [^\n]{0,100}-p|\bsshpass -p)/,
    /p (?<=\b(?:sshpass|docker login|mongosh) [^\n]{0,200})/,
    /P (?<=\bsqlcmd [^\n]{0,200})/,
    /a (?<=\bredis-cli [^\n]{0,200})/,
    /(?:u|-user) (?<=\bcurl [^\n]{0,200})["']?[^\s:]{1,64}:/,
  ) + /["']?([^\s"'`;]{8,256})/.source,
  "g",
);

/** A YAML block, Terraform's default, and CloudFormation's parameter. */
const TO_LATER_LINE = anyOf(
  /: [>|][+-]?\r?\n[ +-]+(?=\S+\r?$)/,
  /" ?\{[^{}]{0,200}?default += (?=")/,
  /",\s{1,80}"ParameterValue": ?/,
);
/** A declaration with a type, the value to fall back on in a shell and in code, and SQL. */
const TO_SAME_LINE = anyOf(
  /: ?&?(?:'static )?[sS]tr(?:ing)? ?= ?(?=["'`])/,
  /:-/,
  /","ParameterValue":/,
  /["'](?<=(?:\|\||\?\?|or|BY|by|WORD|word) .|psk=.)/,
);
const STATED = new RegExp(`(?:${TO_LATER_LINE}|${TO_SAME_LINE})${VALUE}`, "gm");
const LATER_LINE = new RegExp(TO_LATER_LINE, "gm");
const NAME_BEFORE = new RegExp(String.raw`${NAME}(?:["']?[\])]? (?:\|\||\?\?|or) )?$`, "i");
const PASSWORD_BEFORE = /(?:identified (?:with \w+ )?by |\b(?:user|role) .*password |^\s*psk=)$/i;

/** A mere blank stands between the name and the value in a Dockerfile, C, `.netrc` and Redis's config. */
const DIRECTIVE = new RegExp(
  /\n[ \t+-]{0,40}(?:(?:#define|ENV|setenv|setx|set -\w+) +(\w+)|(?:machine .{0,200} )?password|requirepass|masterauth)[ \t]+/
    .source + VALUE,
  "g",
);

/** What kind of secret the name at the end of `before` stands for. */
function typeNamed(before: string): string | undefined {
  const name = NAME_BEFORE.exec(before.slice(-40));
  if (name) return name[1] === undefined ? "secret" : "password";
  return PASSWORD_BEFORE.test(before) ? "password" : undefined;
}

export function statesOnLaterLine(text: string): boolean {
  return text.matchAll(LATER_LINE).some(({ index }) => typeNamed(lineBefore(text, index)) !== undefined);
}

export function statedValues(text: string): SecretSpan[] {
  const spans = spansOf(text, ARGUMENT, "password");
  const add = (end: number, value: string, type: string | undefined) =>
    type && spans.push(spanAt(end - value.length, value, type));
  for (const { index, 0: whole, 1: value = "" } of text.matchAll(STATED)) {
    add(index + whole.length, value, typeNamed(lineBefore(text, index)));
  }
  for (const { index, 0: whole, 1: name = "password", 2: value = "" } of `\n${text}`.matchAll(DIRECTIVE)) {
    add(index - 1 + whole.length, value, typeNamed(name));
  }
  return spans.filter(({ start, end, type }) => isSecret(text.slice(start, end), type === "password", false));
}
