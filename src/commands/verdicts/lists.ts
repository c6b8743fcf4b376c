/** Matching a command against the entries of the config's lists. */
import { wordsOf } from "../../base/text.ts";
import { isFlag } from "./arguments.ts";
import type { Word } from "./script.ts";

/** A program's name as the lists spell it: without its folder and Windows ending, in lower case. */
export function programName(path: string): string {
  return path.replace(/^.*[\\/]/s, "").replace(/\.(exe|com|cmd|bat)$/i, "").toLowerCase();
}

/** The longest entry that names one of `names` and is followed by the command's first arguments. */
export function findPrefix(
  entries: readonly string[],
  names: readonly string[],
  args: readonly Word[],
): string[] | undefined {
  return entries.map(wordsOf).filter(([program = "", ...rest]) =>
    names.includes(program.replace(/\.exe$/i, "").toLowerCase()) &&
    rest.every((word, i) => args[i]?.kind === "literal" && args[i].text === word)
  ).sort((a, b) => b.length - a.length)[0];
}

const LONG_FORMS: Readonly<Record<string, string>> = { r: "--recursive", f: "--force" };

function hasFlag(given: readonly string[], flag: string, isCmdlet: boolean): boolean {
  if (isCmdlet) return given.some((text) => flag.startsWith(text));
  if (given.some((text) => text === flag || text.startsWith(`${flag}=`))) return true;
  return /^-[a-z]{1,3}$/.test(flag) &&
    [...flag.slice(1)].every((letter) =>
      given.some((text) =>
        text.startsWith("--")
          ? text.length > 2 && LONG_FORMS[letter]?.startsWith(text)
          : text.includes(letter)
      )
    );
}

/** The entry whose flags are all there, in any order or cluster, and whose other words are there in order. */
export function findDenial(
  entries: readonly string[],
  names: readonly string[],
  args: readonly Word[],
): string | undefined {
  const flags = args.filter(isFlag).map(({ text }) => text.toLowerCase());
  const operands = args.filter((word) => !isFlag(word)).map(({ text }) => text.toLowerCase());
  return entries.find((entry) => {
    const [program = "", ...rest] = wordsOf(entry.toLowerCase());
    if (!names.includes(programName(program))) return false;
    let from = 0;
    return rest.every((word) =>
      word.startsWith("-")
        ? hasFlag(flags, word, /^[a-z]+-[a-z]+$/.test(program) && word.length > 4 && word[1] !== "-")
        : (from = operands.indexOf(word, from) + 1) > 0
    );
  });
}

/** The entry, of one or more flags, that the command has all of. */
export function findFlags(entries: readonly string[], args: readonly Word[]): string | undefined {
  const given = args.map(({ text }) => text.toLowerCase());
  const has = (flag: string) =>
    given.some((text) =>
      text === flag || (/^-[a-z]$/.test(flag) && /^-[a-z]{2,4}$/.test(text) && text.includes(flag.charAt(1)))
    );
  return entries.find((entry) => wordsOf(entry.toLowerCase()).every(has));
}
