/** Searching documents, against converting them with pdftotext and pandoc. */
import assert from "node:assert/strict";
import { globSync, rmSync } from "node:fs";
import { basename, extname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { ROOT, run } from "../ship/project.ts";
import type { Lab } from "./lab.ts";
import { lines, median, type Row, timed } from "./measure.ts";

const DOCUMENTS = 500;
const SOURCES = 10;
/** Half are PDFs. */
const KINDS = ["pdf", "docx", "pdf", "docx", "pdf", "odt", "pdf", "epub", "pdf", "rtf"];
const WORDS = ["approval", "bubblewrap"] as const;
/** A file that changed more recently than this is hashed, since its times prove nothing yet. */
const SETTLING_MS = 4000;

/** Pages of this manual, saved by pandoc and LibreOffice and copied. The cache shares nothing between copies. */
async function corpus(lab: Lab): Promise<string[]> {
  const cwd = join(lab.work, "originals");
  Deno.mkdirSync(cwd);
  const pages = globSync(join(ROOT, "docs", "*.md")).sort().slice(0, SOURCES);
  for (const [i, page] of pages.entries()) {
    for (const kind of ["docx", "odt", "epub", "rtf"]) {
      await run("pandoc", ["-s", page, "-o", `${i}.${kind}`], { cwd });
    }
  }
  const profile = `-env:UserInstallation=${pathToFileURL(join(cwd, "profile"))}`;
  await run("soffice", [profile, "--headless", "--convert-to", "pdf", ...pages.map((_, i) => `${i}.docx`)], {
    cwd,
  });
  return Array.from({ length: DOCUMENTS }, (_, i) => {
    const kind = KINDS[i % KINDS.length];
    return lab.write(
      `documents/${i}.${kind}`,
      Deno.readFileSync(join(cwd, `${Math.floor(i / KINDS.length) % pages.length}.${kind}`)),
    );
  });
}

/** Converts on every core, as we do. */
async function converted(paths: readonly string[]): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  const queue = paths.values();
  await Promise.all(Array.from({ length: navigator.hardwareConcurrency }, async () => {
    for (const path of queue) {
      const text = extname(path) === ".pdf"
        ? run("pdftotext", [path, "-"])
        : run("pandoc", ["-t", "plain", "--wrap=none", path]);
      texts.set(basename(path), (await text).toLowerCase());
    }
  }));
  return texts;
}

export const searchDocuments: Row = async (lab) => {
  const paths = await corpus(lab);
  await sleep(SETTLING_MS);
  const { ms: theirs, answer: texts } = await timed(() => converted(paths));
  const times = WORDS.map((): number[] => []);
  for (let round = 0; round < Math.min(lab.rounds, 3); round++) {
    for (const file of globSync(join(lab.home, ".personal-mcp", "data", "document-text.db*"))) rmSync(file);
    await using server = await lab.ours();
    for (const [i, pattern] of WORDS.entries()) {
      const request = { path: join(lab.work, "documents"), pattern, output: "files", max_results: DOCUMENTS };
      const { ms, answer } = await timed(() => server.call("fs_search", request));
      const expected = [...texts].filter(([, text]) => text.includes(pattern)).map(([name]) => name);
      assert.deepEqual(lines(answer).sort(), expected.sort(), `The answers differ for "${pattern}".`);
      times[i]?.push(ms);
    }
  }
  const [first = NaN, second = NaN] = times.map(median);
  const against = "pdftotext and pandoc";
  return [
    { work: `Search ${DOCUMENTS} documents, first call`, ours: first, theirs, against, target: 1 },
    { work: `Search ${DOCUMENTS} documents, second call`, ours: second, theirs, against, target: 0.1 },
  ];
};
