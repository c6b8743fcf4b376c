/** Secrets that a command line, a statement or a directive gives, where no `=` or `:` joins them to their name. */
import { isSecret, NAME } from "./named_values.ts";
import { lineBefore, type SecretSpan, spanAt, spansOf } from "./span.ts";

/** What stands before a password on a command line, as in a script or in what `ps` prints, and in SQL. */
const LEADS = [
  /--password |^(?:requirepass|masterauth) |\bsshpass -p ?|^[ \t]*psk=(?=")/,
  /\b(?:mysql|mariadb)(?:dump|admin)? [^\n]{0,100}? -p/,
  /\bcurl [^\n]{0,200}?(?:-u|--user) ["']?[^\s:]{1,64}:/,
  /\b(?:sqlcmd [^\n]{0,200}?-P|redis-cli [^\n]{0,200}?-a|(?:docker login|mongosh) [^\n]{0,200}?-p) /,
  /(?:IDENTIFIED (?:WITH \w+ )?BY|identified by) (?=["'])/,
];
const ARGUMENT = new RegExp(
  `(?:${LEADS.map(({ source }) => source).join("|")})["']?([^\\s"'\`;]{8,256})`,
  "gm",
);
const ARGUMENT_HINT =
  /--password |requirepass |masterauth |mysql|mariadb|curl |sshpass|psk="|sqlcmd|redis-cli|docker login|mongosh|IDENTIFIED|identified by/;

export function passwordArguments(text: string): SecretSpan[] {
  if (!ARGUMENT_HINT.test(text)) return [];
  return spansOf(text, ARGUMENT, "password").filter(({ start, end }) =>
    isSecret(text.slice(start, end), true, false)
  );
}

/** A YAML block, Terraform's default, and CloudFormation's parameter. */
const TO_LATER_LINE =
  /: [>|][+-]?\r?\n[ +-]+(?=\S+\r?$)|" ?\{[^{}]{0,200}?default += (?=")|",\s{0,80}"ParameterValue": ?/;
/** A declaration with a type, and the value to fall back on in code and in a shell. */
const TO_SAME_LINE = /: ?&?(?:'static )?str(?:ing)? ?= ?(?=["'`])|["']?[\])]? (?:\|\||\?\?|or) (?=["'])|:-/;
const STATED = new RegExp(
  String
    .raw`${NAME}(?:${TO_LATER_LINE.source}|${TO_SAME_LINE.source}|([ \t]+))["'\x60]?([^\s"'\x60}]{8,2048})(?![^\s"'\x60}])`,
  "gim",
);
/** The lines in which a mere blank stands between a name and its value: directives, `.netrc` and SQL. */
const DIRECTIVE =
  /^[\s+-]*(?:(?:#define|ENV|setenv|setx|set -\w+) +\w+[ \t]+"?|(?:machine .* )?password +|.*\b(?:USER|ROLE|user|role) .*(?:PASSWORD|password) ')$/;
const LATER_LINE = new RegExp(`${NAME}(?:${TO_LATER_LINE.source})`, "im");

export const statesOnLaterLine = (text: string): boolean => LATER_LINE.test(text);

export function statedValues(text: string): SecretSpan[] {
  return [...text.matchAll(STATED)].flatMap(({ index, 0: whole, 1: password, 2: blank, 3: value = "" }) => {
    const at = index + whole.length - value.length;
    const isStated = blank === undefined || DIRECTIVE.test(lineBefore(text, at));
    return isStated && isSecret(value, password !== undefined, false)
      ? spanAt(at, value, password === undefined ? "secret" : "password")
      : [];
  });
}
