/** Times the tools whose work depends on their input, at a usual size and at ten times that. */
import { join } from "node:path";
import type { Lab } from "./lab.ts";
import { captured, median, type Row, timed } from "./measure.ts";
import { source } from "./small_rows.ts";

const USUAL = { bytes: 100_000, files: 300, batch: 10, entries: 100 };
/** Ten times the input, with room for noise. */
const MAX_GROWTH = 15;

type Sizes = typeof USUAL;
type Use = (tool: string, args: Record<string, unknown>, input?: string) => Promise<string>;

const times = <T>(length: number, make: (i: number) => T): T[] => Array.from({ length }, (_, i) => make(i));

async function oneFile(lab: Lab, at: string, { bytes, batch }: Sizes, use: Use): Promise<void> {
  const content = source(bytes);
  const path = lab.write(`${at}/file.ts`, content);
  const other = lab.write(`${at}/other.ts`, content.replaceAll("00, ", "01, "));
  await use("fs_read", { path });
  await use("fs_read", { path, tail: 20 }, "tail");
  await use("fs_read", { path: lab.write(`${at}/line.js`, content.replaceAll("\n", " ")) }, "one line");
  await use(
    "fs_read",
    { path: lab.write(`${at}/tokens.txt`, `ghp_${"a1".repeat(18)}\n`.repeat(bytes / 40)) },
    "all secrets",
  );
  await use("fs_read_media", { path: lab.write(`${at}/image.gif`, `GIF89a${content}`) });
  await use("fs_info", { path });
  await use("fs_diff", { path_a: path, path_b: other });
  await use("fs_search", { path, pattern: "value\\d+7 =", output: "count" }, "one file");
  await use("sh_exec", { command: "cat file.ts", working_dir: join(lab.work, at) });
  await use("fs_write", { path: other, content });
  await use("fs_edit", { path, old_str: "value77 =", new_str: "other77 =" });
  await use(
    "fs_edit",
    { path: other, old_str: "some text", new_str: "more", replace_all: true },
    "replace_all",
  );
  const edits = times(batch, (i) => ({ old_str: `value${100 + i} =`, new_str: `other${i} =` }));
  await use("fs_edit_advanced", { path: lab.write(`${at}/edits.ts`, source(USUAL.bytes)), edits });
  const [id] = captured(await use("history_list", { path }), /\b(chg_\w+)/g);
  await use("history_diff", { id });
  await use("history_undo", { id });
}

async function batches(lab: Lab, at: string, { batch }: Sizes, use: Use): Promise<void> {
  const paths = times(batch, (i) => join(lab.work, at, "batch", `${i}.ts`));
  await use("fs_write_batch", {
    writes: paths.map((path) => ({ path, content: `// ${path}\n${source(2000)}` })),
  });
  await use("fs_edit_batch", {
    edits: paths.map((path) => ({ path, old_str: "value7 ", new_str: "other7 " })),
  });
  await use("fs_read_multi", { paths });
  await use("fs_batch", {
    operations: paths.map((source) => ({ action: "copy", source, destination: `${source}.copy` })),
  });
  await use("fs_delete_batch", { paths });
}

async function folders(lab: Lab, at: string, { files }: Sizes, use: Use): Promise<void> {
  times(
    files,
    (i) => lab.write(`${at}/tree/${i % (files / 15)}/${i}.ts`, `// ${at} ${i >> 1}\n${source(1000)}`),
  );
  const [path, zip_path, output_dir, destination] = ["tree", "tree.zip", "out", "moved"].map((name) =>
    join(lab.work, at, name)
  );
  await use("fs_list", { path, recursive: true, max_results: files });
  await use("fs_tree", { path, max_entries: files * 2 });
  await use("project_find", { path, pattern: "7.ts" });
  await use("project_scan", { path });
  await use("fs_find_duplicates", { path, recursive: true });
  await use("fs_compress", { paths: [path], output_path: zip_path });
  await use("fs_extract", { zip_path, output_dir });
  await use("fs_move", { source: output_dir, destination });
  await use("fs_delete_directory", { path: destination });
  await use("fs_snapshot", { path });
}

async function records(entries: number, use: Use): Promise<void> {
  await use("journal_list", { limit: entries });
  await use("journal_search", { query: "entry 7" });
  await use("journal_stats", {});
  await use("journal_export", {});
  await use("mcp_audit_log", { n: entries });
}

export const growth: Row = async (lab) => {
  await using server = await lab.ours();
  const measured = new Map<string, Record<number, number[]>>();
  let entries = 0;
  for (const scale of [1, 10]) {
    const sizes = Object.fromEntries(
      Object.entries(USUAL).map(([key, size]) => [key, size * scale]),
    ) as Sizes;
    const use: Use = async (tool, args, input) => {
      const { ms, answer } = await timed(() => server.call(tool, args));
      const work = input ? `${tool}, ${input}` : tool;
      const byScale = measured.get(work) ?? {};
      (byScale[scale] ??= []).push(ms);
      measured.set(work, byScale);
      return answer;
    };
    while (entries < sizes.entries) {
      await use("journal_add", { content: `entry ${entries++}`, tags: ["bench"] });
    }
    for (let round = 0; round < lab.rounds; round++) {
      for (const scenario of [oneFile, batches, folders]) {
        await scenario(lab, `growth/${scale}-${round}`, sizes, use);
      }
      await records(entries, use);
    }
  }
  return [...measured].map(([work, { 1: usual = [], 10: large = [] }]) => ({
    work,
    ours: median(large),
    theirs: median(usual),
    against: "a tenth of the input",
    target: MAX_GROWTH,
  }));
};
