/** Dotfile managers keep the real files in a project and link them into the home, under the names that matter. */
import { join } from "node:path";
import { orUndefined } from "../base/failure.ts";
import { PathPolicy, type PathRules } from "../policy/paths.ts";

function linksIn(folder: string): string[] {
  const entries = orUndefined(() => [...Deno.readDirSync(folder)]) ?? [];
  return entries.filter(({ isSymlink }) => isSymlink).map(({ name }) => join(folder, name));
}

/** The links in the home whose names make them credentials or start-up files. */
export function specialLinks(rules: PathRules): { credentials: string[]; runsLater: string[] } {
  const links = [rules.home, join(rules.home, ".config")].flatMap(linksIn);
  if (links.length === 0) return { credentials: [], runsLater: [] };
  const policy = new PathPolicy({ ...rules, deny: [] });
  return {
    credentials: links.filter((link) => policy.denial(link, true)?.kind === "credential"),
    runsLater: links.filter((link) => policy.runsLater(link)),
  };
}
