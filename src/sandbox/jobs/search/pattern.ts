/** A search pattern as a regular expression, with the plain texts that any match must hold. */
import { type AST, RegExpParser } from "@eslint-community/regexpp";
import { Failure } from "../../../platform/failure.ts";
import { literal } from "../../../policy/fnmatch.ts";

/** Stands for a secret while a line is matched. */
export const MASK = "\ufffc";

export interface PatternRequest {
  readonly pattern: string;
  readonly literal: boolean;
  readonly caseSensitive: boolean;
}

/** A matching line holds at least one text of every clause. */
export type Clauses = readonly (readonly string[])[];

export interface Pattern {
  /** For one line, without its line break. */
  readonly regex: RegExp;
  readonly clauses: Clauses;
  /** Finds the lines worth trying, in linear time. Undefined if that is all of them. */
  readonly clue: RegExp | undefined;
}

const POSIX_CLASSES: Readonly<Record<string, string>> = {
  alnum: "A-Za-z0-9",
  alpha: "A-Za-z",
  blank: " \\t",
  digit: "0-9",
  lower: "a-z",
  punct: "!-/:-@\\[-`{-~",
  space: "\\s",
  upper: "A-Z",
  xdigit: "0-9A-Fa-f",
};
const FOREIGN = /\\[^]|\(\?P<|\(\?P=(\w+)\)|\[:(\w+):\]/gu;

/** Respells what Python and grep write differently, and JavaScript would silently read as something else. */
function translated(source: string): string {
  return source.replace(FOREIGN, (token, group?: string, posix?: string) => {
    if (group) return `\\k<${group}>`;
    if (posix) return Object.hasOwn(POSIX_CLASSES, posix) ? POSIX_CLASSES[posix] ?? token : token;
    if (token === "(?P<") return "(?<";
    if (token === "\\A") return "^";
    if (token === "\\Z" || token === "\\z") return "$";
    // Unicode mode refuses a needless escape, such as \" or \-.
    return /^\\[ !"#%&',\-:;<=>@_`~]$/.test(token) ? `\\x${token.charCodeAt(1).toString(16)}` : token;
  });
}

function regexOf(source: string, flags: string): RegExp {
  try {
    return new RegExp(source, `${flags}u`);
  } catch (error) {
    // Only the older mode takes a bare brace or bracket as itself, as Python does. It misreads other escapes.
    const hasUnknownEscape = /\\[^bBdDfknrsStvwWx\W\d]/.test(source.replaceAll("\\\\", ""));
    try {
      if (!hasUnknownEscape) return new RegExp(source, flags);
    } catch { /* The first error is reported. */ }
    const reason = (error as Error).message.split(": ").at(-1);
    throw new Failure(
      "input",
      `The pattern is not a valid regular expression: ${reason}. To search for it as it is, set literal to true.`,
    );
  }
}

const shortest = (clause: readonly string[]): number => Math.min(...clause.map((text) => text.length));

function strongest(clauses: Clauses): readonly string[] | undefined {
  return clauses.toSorted((a, b) => shortest(b) - shortest(a) || a.length - b.length)[0];
}

function clausesOfChoice(alternatives: readonly AST.Alternative[]): Clauses {
  const each = alternatives.map(({ elements }) => clausesOfSequence(elements));
  if (each.length === 1) return each.flat();
  const best = each.map(strongest);
  return best.every((clause) => clause !== undefined) ? [best.flat()] : [];
}

function clausesOfSequence(elements: readonly AST.Element[]): Clauses {
  const clauses: (readonly string[])[] = [];
  let run = "";
  for (const element of [...elements, undefined]) {
    const character = element?.type === "Character" ? String.fromCodePoint(element.value) : MASK;
    if (character !== MASK && character.isWellFormed()) {
      run += character;
      continue;
    }
    if (run !== "") clauses.push([run]);
    run = "";
    if (element?.type === "Quantifier" && element.min > 0) {
      clauses.push(...clausesOfSequence([element.element]));
    }
    if (element?.type === "CapturingGroup" || (element?.type === "Group" && !element.modifiers)) {
      clauses.push(...clausesOfChoice(element.alternatives));
    }
  }
  return clauses;
}

export function compilePattern({ pattern, literal: isLiteral, caseSensitive }: PatternRequest): Pattern {
  const [leading = "", modes = ""] = (!isLiteral && /^\(\?([ims]+|-i)\)/.exec(pattern)) || [];
  const caseBlind = modes !== "-i" && (!caseSensitive || modes.includes("i"));
  const source = isLiteral ? literal(pattern) : translated(pattern.slice(leading.length));
  const regex = regexOf(source, caseBlind ? "si" : "s");
  const { alternatives } = new RegExpParser().parsePattern(source, 0, source.length, {
    unicode: regex.unicode,
  });
  const clauses = clausesOfChoice(alternatives);
  if (clauses.some((clause) => clause.every((text) => text.includes("\n")))) {
    throw new Failure(
      "input",
      "Lines are matched one at a time, so a line break never matches. Use context.",
    );
  }
  const clue = strongest(clauses)?.map(literal).join("|");
  return { regex, clauses, clue: clue === undefined ? undefined : new RegExp(clue, `${regex.flags}g`) };
}
