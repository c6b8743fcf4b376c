import { existsSync, readFileSync, statSync } from "node:fs";
import { run } from "../support/programs.ts";
import { scenario } from "./harness.ts";
import { changeIn, code, project, source, textOf, times } from "./inputs.ts";

const USUAL = { bytes: 100_000, files: 300, batch: 30, edits: 10, pixels: 1_200_000 };

export const oneFile = scenario(async ({ scale, use, write }) => {
  const content = source(USUAL.bytes * scale);
  const path = write("file.ts", content);
  const other = write("other.ts", content.replaceAll("00, ", "01, "));
  await use("fs_read", { path }, /value7 =/);
  await use("fs_read, tail", { path, tail: 20 }, new RegExp(`value${USUAL.bytes * scale / 50 - 1} =`));
  await use("fs_read, one line", { path: write("line.js", content.replaceAll("\n", " ")) }, /value7 =/);
  await use("fs_info", { path }, /[0-9a-f]{64}/);
  await use("fs_diff", { path_a: path, path_b: other }, /^\+.*value100 =/m);
  const real = code(USUAL.bytes * scale);
  const indented = { path_a: write("a.ts", real), path_b: write("b.ts", real.replace(/^ +/gm, "\t")) };
  await use("fs_diff, most lines", indented, /^-\t/m);
  await use("fs_search, one file", { path, pattern: "value77 =", output: "count" }, /\b1\b/);
  await use("fs_write", { path: other, content }, () => textOf(other) === content);
  await use("fs_edit", { path, old_str: "value77 =", new_str: "other77 =" }, /^\+.*other77/m);
  const all = { path: other, old_str: "some text", new_str: "more", replace_all: true };
  await use("fs_edit, replace_all", all, () => !textOf(other).includes("some text"));
  const edits = times(USUAL.edits * scale, (i) => ({ old_str: `value${100 + i} =`, new_str: `other${i} =` }));
  await use("fs_edit_advanced", { path: write("edits.ts", source(USUAL.bytes)), edits }, /^\+.*other7 =/m);
});

export const redaction = scenario(async ({ scale, use, write, path }) => {
  const token = (i: number) => `ghp_${`${i}`.padStart(6, "7")}${"a1Bc2".repeat(6)}`;
  const isRedacted = (answer: string) => answer.includes("[REDACTED") && !/ghp_7|Pw9x/.test(answer);
  const lines = (make: (i: number) => string) => times(USUAL.bytes * scale / 50, make).join("\n");
  const tokens = write("tokens.txt", lines(token));
  await use("fs_read, all secrets", { path: tokens }, isRedacted);
  const urls = write("urls.yaml", lines((i) => `db${i}: postgres://app:Pw9x${i}Zq8k@db${i}/shop`));
  await use("fs_read, last of many passwords", { path: urls, tail: 5 }, isRedacted);
  await use("fs_search, among passwords", { path: urls, pattern: "@db7" }, isRedacted);
  await use("fs_edit, among passwords", { path: urls, old_str: "db77:", new_str: "old77:" }, isRedacted);
  const hosts = { path: urls, pattern: "/shop", replacement: "/store" };
  await use("fs_replace, among passwords", hosts, () => /Pw9x7Zq8k@db7\/store/.test(textOf(urls)));
  await use("sh_exec, printing secrets", { command: "cat tokens.txt", working_dir: path() }, isRedacted);
});

export const pictures = scenario(async ({ scale, use, path, beside }) => {
  const height = Math.round(Math.sqrt(USUAL.pixels * scale * 3 / 4));
  const size = `${Math.round(height * 4 / 3)}x${height}`;
  const photo = ["-seed", "1", "-size", "400x300", "plasma:", "-write", "mpr:a", "+delete"];
  run("convert", [...photo, "-size", size, "tile:mpr:a", "-depth", "8", path("a.bmp")]);
  for (const kind of ["jpg", "png", "tiff"]) {
    run("convert", [path("a.bmp"), "-quality", kind === "png" ? "10" : "95", path(`a.${kind}`)]);
    await use(`fs_read_media, .${kind}`, { path: path(`a.${kind}`) }, /image\/|JPEG|PNG/i);
    beside("convert", `a.${kind}`, "-resize", "2000x2000>", "small.jpg");
  }
});

