import { Failure } from "../../../platform/failure.ts";
import { fnmatch } from "../../../policy/fnmatch.ts";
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
    .map((pattern) => ({ byPath: pattern.includes("/"), regex: fnmatch(pattern, caseBlind) }));
  return (entry) => {
    for (const { byPath, regex } of tests) if (regex.test(byPath ? entry.relative : entry.name)) return true;
    return false;
  };
}

/** A test of a name's ending, in any case. "pdf", ".pdf" and "*.pdf" are the same. */
export function extensionTest(extensions: readonly string[] = []): (name: string) => boolean {
  const endings = extensions.map((extension) => `.${extension.trim().replace(/^\*?\.?/, "").toLowerCase()}`);
  return (name) => endings.length === 0 || endings.some((ending) => name.toLowerCase().endsWith(ending));
}
