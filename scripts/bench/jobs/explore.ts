/** "What is this project and how is it laid out? How does it redact secrets, and where is that code used?" */
import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { run } from "../../ship/project.ts";
import { captured, lines } from "../measure.ts";
import {
  checkOut,
  filesystemRead,
  filesystemReadAll,
  type Job,
  matchingLines,
  placesIn,
  type Route,
  withoutNotes,
} from "./job.ts";

const TOPIC = "*redact*";

/** What the agent decides from each result. It is the same whichever server gave that result. */
const choose = {
  introductions: (layout: string[]) => layout.filter((path) => /(^README|\/architecture)\.md$/.test(path)),
  source: (named: string[]) => named.find((path) => path.endsWith("/redactor.ts")) ?? "",
  symbol: (source: string) => captured(source, /^export class (\w+)/gm)[0] ?? "",
};

/** Paths start at the folder, and a folder's ends in a slash. */
interface Findings {
  readonly layout: string[];
  readonly introductions: string;
  readonly named: string[];
  readonly source: string;
  readonly uses: string[];
}

const ours: Route = async (session): Promise<Findings> => {
  const { folder } = session;
  const tree = await session.call("fs_tree", { path: folder, max_depth: 1 });
  let parent = "";
  const layout = lines(withoutNotes(tree)).slice(1).map((line) =>
    line.startsWith(" ") ? parent + line.trim() : parent = line
  );
  const paths = choose.introductions(layout).map((path) => join(folder, path));
  const introductions = await session.call("fs_read_multi", { paths });
  const found = await session.call("fs_find", { path: folder, pattern: TOPIC });
  const named = captured(found, /^file {2}(.*?) {2}/gm).map((path) => relative(folder, path));
  const source = await session.call("fs_read", { path: join(folder, choose.source(named)) });
  session.startLastPart();
  const uses = await session.call("fs_search", {
    path: join(folder, "src"),
    pattern: `\\b${choose.symbol(source)}\\b`,
    case_sensitive: true,
    max_results: 500,
  });
  return { layout, introductions, named, source, uses: placesIn(uses) };
};

const filesystem: Route = async (session): Promise<Findings> => {
  const { folder } = session;
  // One listing for each folder is shorter than directory_tree's indented JSON.
  const list = async (parent: string) =>
    lines(await session.call("list_directory", { path: join(folder, parent) }))
      .map((line) => parent + line.replace(/^\[FILE\] /, "").replace(/^\[DIR\] (.*)/, "$1/"))
      .filter((path) => path !== ".git/");
  const layout = await list("");
  for (const parent of layout.filter((path) => path.endsWith("/"))) layout.push(...await list(parent));
  const texts = await filesystemRead(session, choose.introductions(layout).map((path) => join(folder, path)));
  const found = await session.call("search_files", {
    path: folder,
    pattern: `**/${TOPIC}`,
    excludePatterns: [".git"],
  });
  const named = lines(found).map((path) => relative(folder, path));
  const source = await session.call("read_text_file", { path: join(folder, choose.source(named)) });
  session.startLastPart();
  const src = join(folder, "src");
  const files = await filesystemReadAll(session, src, "**/*.{ts,tsx}");
  const uses = matchingLines(files, new RegExp(`\\b${choose.symbol(source)}\\b`))
    .map((place) => relative(src, place));
  return { layout, introductions: [...texts.values()].join(""), named, source, uses };
};

/** Its shell gives shorter results than its listing and search tools, and needs no polling. */
const commander: Route = async (session): Promise<Findings> => {
  const listed = await session.commanderShell(
    "ls -Ap . $(ls -Ap | grep / | grep -vx .git/) | grep -vx .git/",
  );
  const layout = listed.split("\n\n").flatMap((section) => {
    const [heading = "", ...names] = lines(section);
    return names.map((name) => (heading === ".:" ? "" : heading.slice(0, -1)) + name);
  });
  const [introductions = "", found = ""] = (await session.commanderShell(
    `cat ${choose.introductions(layout).join(" ")}; echo =====; git ls-files '${TOPIC}'`,
  )).split("=====\n");
  const named = lines(found);
  const source = await session.commanderShell(`cat ${choose.source(named)}`);
  session.startLastPart();
  const uses = await session.commanderShell(`cd src && git grep -nw ${choose.symbol(source)}`);
  return { layout, introductions, named, source, uses: placesIn(uses) };
};

async function check(folder: string, answer: unknown): Promise<void> {
  const { layout, introductions, named, source, uses } = answer as Findings;
  const read = (...path: string[]) => Deno.readTextFileSync(join(folder, ...path));
  const tracked = lines(await run("git", ["ls-files"], { cwd: folder }));
  const twoLevels = tracked.flatMap((path) =>
    [/^[^/]+\/?/, /^[^/]+\/[^/]+\/?/].map((re) => re.exec(path)?.[0])
  );
  assert.deepEqual(new Set(layout), new Set(twoLevels.filter(Boolean)));
  for (const path of ["README.md", "docs/architecture.md"]) {
    assert.ok(introductions.includes(read(path).trim()));
  }
  assert.deepEqual(named.toSorted().map(dirname), ["src/commands", "src/policy", "src/tools/ssh"]);
  assert.ok(source.startsWith(read("src/policy/redactor.ts")));
  const code = globSync("**/*.{ts,tsx}", { cwd: join(folder, "src") });
  assert.deepEqual(uses, matchingLines(code.map((path) => [path, read("src", path)]), /\bRedactor\b/));
}

export const explore: Job = {
  name: "Explore a repository",
  shortened: "Explore without searching contents",
  prepare: checkOut,
  routes: { ours, filesystem, commander },
  check,
};
