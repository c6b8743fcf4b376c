import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { globSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { Redactor } from "../../src/policy/redactor.ts";
import { search as searchJob } from "../../src/search/documents/mod.ts";
import { searchDocuments } from "../../src/search/documents/queue.ts";
import { WalkResults } from "../../src/search/walk_results.ts";
import { Workspace } from "../support/workspace.ts";
import { docx, fixture, includes, paragraph, pdf, run } from "./builders.ts";

const TOKEN = `ghp_${"a1B2".repeat(9)}`;
const cacheFiles = (ws) => globSync(join(ws.home, ".personal-mcp", "data", "document-text.db*"));
const cacheBytes = (ws) => Buffer.concat(cacheFiles(ws).map((file) => Deno.readFileSync(file)));
const rows = (text: string) => text.split("\n").filter((line) => /^[^[\s]/.test(line));

Deno.test("fs_search looks inside documents", async (t) => {
  await using ws = new Workspace();
  const agent = await ws.connect();
  const search = (folder: string, pattern: string, args = {}) =>
    agent.ok("fs_search", { path: ws.path(folder), pattern, ...args });
  const names = [
    "deck.odp",
    "deck.pptx",
    "ledger.ods",
    "ledger.xls",
    "ledger.xlsx",
    "notes.docx",
    "notes.epub",
    "notes.odt",
    "notes.pdf",
    "notes.rtf",
  ];
  for (const name of names) ws.write(`all/${name}`, fixture(name));
  ws.write(
    "all/m.ipynb",
    JSON.stringify({ cells: [{ source: "" }, { source: ["x = 1\n", "city = 'Москва'"] }] }),
  );
  ws.write("all/m.txt", "Москва\n");

  await t.step("the first matches are those in path order, though PDFs are read ahead", async () => {
    const mixed = ["a.docx", "b.docx", "c.docx", "d.pdf", "e.pdf", "f.docx", "g.pdf"];
    for (const name of mixed) ws.write(`mixed/${name}`, fixture(`notes${name.slice(1)}`));
    for (const max_results of [2, 4, 7]) {
      const found = rows(await search("mixed", "москва", { max_results }));
      assert.deepEqual(found.map((row) => row.split(":")[0]), mixed.slice(0, max_results));
    }
  });

  await t.step("a document among many PDFs is not put off until they are all read", async () => {
    const empty = pdf([["Nothing"]]);
    for (let i = 1000; i < 1500; i++) ws.write(`many/${i}.pdf`, empty);
    ws.write("many/1080.docx", await docx(paragraph("Москва").repeat(3)));
    assert.equal(rows(await search("many", "москва", { max_results: 1 })).length, 1);
    using cache = new DatabaseSync(join(ws.state, "data", "document-text.db"), { readOnly: true });
    const { read } = cache.prepare("SELECT count(*) AS read FROM extracts WHERE path LIKE '%many%'").get();
    assert.ok(read < 500, `${read} documents were read`);
  });

  await t.step("every format, with the place, in path order among text files", async () => {
    assert.deepEqual(rows(await search("all", "москва|łódź")).map((row) => row.split(": ")[0]), [
      "deck.odp:slide 1",
      "deck.pptx:slide 1",
      "ledger.ods:Staff!A1",
      "ledger.xls:Staff!A1",
      "ledger.xlsx:Staff!A1",
      "m.ipynb:cell 2",
      "m.txt:1",
      "notes.docx:line 5",
      "notes.epub:chapter 2",
      "notes.odt:line 5",
      "notes.pdf:page 1",
      "notes.rtf:line 5",
    ]);
    includes(
      await search("all/ledger.xlsx", "supplier"),
      "ledger.xlsx:Prices!C5 comment: Editor: Ask the supplier.",
    );
  });

  await t.step("a line number is one that fs_read takes", async () => {
    const [, offset] = /line (\d+): 2026-01-05 \| Salary/.exec(await search("all/notes.docx", "salary"));
    includes(
      await agent.ok("fs_read", { path: ws.path("all/notes.docx"), offset: Number(offset), limit: 1 }),
      "Salary",
    );
  });

  await t.step("limits, outputs, filters and context", async () => {
    const limited = await search("all", "москва", { max_results: 2, output: "files" });
    assert.deepEqual(rows(limited), ["ledger.ods", "ledger.xls"]);
    includes(limited, "there are more");
    includes(await search("all", "revenue grew in", { output: "count" }), "5 matching lines in 5 files");
    assert.deepEqual(rows(await search("all", "city", { extensions: [".ipynb"], context: 1 })), [
      "m.ipynb-cell 2- x = 1",
      "m.ipynb:cell 2: city = 'Москва'",
    ]);
    includes(await search("all", '"cells"', { encoding: "utf-8" }), "m.ipynb:1: ");
  });

  await t.step("words match as a person reads them", async () => {
    ws.write(
      "words/a.pdf",
      pdf([["The parties sign a declara-", "tion that is a well-", "known form for Ada", "Lovelace."]]),
    );
    ws.write(
      "words/b.docx",
      await docx(`<w:p>${run("Mr\u00a0O’Bri")}${run("en", "<w:b/>")}${run(" re\u00adplied")}</w:p>`),
    );
    for (
      const words of [
        "a declaration that",
        "well-known form",
        "Ada Lovelace",
        "Mr O'Brien replied",
        "O’Brien",
      ]
    ) {
      includes(await search("words", words), words);
    }
    includes(await search("all", "83,190,5562"), "No matches");
    includes(await search("all", "is H2O", { output: "count" }), "in 5 files");
  });

  await t.step("a document that cannot be read is named, each time", async () => {
    for (const name of ["scanned.pdf", "encrypted.docx"]) ws.write(`bad/${name}`, fixture(name));
    for (const _ of [1, 2]) {
      assert.match(await search("bad", "x"), /skipped 2 documents .*: encrypted.docx, scanned.pdf/);
    }
  });

  await t.step("a secret is not shown, matched or kept", async () => {
    ws.write(
      "secret/a.docx",
      await docx(`<w:p>${run(`Deploy with ${TOKEN.slice(0, 9)}`)}${run(TOKEN.slice(9), "<w:b/>")}</w:p>`),
    );
    includes(await search("secret", "deploy"), "Deploy with [REDACTED:github_token:");
    includes(await search("secret", TOKEN.slice(0, 12)), "No matches");
    assert.ok(cacheBytes(ws).includes("Deploy with") && !cacheBytes(ws).includes(TOKEN.slice(9)));
  });

  await t.step(
    "a change is seen, even with the old size and time, and a deleted file's text is dropped",
    async () => {
      const path = ws.write("live/a.pdf", pdf([["first"]]));
      ws.write("live/b.pdf", pdf([["stays"]]));
      const { mtime } = Deno.statSync(path);
      includes(await search("live", "first|other"), "page 1: first");
      Deno.utimeSync(ws.write("live/a.pdf", pdf([["other"]])), mtime, mtime);
      includes(await search("live", "first|other"), "page 1: other");
      Deno.removeSync(path);
      includes(await search("live", "other"), "No matches");
      using cache = new DatabaseSync(cacheFiles(ws).sort()[0]);
      assert.deepEqual(
        cache.prepare("SELECT text FROM extracts WHERE text IN ('other', 'stays')").all().map(({ text }) =>
          text
        ),
        ["stays"],
      );
    },
  );
});

Deno.test("a search that runs out of time names the rest, and the next extracts only that", async () => {
  const names = ["a.docx", "b.docx", "c.docx"];
  await using ws = new Workspace();
  for (const name of names) ws.write(name, await docx(paragraph(`in ${name}`)));
  const singletons = (...args) => {
    const instances = new Map();
    return (kind) => instances.getOrInsertComputed(kind, () => new kind(...args));
  };
  /** Each is a new server, which has time for so many jobs. */
  async function search(jobs: number, key) {
    const redactor = new Redactor(key), extracted = [];
    const service = singletons({ redactor, settings: { locations: { data: ws.path("") } } });
    const opened = new Set();
    const call = {
      server: { service: (kind) => (opened.add(service(kind)), service(kind)) },
      job(_, input) {
        if (!input.documents[0].kept) extracted.push(input.documents[0].relative);
        return searchJob(input, { redactor, checkpoint() {}, singleton: singletons() });
      },
    };
    let note;
    async function finish(queue) {
      for (let batch; jobs-- > 0 && (batch = queue.next());) await queue.work(batch);
      if (jobs < 0) note = queue.unfinished();
    }
    const results = new WalkResults(50);
    results.documents.push(...names.map((relative) => ({ relative, path: ws.path(relative) })));
    await searchDocuments({ call, finish }, {
      root: ws.path(""),
      pattern: "in",
      output: "files",
      context: 0,
      limit: 50,
    }, results);
    opened.forEach((one) => one.close?.());
    return { note, extracted, found: results.found.length };
  }
  const cache = ws.path("document-text.db");
  assert.deepEqual(await search(9, undefined), { note: undefined, extracted: names, found: 3 });
  assert.throws(() => Deno.statSync(cache), "text that is not redacted stays in memory");
  assert.deepEqual(await search(1, "key"), {
    note: "2 documents not reached: b.docx, c.docx. Search again to go on from there",
    extracted: ["a.docx"],
    found: 1,
  });
  assert.deepEqual(await search(9, "key"), { note: undefined, extracted: ["b.docx", "c.docx"], found: 3 });
  assert.deepEqual(await search(9, "key"), { note: undefined, extracted: [], found: 3 });
  Deno.writeTextFileSync(cache, "damaged ".repeat(1000));
  assert.equal((await search(9, "key")).found, 3);
});
