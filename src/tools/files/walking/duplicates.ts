import * as z from "zod";
import { byteSize, counted, grouped, visibleLine } from "../../../base/wording.ts";
import type { CheckedName } from "../../../files/walk/entry.ts";
import type { Skipped } from "../../../files/walk/skipped.ts";
import { reads } from "../../../gate/path_effects.ts";
import { defineTool } from "../../../gate/tool.ts";
import type { CheckedPath } from "../../../policy/paths.ts";
import type { Copies, SizedFiles } from "../../../search/find/duplicates.ts";
import { ParallelRunner } from "../../../search/parallel_runner.ts";
import { noteSkipped, walkInParallel } from "../../../search/parallel_walk.ts";
import { EXCLUDE_MANUAL, patterns, sizeBounds, sizeRange } from "./parameters.ts";

/** What one job is given: this many bytes, counting each opened file as `OPEN_BYTES`. */
const BATCH_BYTES = 8 * 1024 * 1024;
const OPEN_BYTES = 32 * 1024;

type Group = [size: number, names: CheckedName[]];

const recoverable = ({ size, paths }: Copies): number => size * (paths.length - 1);

/** A test for the values that occur more than once. Zero stands for none. */
function repeatedIn(lists: readonly (Float64Array | Int32Array)[]): (value: number) => boolean {
  const repeats = new Map<number, boolean>();
  for (const list of lists) for (const value of list) repeats.set(value, repeats.has(value));
  repeats.delete(0);
  return (value) => repeats.get(value) === true;
}

/** The files that agree in size and in how they start. They are read in walk order, which disks do best. */
async function lookAlikes(
  runner: ParallelRunner,
  root: CheckedPath,
  packs: readonly SizedFiles[],
): Promise<{ groups: Group[]; skipped: Skipped[] }> {
  const isRepeatedSize = repeatedIn(packs.map(({ sizes }) => sizes));
  const waiting = packs.toReversed();
  const read: { files: SizedFiles; sums: Int32Array; skipped: Skipped }[] = [];
  await runner.finish({
    next: () => waiting.pop(),
    async work(pack, signal) {
      const files = { ...pack, sizes: pack.sizes.map((size) => isRepeatedSize(size) ? size : 0) };
      read.push({ files, ...await runner.call.job("duplicates.checksums", { root, files }, { signal }) });
    },
    status: () => `Comparing files: ${Math.round(100 * read.length / packs.length)}% looked at`,
  });
  const isRepeatedSum = repeatedIn(read.map(({ sums }) => sums));
  const groups = new Map<string, Group>();
  for (const { files, sums } of read) {
    let names: CheckedName[] | undefined;
    sums.forEach((sum, i) => {
      if (!isRepeatedSum(sum)) return;
      const [size = 0, name] = [files.sizes[i], (names ??= files.names.split("\0"))[i]];
      if (name) groups.getOrInsert(`${size} ${sum}`, [size, []])[1].push(name);
    });
  }
  return {
    groups: [...groups.values()].filter(([, names]) => names.length > 1),
    skipped: read.map(({ skipped }) => skipped),
  };
}

async function compare(
  runner: ParallelRunner,
  root: CheckedPath,
  packs: readonly SizedFiles[],
): Promise<{ found: Copies[]; skipped: Skipped[] }> {
  const { groups: waiting, skipped: unread } = await lookAlikes(runner, root, packs);
  const results: { found: Copies[]; skipped: Skipped }[] = [];
  await runner.finish({
    next() {
      const groups = [];
      for (let bytes = 0, group; bytes < BATCH_BYTES && (group = waiting.pop());) {
        groups.push(group);
        bytes += (group[0] + OPEN_BYTES) * group[1].length;
      }
      return groups.length > 0 ? groups : undefined;
    },
    work: async (groups, signal) =>
      void results.push(await runner.call.job("duplicates.copies", { root, groups }, { signal })),
    status: () => `Comparing files: ${counted(waiting.length, "group")} to go`,
  });
  return {
    found: results.flatMap(({ found }) => found),
    skipped: [...unread, ...results.map(({ skipped }) => skipped)],
  };
}

function section({ size, sha256, paths }: Copies): string {
  const rows = paths.map((path, i) =>
    `    ${i === 0 ? "ORIGINAL (oldest)" : "duplicate"}: ${visibleLine(path)}`
  );
  return [`[${paths.length} copies, ${grouped(size)}B each, sha256 ${sha256.slice(0, 12)}...]`, ...rows].join(
    "\n",
  );
}

export const fsFindDuplicates = defineTool({
  name: "fs_find_duplicates",
  description: "Find files with identical content.",
  manual:
    "Groups that free the most space come first. The original is the file that was created or modified " +
    "earliest. Empty files, links and the folders in `paths_skip` are left out, and hard links to one file " +
    `count once. \`extensions\` takes \`"pdf"\` or \`".pdf"\`. ${EXCLUDE_MANUAL}`,
  impact: "read",
  input: {
    path: z.string(),
    recursive: z.boolean().default(false),
    extensions: patterns,
    exclude: patterns,
    ...sizeBounds,
  },
  effects: ({ path }) => reads(path),
  async run(root, args, call) {
    const { recursive, extensions, exclude } = args;
    const runner = new ParallelRunner(call);
    const options = { depth: recursive ? undefined : 1, contents: true, skip: true, exclude };
    const files = await walkInParallel(runner, ["duplicates.sizedFiles", {
      root,
      options,
      limit: Infinity,
      extensions,
      ...sizeRange(args),
    }]);
    const { found, skipped } = await compare(runner, root, files.found);
    noteSkipped(call, files.skipped, ...skipped);
    if (found.length === 0) return `No duplicates found${recursive ? "" : " (subfolders need recursive)"}`;
    found.sort((a, b) => recoverable(b) - recoverable(a) || (a.sha256 < b.sha256 ? -1 : 1));
    const total = found.reduce((sum, copies) => sum + recoverable(copies), 0);
    const heading = `${found.length} duplicate group(s) found. ` +
      `Recoverable space: ${grouped(total)} bytes (${byteSize(total)})`;
    return [heading, ...found.map(section)].join("\n\n");
  },
});
