/** Python's fnmatch patterns: `*` crosses `/`, `?` is one character, `[a-z]` and `[!a-z]` are classes. */

const TOKEN = /\*+|\?|\[!?\]?[^\]]*\]|[^]/gu;

/** The source of a regular expression that matches exactly `text`. */
export const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** The pattern that matches exactly `text`. */
export const exactPattern = (text: string): string => text.replace(/[*?[]/g, "[$&]");

function characterClass(token: string): string {
  const negated = token[1] === "!";
  const members = token.slice(negated ? 2 : 1, -1);
  if (members === "") return literal(token);
  const ranges = [...members.matchAll(/([^])(?:-([^]))?/gu)]
    .filter(([, from = "", to = from]) => (from.codePointAt(0) ?? 0) <= (to.codePointAt(0) ?? 0))
    .map(([, from, to]) => [from, to].filter((end) => end !== undefined))
    .map((ends) => ends.map((end) => end === "-" ? "\\-" : literal(end)).join("-"));
  return `[${negated ? "^" : ""}${ranges.join("")}]`;
}

function oneCharacter(token: string): string {
  if (token === "?") return ".";
  return token[0] === "[" && token.length > 1 ? characterClass(token) : literal(token);
}

/**
 * The source of a regular expression (flags `su`) that finds `pattern` starting at the start of a text and
 * followed by `end`. `id` keeps the group names of patterns joined by `|` apart.
 */
export function fnmatchSource(pattern: string, end = "$", id = 0): string {
  const pieces = [""];
  for (const token of pattern.replaceAll("\\", "/").match(TOKEN) ?? []) {
    if (token[0] === "*") pieces.push("");
    else pieces[pieces.length - 1] += oneCharacter(token);
  }
  const [first, ...middle] = pieces;
  const last = middle.pop();
  if (last === undefined) return `^${first}${end}`;
  if (first === "" && middle.length === 0) return last + end;
  // Each middle piece takes its first fit and never gives it back, so `*a*a*a*b` stays linear.
  const fits = middle.map((piece, i) => `(?=(?<p${id}_${i}>.*?${piece}))\\k<p${id}_${i}>`);
  return `^${first}${fits.join("")}${last === "" ? "" : `.*${last}${end}`}`;
}

/** A test for whole texts. Give it paths with forward slashes. */
export function fnmatch(pattern: string, caseBlind = false): RegExp {
  return new RegExp(fnmatchSource(pattern), caseBlind ? "siu" : "su");
}
