/** Seeded edits of a small tree, for comparing the index's answers with the disk's. */
import { Buffer } from "node:buffer";
import fs from "node:fs";
import * as fc from "fast-check";
import { lineTexts, regexes } from "./support.ts";

/** Until a file is this old, the index does not take its stamp as proof. */
export const SETTLED_MS = 3100;

/** As a tool that hides its tracks would: the same size and the same modification time. */
export function overwrite(path, text) {
  const { size, atime, mtime } = fs.statSync(path);
  const bytes = Buffer.alloc(size, " ");
  bytes.write(text);
  fs.writeFileSync(path, bytes, { flag: "r+" });
  fs.utimesSync(path, atime, mtime);
}

const FOLDERS = ["a", "b", "a/c"];
const FILES = FOLDERS.flatMap((folder) => ["1", "2", "3"].map((name) => `${folder}/${name}`));

const EDITS = {
  write: (file, _, text) => fs.writeFileSync(file, text),
  append: (file, _, text) => fs.appendFileSync(file, text),
  utf16: (file, _, text) => fs.writeFileSync(file, `\ufeff${text}`, "utf16le"),
  overwrite: (file, _, text) => overwrite(file, text),
  save(file, _, text) {
    fs.writeFileSync(`${file}~`, text);
    fs.renameSync(`${file}~`, file);
  },
  remove: (file) => fs.rmSync(file),
  rename: (file, other) => fs.renameSync(file, other),
  link(file, other) {
    fs.rmSync(other, { force: true });
    fs.linkSync(file, other);
  },
  writeFromOutside(file, _, text, outside) {
    fs.linkSync(file, outside);
    overwrite(outside, text);
    fs.rmSync(outside);
  },
  swapFolders(file, other, _, outside) {
    const [one, two] = [file, other].map((path) => path.slice(0, -2));
    for (const [from, to] of [[one, outside], [two, one], [outside, two]]) fs.renameSync(from, to);
  },
  remakeFolder(file, _, text) {
    fs.rmSync(file.slice(0, -2), { recursive: true, force: true });
    fs.mkdirSync(file.slice(0, -2), { recursive: true });
    fs.writeFileSync(file, text);
  },
  makeFolder: (file) => fs.mkdirSync(`${file}.d`),
  ignore: (file, other) => fs.writeFileSync(`${file.slice(0, -1)}.gitignore`, other.at(-1)),
};

const EDIT_STEP = fc.record({
  edit: fc.constantFrom(...Object.keys(EDITS)),
  files: fc.tuple(fc.constantFrom(...FILES), fc.constantFrom(...FILES)),
  text: fc.array(lineTexts, { maxLength: 3 }).map((lines) => lines.join("\n")),
  pattern: regexes,
  case_sensitive: fc.boolean(),
  catchUp: fc.boolean(),
});

/** False if earlier edits have made this one impossible. */
export function applyEdit(ws, tree, { edit, files, text }, id) {
  try {
    EDITS[edit](...files.map((file) => ws.path(`${tree}/${file}`)), text, ws.path(`../outside-${id}`));
    return true;
  } catch (error) {
    if (!error.code) throw error;
    return false;
  }
}

export const questionsAfter = ({ text, pattern, case_sensitive }, path) => [
  ["fs_search", { path, pattern, case_sensitive }],
  ["fs_search", { path, pattern: text.split("\n")[0] || "alpha", output: "count" }],
  ["fs_disk_usage", { path, depth: 2 }],
  ["fs_find", { path }],
];

/** Seeded lists of `steps` edits. Each gets a tree of its own in the workspace, named by its number. */
export async function writeHistories(ws, { steps, seed, count }) {
  const edits = fc.array(EDIT_STEP, { minLength: steps, maxLength: steps });
  const histories = [...await fc.sample(edits, { seed, numRuns: count })];
  const starts = [...await fc.sample(lineTexts, { seed: 7, numRuns: FILES.length })];
  histories.forEach((_, tree) =>
    FILES.forEach((file, i) => ws.write(`${tree}/${file}`, starts[i].padEnd(40)))
  );
  return histories;
}
