import { dirname } from "node:path";
import * as z from "zod";
import { Failure } from "../../base/failure.ts";
import { counted, visibleLine } from "../../base/wording.ts";
import type { Call } from "../../gate/call.ts";
import { Effect } from "../../gate/effect.ts";
import { reads } from "../../gate/path_effects.ts";
import { defineTool, type Group, type Prompt } from "../../gate/tool.ts";
import { isWithin } from "../../platform/paths.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import { scan } from "./status.ts";
import { type Row, rowsOf, table } from "./wording.ts";

const PATH = z.string().optional().describe("Default: all allowed folders");

/** The folder that was named, or else the outermost roots. */
function foldersIn(path: string | undefined): Effect<CheckedPath[]> {
  return new Effect("read", async (call) => {
    const { roots, os } = call.paths.rules;
    if (path === undefined && roots.length === 0) {
      throw new Failure("config", "No folder is allowed. See security.paths_allow.");
    }
    const named = path !== undefined
      ? [path]
      : roots.filter((root) =>
        !roots.some((other) => other !== root && isWithin(root, other, os)) &&
        call.paths.refusal(root, "read", true) === undefined
      );
    const paths = await Promise.all(named.map((each) => reads(each).check(call)));
    const types = await call.job("read.types", { paths });
    const folders = paths.filter((_, i) => types[i] === "directory");
    if (path === undefined || folders.length > 0) return folders;
    throw new Failure("input", `There is no folder at ${path}.`);
  });
}

/** Returned instead of a result when no path was given and a whole disk is allowed. */
function wholeDiskAdvice(path: string | undefined, { paths, tool }: Call): string | undefined {
  const disk = paths.rules.roots.find((root) => dirname(root) === root);
  if (path !== undefined || disk === undefined) return undefined;
  return `security.paths_allow includes a whole disk (${disk}), which could take minutes to walk, so nothing ` +
    `was scanned. Call ${tool} again with the path of a folder.`;
}

const soleFolder = (folders: readonly string[]): string | undefined =>
  folders.length === 1 ? folders[0] : undefined;

const projectScan = defineTool({
  name: "project_scan",
  description: "List a folder's projects, with git branch and changes.",
  manual: "A folder that is itself a repository is listed as the one project, with its submodules.",
  impact: "read",
  input: { path: PATH },
  effects: ({ path }) => foldersIn(path),
  async run(folders, _, call) {
    const rows = rowsOf(await scan(call, folders, 1), soleFolder(folders));
    return `${counted(rows.length, "project")} in ${folders.join(", ")}\n${table(rows)}`.trimEnd();
  },
});

const projectFind = defineTool({
  name: "project_find",
  description: "Find files by name across all projects.",
  manual: "The pattern is a glob and ignores case. With a slash, it is matched against the end of the path.",
  impact: "read",
  input: { pattern: z.string().min(1).max(1000), path: PATH, max_results: z.int().min(1).default(50) },
  effects: ({ path }) => foldersIn(path),
  async run(folders, { pattern, path, max_results }, call) {
    const advice = wholeDiskAdvice(path, call);
    if (advice) return advice;
    const found = await Promise.all(
      folders.map((folder) => call.job("projects.find", { folder, pattern, limit: max_results + 1 })),
    );
    found.flatMap(({ notes }) => notes).forEach((note) => call.note(note));
    const paths = found.flatMap(({ paths }) => paths);
    if (paths.length > max_results) {
      call.note(`More than ${max_results} match. Raise max_results to see them.`);
    }
    return paths.slice(0, max_results).map(visibleLine).join("\n") || `Nothing matches ${pattern}.`;
  },
});

const projectGitStatus = defineTool({
  name: "project_git_status",
  description: "What is uncommitted, unpushed or not pulled in each repository under a folder.",
  manual:
    "Nothing is fetched, so what there is to pull is as of the last fetch. With no `path`, it declines to " +
    "walk a whole disk.",
  core: true,
  impact: "read",
  input: { path: PATH },
  effects: ({ path }) => foldersIn(path),
  async run(folders, { path }, call) {
    const advice = wholeDiskAdvice(path, call);
    if (advice) return advice;
    const rows = rowsOf(await scan(call, folders), soleFolder(folders));
    const section = (state: Row["state"], title: string) => {
      const own = rows.filter((row) => row.state === state);
      return own.length === 0
        ? []
        : [`${counted(own.length, "repository", "repositories")} ${title}:\n${table(own)}`];
    };
    return [
      ...section("error", "that git could not read"),
      ...section("pending", "with pending work"),
      ...section("clean", "with nothing pending"),
    ].join("\n\n") || `No git repositories under ${folders.join(", ")}.`;
  },
});

const reviewUncommitted: Prompt = {
  name: "review_uncommitted_work",
  description: "Go over what is not yet committed or pushed in your repositories.",
  arguments: [{
    name: "path",
    description: "The folder to look in. Default: all allowed folders.",
    required: false,
  }],
  render: ({ path }) =>
    [
      `Review my uncommitted work${path ? ` under ${JSON.stringify(path)}` : ""}.`,
      "1. Call project_git_status.",
      "2. In each repository with pending work, read the changes with git status and git diff through sh_exec.",
      "3. For each, tell me what the work is, whether it looks finished, and anything that should not be " +
      "committed. Suggest a commit message. Name the repositories that git could not read.",
      "Do not commit, push, stash or discard anything unless I ask.",
    ].join("\n"),
};

export const group: Group = {
  summary: "See the state of all your repositories at once. Nothing that a repository's config names is run.",
  tools: [projectScan, projectFind, projectGitStatus],
  prompts: [reviewUncommitted],
};
