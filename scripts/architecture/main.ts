import { globSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../ship/project.ts";
import { type Source, violations } from "./rules.ts";

export function readSource(): Source {
  const cwd = join(ROOT, "src");
  const files = globSync("**/*.{ts,tsx,txt}", { cwd });
  return new Map(files.map((file) => [file.replaceAll("\\", "/"), Deno.readTextFileSync(join(cwd, file))]));
}

if (import.meta.main) {
  const found = violations(readSource());
  for (const violation of found) console.error(violation);
  Deno.exit(found.length === 0 ? 0 : 1);
}
