/** The growth of the file, history, project, journal and health tools. */
import { join } from "node:path";
import { growthOf, type Scenario, times, type Trial } from "./growth.ts";
import { captured, type Row } from "./measure.ts";
import { source } from "./small_rows.ts";

const USUAL = { bytes: 100_000, files: 300, batch: 10, entries: 100, logLines: 1000 };

async function oneFile({ lab, at, scale, use }: Trial): Promise<void> {
  const [bytes, batch] = [USUAL.bytes * scale, USUAL.batch * scale];
  const content = source(bytes);
  const path = lab.write(`${at}/file.ts`, content);
  const other = lab.write(`${at}/other.ts`, content.replaceAll("00, ", "01, "));
  await use("fs_read", { path });
  await use("fs_read, tail", { path, tail: 20 });
  await use("fs_read, one line", { path: lab.write(`${at}/line.js`, content.replaceAll("\n", " ")) });
  await use("fs_read, all secrets", {
    path: lab.write(`${at}/tokens.txt`, `ghp_${"a1".repeat(18)}\n`.repeat(bytes / 40)),
  });
  await use("fs_read_media", { path: lab.write(`${at}/image.gif`, `GIF89a${content}`) });
  await use("fs_info", { path });
  await use("fs_diff", { path_a: path, path_b: other });
  await use("fs_search, one file", { path, pattern: "value\\d+7 =", output: "count" });
  await use("sh_exec", { command: "cat file.ts", working_dir: join(lab.work, at) });
  await use("fs_write", { path: other, content });
  await use("fs_edit", { path, old_str: "value77 =", new_str: "other77 =" });
  await use("fs_edit, replace_all", {
    path: other,
    old_str: "some text",
    new_str: "more",
    replace_all: true,
  });
  const edits = times(batch, (i) => ({ old_str: `value${100 + i} =`, new_str: `other${i} =` }));
  await use("fs_edit_advanced", { path: lab.write(`${at}/edits.ts`, source(USUAL.bytes)), edits });
  const [id] = captured(await use("history_list", { path }), /\b(chg_\w+)/g);
  await use("history_diff", { id });
  await use("history_undo", { id });
}

async function batches({ lab, at, scale, use }: Trial): Promise<void> {
  const batch = USUAL.batch * scale;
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

async function folders({ lab, at, scale, use }: Trial): Promise<void> {
  const files = USUAL.files * scale;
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
  times(files, (i) => lab.write(`${at}/flat/${i}.txt`, "x".repeat(i % 97)));
  await use("fs_list_with_sizes", { path: join(lab.work, at, "flat"), sort_by: "size" }, /\b97\.txt/);
}

function records(): Scenario {
  let entries = 0;
  return async ({ lab, scale, use }) => {
    while (entries < USUAL.entries * scale) {
      await use("journal_add", { content: `entry ${entries++}`, tags: ["bench"] });
    }
    await use("journal_list", { limit: entries });
    await use("journal_search", { query: "entry 7" });
    await use("journal_stats", {});
    await use("journal_export", {});
    await use("mcp_audit_log", { n: entries });
    await use("get_metrics", {}, new RegExp(`"journal_add": \\{\\s*"calls": ${entries}\\b`));
    await use(
      "health_disk",
      { paths: times(3 * scale, (i) => lab.write(`disks/${i}`, "")).join(";") },
      /free_gb/,
    );
    await use("health_processes", { top: 10 * scale }, /PID/);
    const logged = (level: string, text: string) => `2025-01-01 10:00:00.000 [${level}] ${text}\n`;
    const log = times(USUAL.logLines * scale, (i) => logged("INFO ", `call ${i} took its time`));
    lab.write("../home/.personal-mcp/data/server.log", logged("CRITICAL", "the oldest line") + log.join(""));
    await use("mcp_log", { n: entries }, /999 took/);
    await use("mcp_log, one old line", { level: "CRITICAL" }, /the oldest line/);
  };
}

export const growth: Row = async (lab) => {
  await using server = await lab.ours();
  return await growthOf(lab, server, oneFile, batches, folders, records());
};
