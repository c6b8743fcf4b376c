/** A search pattern as a regular expression, with the plain texts that any match must hold. */
import { type AST, RegExpParser } from "@eslint-community/regexpp";
import { Failure } from "../../base/failure.ts";
import { composed } from "../../base/text.ts";
import { literal } from "../../policy/fnmatch.ts";
import { ByteFilter } from "./byte_filter.ts";
import { forAscii, inJavaScript } from "./dialect.ts";

/** Stands for a secret while a line is matched. */
export const MASK = "\ufffc";

/** Groups and letter classes. Compiling many more would take seconds, and cannot be stopped. */
const MAX_PARTS = 800;
const MAX_FILTERS = 4;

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
  /** The same for a line of ASCII. */
  readonly asciiRegex: RegExp;
  readonly clauses: Clauses;
  /** Finds the lines worth trying, in linear time. Undefined if that is all of them. */
  readonly prefilter: RegExp | undefined;
  /** One for each of the strongest clauses, starting with `prefilter`. A line that fails one is not tried. */
  readonly filters: readonly RegExp[];
  readonly byteFilter: ByteFilter | undefined;
  /** It may be looking for an accent by itself, as `\p{M}` does, so lines are also tried as they are spelled. */
  readonly namesCodePoints: boolean;
}

function regexOf(source: string, flags: string): RegExp {
  try {
    return new RegExp(source, flags);
  } catch (error) {
    const reason = (error as Error).message.split(": ").at(-1);
    throw new Failure(
      "input",
      `The pattern is not a valid regular expression: ${reason}. Write it as for JavaScript (\\b, \\u{41}, ` +
        "\\p{Script=Greek}), or have it taken as literal text.",
    );
  }
}

const shortest = (clause: readonly string[]): number => Math.min(...clause.map((text) => text.length));

function strongestFirst(clauses: Clauses): Clauses {
  return clauses.toSorted((a, b) => shortest(b) - shortest(a) || a.length - b.length);
}

function clausesOfChoice(alternatives: readonly AST.Alternative[]): Clauses {
  const each = alternatives.map(({ elements }) => clausesOfSequence(elements));
  if (each.length === 1) return each.flat();
  const best = each.map((clauses) => strongestFirst(clauses)[0]);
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

export function compilePattern(request: PatternRequest): Pattern {
  const { literal: isLiteral, caseSensitive } = request;
  const pattern = composed(request.pattern);
  const [leading = "", modes = ""] = (!isLiteral && /^\(\?([ims]+|-i)\)/.exec(pattern)) || [];
  const caseBlind = modes !== "-i" && (!caseSensitive || modes.includes("i"));
  const source = isLiteral ? literal(pattern) : inJavaScript(pattern.slice(leading.length));
  if (!isLiteral && source.split(/\(|\\p\{L/).length > MAX_PARTS) {
    throw new Failure(
      "limit",
      "The pattern has too many groups and classes. Split it into several searches.",
    );
  }
  const regex = regexOf(source, caseBlind ? "isu" : "su");
  // Letter classes that the person wrote could stand anywhere, and are left alone.
  const asciiRegex = pattern.includes("\\p") ? regex : new RegExp(forAscii(source), regex.flags);
  const { alternatives } = new RegExpParser().parsePattern(source, 0, source.length, {
    unicode: true,
  });
  const clauses = clausesOfChoice(alternatives);
  if (clauses.some((clause) => clause.every((text) => text.includes("\n")))) {
    throw new Failure(
      "input",
      "Lines are matched one at a time, so a line break never matches. Use context.",
    );
  }
  const strongest = strongestFirst(clauses).slice(0, MAX_FILTERS);
  const filters = strongest.map((texts) => new RegExp(texts.map(literal).join("|"), `${regex.flags}g`));
  return {
    regex,
    asciiRegex,
    clauses,
    prefilter: filters[0],
    filters,
    byteFilter: ByteFilter.of(strongest),
    namesCodePoints: /\\[pu]|\p{M}/u.test(pattern),
  };
}
