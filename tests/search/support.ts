import * as fc from "fast-check";
import { OS } from "../../src/platform/host.ts";

export const RULES = {
  os: OS,
  home: "/home/me",
  caseBlind: false,
  roots: [],
  readonly: [],
  state: [],
  deny: [],
  denyExceptions: [],
  denyExceptionExtensions: [],
  skip: [],
};

/** What a worker would give a job. */
export function contextFor(paths) {
  const instances = new Map();
  const singleton = (kind) => instances.getOrInsertComputed(kind, () => new kind());
  return {
    paths,
    globalIgnoreFile: "",
    checkpoint() {},
    shouldYield: () => false,
    singleton,
  };
}

/** Few enough that patterns often match. The last ones fold in surprising ways. */
const WORDS = [
  "alpha",
  "ALPHA",
  "beta",
  "kiss",
  "k_9",
  " ",
  "été",
  "ÉTÉ",
  "日本語",
  "😀",
  "\u212aiſſ",
  "οδος",
  "ΟΔΟΣ",
  "groß",
  "GROẞ",
];

export const lineTexts = fc.array(fc.constantFrom(...WORDS), { maxLength: 4 }).map((words) => words.join(""));

export const regexes = fc.letrec((tie) => ({
  atom: fc.oneof(
    { maxDepth: 2 },
    { weight: 6, arbitrary: fc.constantFrom(...WORDS, "lph", "bet", "\\x61lpha") },
    { weight: 2, arbitrary: fc.constantFrom(".", "\\w", "[a-k]", "[^a]", "[éÉ]", "\\p{L}") },
    fc.tuple(fc.constantFrom("(", "(?:", "(?i:", "(?-i:"), tie("choice")).map(([open, inner]) =>
      `${open}${inner})`
    ),
  ),
  piece: fc.oneof(
    {
      weight: 6,
      arbitrary: fc.tuple(tie("atom"), fc.constantFrom("", "", "", "?", "*", "+", "{0}", "{2}")).map((
        parts,
      ) => parts.join("")),
    },
    fc.constantFrom("^", "$", "\\b", "(?!beta)", "(?<=alpha)"),
  ),
  choice: fc.array(fc.array(tie("piece"), { minLength: 1, maxLength: 2 }).map((pieces) => pieces.join("")), {
    minLength: 1,
    maxLength: 2,
  })
    .map((choices) => choices.join("|")),
})).choice;
