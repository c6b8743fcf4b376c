/** Reading a program's arguments without knowing all of its options. */
import type { Word } from "./script.ts";

export const isFlag = ({ prefix }: Word): boolean => prefix.startsWith("-") && prefix !== "-";

/** Whether an expansion could turn the word into a flag that its text does not show. */
export function mayHideFlag({ kind, prefix }: Word): boolean {
  return kind !== "literal" && (prefix === "" || (prefix.startsWith("-") && !/^--[\w-]+=/.test(prefix)));
}

/**
 * The first argument that could be one of `flags`, written like "-o --output". It errs towards finding one:
 * in a cluster, abbreviated, after `--`, or where it is really another flag's value.
 */
export function findFlag(args: readonly Word[], flags = ""): string | undefined {
  const wanted = flags.split(" ").filter(Boolean);
  return args.map(({ text }) => text).find((text) => {
    const name = text.split("=", 1)[0] ?? "";
    if (name.startsWith("--")) return name.length > 2 && wanted.some((flag) => flag.startsWith(name));
    return text.startsWith("-") &&
      wanted.some((flag) => flag.length === 2 ? text.includes(flag.charAt(1), 1) : flag === text);
  });
}

/** The arguments that are neither flags nor the values of the flags in `valued`, spelled out in full. */
export function operandsOf(args: readonly Word[], valued = ""): Word[] {
  const takesValue = new Set(valued.split(" "));
  const operands: Word[] = [];
  let skip = false;
  for (const [i, word] of args.entries()) {
    if (skip) skip = false;
    else if (word.text === "--") return [...operands, ...args.slice(i + 1)];
    else if (isFlag(word)) skip = takesValue.has(word.text);
    else operands.push(word);
  }
  return operands;
}
