/** What the entries of `paths_deny` and `paths_skip` match now. For the person only: it names hidden files. */
import { basename, dirname, relative, sep } from "node:path";
import { orUndefined } from "../../base/failure.ts";
import { PathPolicy } from "../../policy/paths.ts";
import type { JobContext } from "../../workers/job.ts";
import { Walk } from "./walker.ts";

const EXAMPLES = 3;

/** One entry of a list, as the patterns that it stands for. */
export interface ListEntry {
  readonly deny: readonly string[];
  readonly skip: readonly string[];
}

export interface Matches {
  /** A folder counts once, whatever it holds. */
  count: number;
  /** From the allowed folder. A folder ends in a slash. */
  readonly examples: string[];
}

export function patternMatches(
  { entries, budgetMs }: { entries: readonly ListEntry[]; budgetMs: number },
  context: JobContext,
): { matches: Matches[]; complete: boolean } {
  const { rules } = context.paths;
  const policyOf = (entry: ListEntry) => new PathPolicy({ ...rules, credentials: [], ...entry });
  const any = policyOf({
    deny: entries.flatMap(({ deny }) => deny),
    skip: entries.flatMap(({ skip }) => skip),
  });
  const tallies = entries.map((entry) => ({ policy: policyOf(entry), count: 0, examples: [] as string[] }));
  const result = (complete: boolean) => ({
    matches: tallies.map(({ count, examples }) => ({ count, examples })),
    complete,
  });

  function tally(root: string, path: string, isFolder: boolean): void {
    const covers = (policy: PathPolicy, path: string, isFolder: boolean) =>
      policy.denial(path, isFolder) !== undefined ||
      (path !== root && policy.skips(path.slice(root.length).replace(/^[\\/]/, ""), isFolder));
    if (!covers(any, path, isFolder)) return;
    for (const each of tallies) {
      if (!covers(each.policy, path, isFolder)) continue;
      if (path !== root && covers(each.policy, dirname(path), true)) continue;
      if (each.count++ < EXAMPLES) {
        each.examples.push((relative(root, path) || basename(root)) + (isFolder ? sep : ""));
      }
    }
  }

  const open: JobContext = Object.create(context, { paths: { value: policyOf({ deny: [], skip: [] }) } });
  const deadline = performance.now() + budgetMs;
  const roots = rules.roots.filter((root) => orUndefined(() => Deno.statSync(root).isDirectory));
  const queue = roots.map((root) => ({ root, folder: root }));
  for (const { root, folder } of queue) {
    if (folder === root) tally(root, root, true);
    const walk = new Walk(folder, open);
    for (const entry of orUndefined(() => Deno.readDirSync(folder)) ? walk : []) {
      if (performance.now() > deadline) return result(false);
      const { path } = entry;
      const isFolder = entry.kind === "folder";
      // An allowed folder inside another has its own turn.
      if (roots.includes(path)) {
        walk.prune();
        continue;
      }
      tally(root, path, isFolder);
      // Dependencies come last, so that the time goes to the person's own files first.
      if (isFolder && (entry.name === ".git" || context.paths.skips(entry.name, true))) {
        walk.prune();
        queue.push({ root, folder: path });
      }
    }
  }
  return result(true);
}
