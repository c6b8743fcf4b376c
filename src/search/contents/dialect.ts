/** People and models write patterns for Python or ripgrep. JavaScript would refuse or misread some of them. */
import { Failure } from "../../base/failure.ts";

const WORD = "\\p{L}\\p{M}\\p{N}_";
const AT_WORD = `(?=[${WORD}])`;
const AFTER_WORD = `(?<=[${WORD}])`;
const NOT_AT_WORD = `(?![${WORD}])`;
const NOT_AFTER_WORD = `(?<![${WORD}])`;
/** Anywhere but between two characters of a word. */
export const OUTSIDE_WORD = `(?!${AFTER_WORD}${AT_WORD})`;

const OUTSIDE_CLASS = new Map([
  ["\\w", `[${WORD}]`],
  ["\\W", `[^${WORD}]`],
  ["\\b", `(?:${NOT_AFTER_WORD}${AT_WORD}|${AFTER_WORD}${NOT_AT_WORD})`],
  ["\\B", `(?:${AFTER_WORD}${AT_WORD}|${NOT_AFTER_WORD}${NOT_AT_WORD})`],
  ["\\A", "^"],
  ["\\Z", "$"],
  ["\\z", "$"],
  ["(?P<", "(?<"],
  ["{", "\\{"],
  ["}", "\\}"],
  ["]", "\\]"],
]);

const INSIDE_CLASS = new Map([
  ["\\w", WORD],
  ["\\W", ""],
  ["]", "\\]"],
  ["-", "\\-"],
  ["[:alnum:]", "A-Za-z0-9"],
  ["[:alpha:]", "A-Za-z"],
  ["[:blank:]", " \\t"],
  ["[:digit:]", "0-9"],
  ["[:lower:]", "a-z"],
  ["[:punct:]", "!-/:-@\\[-`{-~"],
  ["[:space:]", "\\s"],
  ["[:upper:]", "A-Z"],
  ["[:xdigit:]", "0-9A-Fa-f"],
]);

const TOKEN =
  /\\[pPu]\{[^}]*\}|\\[^]|\[(\^?)(\]?(?:\[:\w+:\]|(?!\[:\w+:\])[^\\\]]|\\[^])*)\]|\(\?P<|\(\?P=(\w+)\)|\{(?:\d+,?\d*|(,\d+))\}|[{}\]]/gu;
/** A dash counts only next to a set such as `\w`, where it cannot make a range. */
const CLASS_TOKEN = /\\[^]|\[:\w+:\]|\]|(?<=\\[wdsWDS])-|-(?=\\[wdsWDS])/gu;

/** Unicode mode refuses a needless escape, such as `\"`. `\<` stays refused, as grep and Python disagree on it. */
function withoutNeedlessEscape(token: string): string {
  return /^\\[ !"#%&',\-:;=@_`~]$/.test(token) ? `\\x${token.charCodeAt(1).toString(16)}` : token;
}

function characterClass(negation: string, members: string): string {
  let hasNonWord = false;
  const set = members.replace(CLASS_TOKEN, (token) => {
    hasNonWord ||= token === "\\W";
    return INSIDE_CLASS.get(token) ?? withoutNeedlessEscape(token);
  }).replace(/^\^/, "\\^");
  if (!hasNonWord) return `[${negation}${set}]`;
  return negation ? `(?:(?![${set}])[${WORD}])` : `(?:[^${WORD}]|${AT_WORD}[${set}])`;
}

const MEMBER = String.raw`(?:\\[^]|\[:\w+:\]|[^\\[\]])`;
const NESTED = String.raw`\[(?!:\w+:\])\^?${MEMBER}+\]`;
/** ripgrep's and Java's operators on sets. Before punctuation, as in `[&&||]`, they are plain characters. */
const OPERATOR = String.raw`(?:&&|~~|(?<=\]|\}|\\[wdsWDS]|\w-\w)--)(?= *[\p{L}\p{N}\\[^])`;
const OPERAND = `(?:${NESTED}|(?!${OPERATOR})${MEMBER})+`;
const SET_EXPRESSION = new RegExp(String.raw`\\[^]|\[(\^?)(${OPERAND}(?:${OPERATOR}${OPERAND})+)\]`, "gu");

/** A class such as `[a-z&&[^aeiou]]`, as plain classes and lookaheads. */
function withoutSetOperators(negation: string, expression: string): string {
  const union = (operand: string) =>
    `(?:${
      operand.match(new RegExp(`${NESTED}|${MEMBER}+`, "gu"))
        ?.map((part) => new RegExp(`^${NESTED}`, "u").test(part) ? part : `[${part}]`).join("|")
    })`;
  const [first = "", ...rest] = expression.split(new RegExp(`(${OPERATOR})`, "u"));
  let set = union(first);
  for (let i = 0; i < rest.length; i += 2) {
    const other = union(rest[i + 1] ?? "");
    if (rest[i] === "~~") {
      throw new Failure("input", "~~ in a class is not supported. Write one ~, or use | and --.");
    }
    set = `(?:(?${rest[i] === "&&" ? "=" : "!"}${other})${set})`;
  }
  return negation ? `(?:(?!${set}).)` : set;
}

/** The same source, for ASCII text only. A class of all letters takes milliseconds to compile. */
export function forAscii(source: string): string {
  return source.replaceAll(WORD, "A-Za-z0-9_");
}

/** The source of a JavaScript regular expression, for the `u` flag, that means what `pattern` does in Python. */
export function inJavaScript(pattern: string): string {
  const plain = pattern.replace(
    SET_EXPRESSION,
    (token, negation: string, expression?: string) =>
      expression ? withoutSetOperators(negation, expression) : token,
  );
  return plain.replace(TOKEN, (token, negation = "", members?: string, group?: string, atMost?: string) => {
    if (members !== undefined) return characterClass(negation, members);
    if (group !== undefined) return `\\k<${group}>`;
    if (atMost !== undefined) return `{0${atMost}}`;
    return OUTSIDE_CLASS.get(token) ?? withoutNeedlessEscape(token);
  });
}
