/** A repository's refs, each of which git keeps as a file of its own or as a line of `packed-refs`. */

/** Whether it is safe to use as a path below the git folder. Git's own rules are stricter. */
export const isRefName = (name: string): boolean => /^refs(\/[^./\\:\0][^/\\:\0]*)+$/.test(name);

export function packedRefsIn(text: string): Map<string, string> {
  return new Map(
    Array.from(
      text.matchAll(/^([0-9a-f]+) (refs\/[^\r\n]+)/gm),
      ([, id = "", name = ""]) => [name, id] as const,
    )
      .filter(([name]) => isRefName(name)),
  );
}

/** A tag's line is followed by one for what it points to. */
export function withoutPackedRefs(text: string, names: ReadonlySet<string>): string {
  return text.replace(
    /^[0-9a-f]+ (refs\/[^\r\n]+)\r?\n(\^.*\n)?/gm,
    (lines, name) => names.has(name) ? "" : lines,
  );
}
