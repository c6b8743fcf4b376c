/** Keeps `git add -A` from taking in a denied file, or from failing at its mask. */
import { relative } from "node:path";
import { entryAt } from "../base/presence.ts";
import type { Call } from "../gate/call.ts";
import { isHarmlessOnDisk, mayBeHarmless } from "../git/harmless.ts";
import { isWithin } from "../platform/paths.ts";
import type { Environment } from "../platform/programs.ts";
import { realIfVisible } from "../platform/real_path.ts";
import { isClosed } from "../policy/closed.ts";
import type { CheckedCommand } from "./check.ts";
import { Confinement } from "./confinement/confinement.ts";
import { isHiding } from "./confinement/mask_jobs.ts";
import { stagesFiles } from "./verdicts/git_changes.ts";

const MAX_NAMED = 5;

/** The file and the variable that make git ignore the project's untracked denied files, if it has any. */
export async function ignoringSecrets(
  { verdict, needs, ignoreFiles, exposed }: CheckedCommand,
  call: Call,
): Promise<{ file: string; env: Environment } | undefined> {
  if (!verdict.findings.some(stagesFiles)) return undefined;
  const confinement = call.server.service(Confinement);
  const names = (await confinement.marks())
    .filter(({ kind, path }) =>
      isHiding(kind) && !exposed.includes(path) && !(mayBeHarmless(path) && isHarmlessOnDisk(path))
    )
    .flatMap(({ path }) =>
      needs.projects.filter((top) => isWithin(path, top, call.paths.rules.os)).map((top) =>
        relative(top, path)
      )
    );
  if (names.length === 0) return undefined;
  // git reads only one such file, so ours starts with the rules of the one that it replaces.
  const rules = ignoreFiles.map(realIfVisible)
    .filter((path) => entryAt(path)?.isFile && !isClosed(call.paths, path, false))
    .map((path) => Deno.readTextFileSync(path));
  const patterns = names.map((name) => `/${name.replace(/[\\*?[ ]/g, "\\$&").replaceAll("\n", "?")}`);
  const file = confinement.temporaryFile([...rules, ...patterns, ""].join("\n"));
  const more = names.length > MAX_NAMED ? ", …" : "";
  call.note(`Denied files are never staged: ${names.slice(0, MAX_NAMED).join(", ")}${more}.`);
  return {
    file,
    env: { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "core.excludesFile", GIT_CONFIG_VALUE_0: file },
  };
}