export const batches = scenario(async ({ scale, use, path }) => {
  const paths = times(USUAL.batch * scale, (i) => path(`batch/${i}.ts`));
  const last = paths.at(-1);
  const writes = paths.map((path) => ({ path, content: `// ${path}\n${source(2000)}` }));
  await use("fs_write_batch", { writes }, () => existsSync(last));
  const edits = paths.map((path) => ({ path, old_str: "value7 ", new_str: "other7 " }));
  await use("fs_edit_batch", { edits }, () => textOf(last).includes("other7 "));
  await use("fs_read_multi", { paths }, /other7 /);
  for (const [action, from, to] of [["copy", "", ".copy"], ["move", ".copy", ".moved"]]) {
    const operations = paths.map((path) => ({ action, source: path + from, destination: path + to }));
    const done = await use(`fs_batch, ${action}`, { operations }, () => existsSync(last + to));
    if (action === "move") {
      await use("history_undo, moves", { id: changeIn(done) }, () => existsSync(last + from));
    }
  }
  await use("fs_delete_batch", { paths }, () => !existsSync(last));
});

export const folders = scenario(async (trial) => {
  const { scale, use, write } = trial;
  const files = USUAL.files * scale;
  const [first] = project(trial, "tree", files);
  write("tree/twin.ts", textOf(first));
  const [path, destination] = [trial.path("tree"), trial.path("moved")];
  await use("fs_list", { path, recursive: true, max_results: files }, /\b7\.ts/);
  await use("fs_tree", { path, max_entries: files * 2 }, /\b7\.ts/);
  await use("project_find", { path, pattern: "7.ts" }, /\b7\.ts/);
  await use("project_scan", { path }, /part7/);
  await use("fs_find_duplicates", { path, recursive: true }, /twin\.ts/);
  await use("fs_snapshot", { path }, /\.snapshot_/);
  write("tree/twin.ts", "changed");
  await use("fs_diff, since a snapshot", { path_a: path }, /twin\.ts/);
  const operations = [{ action: "copy", source: path, destination: trial.path("copy") }];
  await use("fs_batch, copy of a folder", { operations }, () => existsSync(trial.path("copy/twin.ts")));
  trial.beside("cp", "-r", "tree", "other");
  await use("fs_move", { source: path, destination }, () => !existsSync(path));
  const deleted = await use("fs_delete_directory", { path: destination }, () => !existsSync(destination));
  await use("history_undo, deleted folder", { id: changeIn(deleted) }, () => existsSync(destination));
  times(files, (i) => write(`flat/${i}.txt`, "x".repeat(i % 97)));
  await use("fs_list_with_sizes", { path: trial.path("flat"), sort_by: "size" }, /\b97\.txt/);
});

export const archives = scenario(async (trial) => {
  const { scale, use, path, write, beside } = trial;
  const last = project(trial, "tree", USUAL.files * scale).at(-1);
  const large = write("large/data.ts", code(30 * USUAL.bytes * scale));
  for (const [work, name, file] of [["many files", "tree", last], ["a large file", "large", large]]) {
    const [zip_path, output_dir] = [path(`${name}.zip`), path(`${name}-out`)];
    const request = { paths: [path(name)], output_path: zip_path };
    await use(`fs_compress, ${work}`, request, () => statSync(zip_path).size > 0);
    beside("zip", "-qr", `${name}-other.zip`, name);
    const copy = file.replace(path(), output_dir);
    const isCopied = () => readFileSync(copy).equals(readFileSync(file));
    const extracted = await use(`fs_extract, ${work}`, { zip_path, output_dir }, isCopied);
    beside("unzip", "-q", zip_path, "-d", `${name}-other`);
    await use(`history_undo, extraction of ${work}`, { id: changeIn(extracted) }, () => !existsSync(copy));
  }
});

export const replace = scenario(async (trial) => {
  const { scale, use, write, beside } = trial;
  const paths = project(trial, "tree", USUAL.files * scale);
  const [path, last] = [trial.path("tree"), paths.at(-1)];
  const has = (file: string, text: string) => () => textOf(file).includes(text);
  await use("fs_replace, in few files", { path, pattern: "oldName 77\n", replacement: "\n" }, /1 file/);
  const rename = { path, pattern: "oldName", replacement: "newName", whole_word: true };
  await use("fs_replace, dry run", { ...rename, dry_run: true }, /oldName|edited/);
  const id = changeIn(await use("fs_replace, in every file", rename, has(last, "newName")));
  await use("history_diff, many files", { id }, /^\+.*newName/m);
  await use("history_undo, one of many files", { id, paths: [paths[0]] }, has(paths[0], "oldName"));
  await use("history_undo, many files", { id }, has(last, "oldName"));
  beside("sed", "-i", "s/\\boldName\\b/newName/g", ...paths);
  const file = write("one.ts", code(USUAL.bytes * scale));
  const regex = { path: file, pattern: "const (\\w+) =", replacement: "let $1 =", regex: true };
  await use("fs_replace, regex in one file", regex, () => !/const \w+ =/.test(textOf(file)));
});
