import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { CsvParser } from "../../src/documents/csv.ts";
import { Database } from "../../src/tables/database.ts";
import { fixture, includes, inlineCell, xlsx } from "../documents/builders.ts";
import { KEY_LINES, PRIVATE_KEY, TOKEN } from "../support/secrets.ts";
import { Workspace } from "../support/workspace.ts";

const CLEAN = "city,amount,day\nZürich,1200.5,2026-03-04\nWien,-0.25,2026-03-14\nRom,,2026-04-01\n";
const FOREVER = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT";

Deno.test("fs_query", async (t) => {
  await using ws = new Workspace();
  const agent = await ws.connect();
  const args = (content, sql, more) => ({ paths: [ws.write("t.csv", content)], sql, ...more });
  const rowsOf = (text) => text.split("\n").slice(2).join("\n");
  const ask = async (content, sql, more = {}) => rowsOf(await agent.ok("fs_query", args(content, sql, more)));
  const refused = (content, sql, why) => agent.fails("fs_query", args(content, sql), why);

  await t.step("a file as people save it gives the same answer as a clean one", async () => {
    const european = "city;amount;day\nZürich;1.200,50;04.03.2026\nWien;-0,25;14.03.2026\nRom;;01.04.2026\n";
    const variants = [
      CLEAN,
      european,
      CLEAN.normalize("NFD").replace("1200.5", "１２００．５"),
      "```csv\n" + CLEAN + "```",
      CLEAN.replace("2026-03-04", "4 Mar 2026").replace("2026-03-14", '"March 14, 2026"'),
      `sep=;\n${european}`,
      `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`,
      CLEAN.replaceAll("\n", "\r"),
      CLEAN.replaceAll(",", "\t"),
      CLEAN.replaceAll(",", " | ").toUpperCase().replace("ZÜRICH", "Zürich"),
      `\n${CLEAN.replaceAll("\n", "\n,,\n\n")}`,
      `Sales, by city\nAccount:,12\n\n${CLEAN}`,
      `Sales 2026;;\n;;\n${european}`,
      CLEAN.replace("Rom", "city,amount,day\nRom"),
      Buffer.from(`\ufeff${CLEAN}`, "utf16le"),
      'city,amount,day\nZürich,"$1,200.50",3/4/2026\nWien,($0.25),3/14/2026\nRom,N/A,4/1/2026',
    ];
    const sql = "SELECT count(*), sum(amount), avg(amount), min(day), sum(city = 'Zürich') FROM t";
    for (const variant of variants) {
      assert.equal(await ask(variant, sql), "| 3 | 1200.25 | 600.125 | 2026-03-04 | 1 |", variant);
    }
  });

  await t.step("what is ambiguous or broken is named", async () => {
    const sum = "SELECT sum(n) FROM t";
    await refused("k;n\na;1.234\n", sum, /"1.234" in row 2.*Set decimal/);
    assert.equal(await ask("k;n\na;1.234\n", sum, { decimal: "," }), "| 1234 |");
    assert.equal(await ask("k;n\n0,5;1.234\n", sum), "| 1234 |");
    await refused("k;n\na;1.5\nb;2,5\n", sum, /mixes decimal points and commas/);
    await refused("k,n\na,1\nb,2\nc,12 kg\n", sum, /text among its numbers: "12 kg" in row 4/);
    await refused("k,n\na,1\nb,2\nc,1,5\n", sum, /row 4 has 3 fields/);
    await refused('k,n\n"a,1\nb,2\n', sum, /row 2 has a quotation mark/);
    await refused(Buffer.from("k,n\nü,1\n", "latin1"), sum, /encoding="latin-1"/);
    await refused("\n", sum, /is empty/);
    await refused("k,n\na,1\n", "SELECT x FROM t", /no such column: x.*\nt \(k, n\)/);
    assert.match(await ask("k,n\na,1\nb,2\nTotal,3\n", sum), /^\| 3 \|\n.*left out "Total" in row 4/s);
    assert.equal(await ask("k,n\na,1\n\nMary Jane,\n", "SELECT count(*) FROM t"), "| 2 |");
    assert.match(await ask("k,n\na,1 kg\n", `${sum} WHERE k = 'a'`), /has text, such as "1 kg"/);
    assert.match(await ask("k,n\na,$1\nb,€2\n", sum), /mixes currencies/);
    assert.match(await ask("d\n03/04/2026\n", "SELECT d FROM t"), /whether day or month comes first/);
    assert.match(await ask("a,1\nb,2\n", "SELECT sum(B) FROM t"), /^\| 3 \|\n.*named by their letters/s);
  });

  await t.step(
    "a total is known by its label or by adding up, and notes above the header by their gaps",
    async () => {
      const both = "SELECT count(*), sum(n) FROM t";
      for (const label of ["Total sales", "TOTAL (EUR)", "Year total", ""]) {
        assert.match(await ask(`k,n\na,1\nb,2\n${label},3\n`, both), /^\| 2 \| 3 \|\n.*left out/s);
      }
      assert.match(await ask("k,n\na,1\nb,2\n,3\n", "SELECT count(*) FROM t"), /^\| 2 \|/);
      assert.match(await ask("k,n\na,1\nb,2\nTotal Oil,4\n", both), /^\| 3 \| 7 \|\n.*may be a total/s);
      for (const rows of ["a,1\nb,2\nc,3", "a,1\n,2\n,3"]) {
        assert.equal(
          await ask(`k,n\n${rows}`, both),
          "| 3 | 6 |",
        );
      }
      assert.match(await ask("by,me,,draft\nk,n,x,y\na,1,2,3\nb,2,3,4\n", both), /^\| 2 \| 3 \|/);
    },
  );

  await t.step("text is not calculated with silently, and case is known beyond A to Z", async () => {
    await refused('k,n\na,0012\nb,"1,200.5"\n', "SELECT sum(n) FROM t", /text because of "0012"/);
    assert.match(await ask("k,n\na,12 kg\n", "SELECT n * 2 FROM t"), /has text, such as "12 kg"/);
    assert.equal(
      await ask("k\nÜBER\n", "SELECT lower(k), k LIKE 'üb_r%', upper(NULL) FROM t"),
      "| über | 1 |  |",
    );
  });

  await t.step("a column's type is decided by all of its rows", async () => {
    const rows = (last) => `k;n\n${'"a\nb";1\n'.repeat(50_000)}z;${last}`;
    assert.equal(
      await ask(rows("0,5"), "SELECT sum(n), max(n) / 2, count(DISTINCT k) FROM t"),
      "| 50000.5 | 0.5 | 2 |",
    );
    assert.equal(await ask(rows("007"), "SELECT min(n) FROM t"), "| 007 |");
  });

  await t.step("files and sheets are joined by their names", async () => {
    const paths = [
      ws.write("budget.xlsx", fixture("budget.xlsx")),
      ws.write("2026 people.tsv", "City\tWho\nZürich\tAnn\n"),
    ];
    for (
      const from of ['sales JOIN "2026 people" USING (city)', 'budget_sales NATURAL JOIN "2026 people.tsv"']
    ) {
      includes(
        rowsOf(await agent.ok("fs_query", { paths, sql: `SELECT who, amount, day FROM ${from}` })),
        "| Ann | 0.1 | 2026-03-04 |",
      );
    }
    const uncalculated = ws.write(
      "u.xlsx",
      await xlsx(`<row>${inlineCell("n")}</row><row><c><f>1+1</f></c></row>`),
    );
    await agent.fails(
      "fs_query",
      { paths: [uncalculated], sql: "SELECT sum(n) FROM u" },
      /formula with no saved result/,
    );
  });

  await t.step("a workbook's next query sees every row, and any change", async () => {
    const cells = (n) => `<row>${inlineCell(`Item ${n}`)}<c><v>${n}</v></c><c s="1"><v>46085</v></c></row>`;
    const head = `<row>${["item", "amount", "day"].map(inlineCell).join("")}</row>`;
    const paths = [ws.path("kept.xlsx")];
    const save = async (last) => {
      ws.write("kept.xlsx", await xlsx(head + cells(1).repeat(2500) + cells(last)));
      Deno.utimeSync(paths[0], 1e9, 1e9);
    };
    const answer = async (sql) => rowsOf(await agent.ok("fs_query", { paths, sql }));
    await save(5);
    // This reads only the first rows.
    await agent.fails("fs_query", { paths, sql: "SELECT nothing_such FROM s" }, /no such column/);
    assert.equal(await answer("SELECT sum(amount) FROM s"), "| 2505 |");
    const all = "SELECT max(item), sum(amount), min(day) FROM s";
    assert.equal(await answer(all), "| Item 5 | 2505 | 2026-03-04 |");
    await save(7);
    assert.equal(await answer(all), "| Item 7 | 2507 | 2026-03-04 |");
  });

  await t.step("kept rows give the same answer when a row's cells are out of order", async () => {
    const head = `<row>${["a", "b", "c", "d"].map(inlineCell).join("")}</row>`;
    const row = `<row><c r="D2"><v>4</v></c><c r="A2"><v>1</v></c></row>`;
    const query = {
      paths: [ws.write("unordered.xlsx", await xlsx(head + row))],
      sql: "SELECT a, b IS NULL, d FROM s",
    };
    for (let i = 0; i < 2; i++) assert.equal(rowsOf(await agent.ok("fs_query", query)), "| 1 | 1 | 4 |");
  });

  await t.step("the SQL can only read its tables", async () => {
    const other = ws.path("other.db");
    const statements = [
      `ATTACH '${other}' AS o`,
      `VACUUM INTO '${other}'`,
      "DELETE FROM t RETURNING *",
      "PRAGMA hard_heap_limit = 0",
      "SELECT 1; DROP TABLE t",
    ];
    for (const sql of statements) await refused(CLEAN, sql, /one SELECT statement/);
    for (const name of ["load_extension", "readfile"]) {
      await refused(CLEAN, `SELECT ${name}('${other}')`, /no such function/);
    }
    assert.ok(!ws.exists("other.db"));
    assert.equal(await ask(CLEAN, "SELECT 'é' /* ; */; -- done"), "| é |");
  });

  await t.step("a secret cannot be spelled out", async () => {
    const key = PRIVATE_KEY.split("\n");
    const sheet = await xlsx(["v", TOKEN, ...key].map((line) => `<row>${inlineCell(line)}</row>`).join(""));
    const paths = [ws.write("c.csv", `v,n\n${TOKEN},1\n"${PRIVATE_KEY}",2\n`), ws.write("x.xlsx", sheet)];
    const text = await agent.ok("fs_query", {
      paths,
      sql: "SELECT hex(v) FROM c UNION ALL SELECT hex(v) FROM x",
    });
    const seen = Buffer.from(text.replace(/[^0-9A-F]/g, ""), "hex").toString();
    includes(seen, "[REDACTED:");
    for (const secret of [TOKEN, ...KEY_LINES]) assert.ok(!seen.includes(secret));
  });

  await t.step("an endless result is cut, and a huge value refused", async () => {
    includes(await ask(CLEAN, `${FOREVER} i FROM n`), "| 1000 |", "Only the first 1,000 rows");
    await refused(CLEAN, "SELECT length(hex(zeroblob(900000000)))", /a value of more than 4/);
  });
});

