/** Inputs of any size, made from this repository's own text and by real office programs. */
import { createHash } from "node:crypto";
import { existsSync, globSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT } from "../../scripts/ship/project.ts";
import { git, run } from "../support/programs.ts";
import type { Trial } from "./harness.ts";

const CONVERTED = join(
  Deno.env.get("XDG_CACHE_HOME") ?? join(homedir(), ".cache"),
  "personal-mcp-bench",
  "documents",
);

export const times = <T>(length: number, make: (i: number) => T): T[] =>
  Array.from({ length }, (_, i) => make(i));

export const textOf = (path: string) => readFileSync(path, "utf8");

export const changeIn = (answer: string) => /change (chg_\w+)/.exec(answer)[1];

/** Source-like text of about `bytes` bytes, with no two lines alike. */
export const source = (bytes: number) =>
  times(bytes / 50, (i) => `export const value${i} = compute(${i}, "some text");\n`).join("");

const textsOf = (pattern: string) => globSync(join(ROOT, pattern)).sort().map(textOf);
const MODULES = textsOf("src/{base,changes,documents,files,gate,tables}/**/*.ts");
const SECTIONS = textsOf("docs/*.md").flatMap((page) => page.split(/^(?=#+ )/m))
  .filter((section) => !/!\[|[^\n -~]/.test(section) && section.split("```").length % 2 === 1);

function cycled(pieces: string[], bytes: number) {
  let text = "";
  for (let i = 0; text.length < bytes; i++) text += pieces[i % pieces.length];
  return text;
}

/** Real code, in which many lines repeat. */
export const code = (bytes: number) => cycled(MODULES, bytes);

/** Markdown with headings, lists, tables and code. It ends with "The closing words." */
export const prose = (bytes: number) => `# Manual\n\n${cycled(SECTIONS, bytes)}\nThe closing words.\n`;

/** Writes real modules into `folder`, 15 to a subfolder. Each has the word "oldName" once. */
export const project = ({ write }: Trial, folder: string, files: number) =>
  times(
    files,
    (i) =>
      write(`${folder}/part${Math.floor(i / 15)}/${i}.ts`, `// oldName ${i}\n${MODULES[i % MODULES.length]}`),
  );

export function commit(folder: string) {
  git(folder, "init");
  git(folder, "config", "gc.auto", "0");
  git(folder, "add", "-A");
  git(folder, "commit", "-qm", "Work");
}

export const orders = (rows: number) =>
  "id,day,region,customer,quantity,amount,note\n" + times(rows, (i) => {
    const day = new Date(Date.UTC(2026, 0, 1 + i % 365)).toISOString().slice(0, 10);
    const region = ["North", "South", "East", "West", "Zürich"][i % 5];
    const amount = (i * 7919 % 100_000 / 100).toFixed(2);
    return `${i + 1},${day},${region},Customer ${i % 997},2,${amount},"Order ${i + 1}, sent"\n`;
  }).join("");

/**
 * `text` saved as each of `kinds` in turn, such as md, docx, pdf. pandoc converts Markdown, and LibreOffice
 * the rest. That is slow, so the results are kept.
 */
export function saved(text: string, ...kinds: string[]) {
  const cwd = join(CONVERTED, createHash("sha256").update(text).digest("hex").slice(0, 16));
  mkdirSync(cwd, { recursive: true });
  writeFileSync(join(cwd, `a.${kinds[0]}`), text);
  for (const [i, kind] of kinds.entries()) {
    if (existsSync(join(cwd, `a.${kind}`))) continue;
    const from = `a.${kinds[i - 1]}`;
    const profile = `-env:UserInstallation=${pathToFileURL(join(CONVERTED, "profile"))}`;
    const filter = from === "a.csv" ? ["--infilter=CSV:44,34,76"] : [];
    if (from === "a.md") run("pandoc", ["-s", "-f", "gfm", from, "-o", `a.${kind}`], { cwd });
    else run("soffice", [profile, "--headless", ...filter, "--convert-to", kind, from], { cwd });
  }
  return readFileSync(join(cwd, `a.${kinds.at(-1)}`));
}
