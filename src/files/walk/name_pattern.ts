import { join, sep } from "node:path";
import { Failure } from "../../base/failure.ts";
import { fnmatch } from "../../policy/fnmatch.ts";
import type { Entry } from "./walker.ts";

const MAX_SPELLINGS = 256;
/** `{a,b}`, or a `**` folder, which may also be no folder at all. */
const CHOICE = /\{([^{}]*,[^{}]*)\}|(?<=^|\/)\*\*\//;

function spellings(pattern: string): string[] {
  const all = [pattern];
  for (let i = 0; i < all.length;) {
    const text = all[i] ?? "";
    const choice = CHOICE.exec(text);
    if (!choice) i++;
    else {all.splice(
        i,
        1,
        ...(choice[1]?.split(",") ?? ["", "*/"]).map((one) => text.replace(CHOICE, () => one)),
      );}
    if (all.length > MAX_SPELLINGS) throw new Failure("limit", `${pattern} has too many alternatives.`);
  }
  return all;
}

/** Brackets may also be meant as themselves, as in `app/[id]`. */
const withLiteralBrackets = (pattern: string): string[] =>
  pattern.includes("[") ? [pattern, pattern.replaceAll("[", "[[]")] : [pattern];

/** A test by wildcards: of an entry's name, or of its relative path where the pattern has a slash. */
export function namePattern(
  patterns: readonly string[],
  caseBlind: boolean,
): (entry: Pick<Entry, "name" | "relative">) => boolean {
  const tests = patterns
    .map((pattern) =>
      pattern.replaceAll("\\", "/").replace(/^\.\/|\/$/g, "").replace(/^\*\*\/(?=[^/]*$)/, "")
    )
    .flatMap((pattern) => [...new Set([pattern, pattern.normalize("NFC"), pattern.normalize("NFD")])])
    .flatMap(spellings)
    .flatMap(withLiteralBrackets)
    .map((pattern) => ({ byPath: pattern.includes("/"), regex: fnmatch(pattern, caseBlind) }));
  return (entry) => {
    for (const { byPath, regex } of tests) if (regex.test(byPath ? entry.relative : entry.name)) return true;
    return false;
  };
}

/** The patterns that an exclusion stands for, in the simpler syntax of `paths_deny`. */
export function exclusions(pattern: string): string[] {
  const listed = pattern.includes("{") ? [pattern] : [pattern, ...pattern.split(/, */).filter(Boolean)];
  return [...new Set([pattern, ...listed.flatMap(spellings).flatMap(withLiteralBrackets)])].filter(Boolean);
}

/** Makes an absolute pattern relative to the walked folder. */
export function below(root: string, pattern: string): string {
  const inside = join(root, sep);
  return pattern.startsWith(inside) ? pattern.slice(inside.length) : pattern;
}

/** Selects files as globs do in other search tools: a folder stands for all in it, and `!` excludes. */
export function fileSelection(
  root: string,
  patterns: readonly string[],
  caseBlind: boolean,
): (file: Entry) => boolean {
  const test = (some: readonly string[]) =>
    namePattern(
      some.map((pattern) => below(root, pattern).replace(/[\\/]$/, "")).flatMap((
        pattern,
      ) => [pattern, `${/[\\/]/.test(pattern) ? "" : "**/"}${pattern}/*`]),
      caseBlind,
    );
  const listed = patterns.flatMap((pattern) =>
    pattern.includes("{") ? [pattern] : [...new Set([pattern, ...pattern.split(/, */)])]
  );
  const wanted = listed.filter((pattern) => !pattern.startsWith("!"));
  const isWanted = test(wanted);
  const isUnwanted = test(
    listed.filter((pattern) => pattern.startsWith("!")).map((pattern) => pattern.slice(1)),
  );
  return (file) => (wanted.length === 0 || isWanted(file)) && !isUnwanted(file);
}

/** A test of a name's ending, in any case. "pdf", ".pdf" and "*.pdf" are the same. */
export function extensionTest(extensions: readonly string[] = []): (name: string) => boolean {
  const endings = extensions.flatMap((list) => list.split(",")).map((extension) =>
    `.${extension.trim().replace(/^\*?\.?/, "").toLowerCase()}`
  );
  return (name) => endings.length === 0 || endings.some((ending) => name.toLowerCase().endsWith(ending));
}
