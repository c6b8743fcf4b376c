/** "Rename visibleLine to printableLine in the TypeScript code." The agent first looks at the uses of both names. */
import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { join, relative } from "node:path";
import { run } from "../../ship/project.ts";
import { lines } from "../measure.ts";
import {
  checkOut,
  filesystemReadAll,
  filesystemReplace,
  type Job,
  matchingLines,
  placesIn,
  type Route,
} from "./job.ts";

const [OLD, NEW] = ["visibleLine", "printableLine"];
const EITHER = `\\b(${OLD}|${NEW})\\b`;
const CODE = ["*.ts", "*.tsx"];

const renamed = (text: string): string => text.replace(new RegExp(`\\b${OLD}\\b`, "g"), NEW);

const ours: Route = async (session) => {
  const where = { path: session.folder, include_patterns: CODE };
  const uses = await session.call("fs_search", {
    ...where,
    pattern: EITHER,
    case_sensitive: true,
    max_results: 500,
  });
  await session.call("fs_replace", { ...where, pattern: OLD, replacement: NEW, whole_word: true });
  return placesIn(uses);
};

const filesystem: Route = async (session) => {
  const files = await filesystemReadAll(session, session.folder, "**/*.{ts,tsx}");
  await filesystemReplace(session, files, renamed);
  return matchingLines(files, new RegExp(EITHER)).map((place) => relative(session.folder, place));
};

const commander: Route = async (session) => {
  const globs = CODE.map((glob) => `'${glob}'`).join(" ");
  // Unsorted, the output comes file by file, and a piece that ends in JSX is taken for a prompt.
  const uses = await session.commanderShell(`git grep -nw -e ${OLD} -e ${NEW} -- ${globs} | sort`);
  await session.commanderShell(
    `git grep -lw ${OLD} -- ${globs} | xargs sed -i 's/\\b${OLD}\\b/${NEW}/g' && echo done`,
  );
  return placesIn(uses);
};

async function check(folder: string, uses: unknown): Promise<void> {
  const git = (...args: string[]) => run("git", args, { cwd: folder });
  const read = (path: string) => Deno.readTextFileSync(join(folder, path));
  const status = lines(await git("status", "--porcelain"));
  const changed = new Map(status.map((line) => [line.slice(3), read(line.slice(3))]));
  await git("checkout", "--quiet", ".");
  const before = globSync("**/*.{ts,tsx}", { cwd: folder }).map((
    path,
  ): [string, string] => [path, read(path)]);
  assert.deepEqual(uses, matchingLines(before, new RegExp(EITHER)));
  const expected = before.flatMap(([path, text]) =>
    renamed(text) === text ? [] : [[path, renamed(text)] as const]
  );
  assert.deepEqual(changed, new Map(expected));
}

export const rename: Job = {
  name: "Rename across files",
  prepare: checkOut,
  routes: { ours, filesystem, commander },
  check,
};
