/** Dotfile managers keep the real files in a project and link them into the home, under the names that matter. */
import { join } from "node:path";
import { PathPolicy, type PathRules } from "../policy/paths.ts";

export interface SpecialLinks {
  readonly credentials: string[];
  readonly runsLater: string[];
}

function linksIn(folder: string): string[] {
  try {
    return [...Deno.readDirSync(folder)].filter(({ isSymlink }) => isSymlink).map(({ name }) =>
      join(folder, name)
    );
  } catch {
    return [];
  }
}

/** The links in the home whose names make them credentials or start-up files. */
export function specialLinks(rules: PathRules): SpecialLinks {
  const links = [rules.home, join(rules.home, ".config")].flatMap(linksIn);
  if (links.length === 0) return { credentials: [], runsLater: [] };
  const policy = new PathPolicy({ ...rules, deny: [] });
  return {
    credentials: links.filter((link) => policy.denial(link, true)?.kind === "credential"),
    runsLater: links.filter((link) => policy.runsLater(link)),
  };
}