Deno.test("a runaway query stops when it is cancelled or out of time, even inside one step", async () => {
  const open = (checkpoint) => Database.open({ checkpoint, singleton: (Kind) => new Kind() });
  const cancelled = await open(() => {
    throw new Error("cancelled");
  });
  assert.throws(() => cancelled.query(`${FOREVER} count(*) FROM n`, 600_000, () => true), /cancelled/);
  for (
    const sql of [
      `${FOREVER} count(*) FROM n`,
      "SELECT instr(printf('%.*c', 4000000, 'a'), printf('%.*c', 2000000, 'a') || 'b')",
    ]
  ) {
    const database = await open(() => {});
    assert.throws(() => database.query(sql, 50, () => true), /was stopped/);
  }
});

Deno.test("any records come back from CSV, wherever its pieces are cut", () => {
  const field = fc.string({ unit: fc.constantFrom("a", ",", '"', "\n", " "), maxLength: 4 });
  const records = fc.array(fc.array(field, { minLength: 2, maxLength: 3 }), { minLength: 1, maxLength: 4 });
  const written = (text) => /[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  const property = fc.property(
    records,
    fc.integer({ min: 1, max: 9 }),
    fc.boolean(),
    (records, size, ended) => {
      const csv = records.map((record) => record.map(written).join()).join("\n") + (ended ? "\n" : "");
      const [parser, found] = [new CsvParser(","), []];
      const keep = (fields) => found.push([...fields]) > 0;
      for (let at = 0; at < csv.length; at += size) parser.parse(csv.slice(at, at + size), false, keep);
      parser.parse("", true, keep);
      assert.deepEqual(found, records);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
