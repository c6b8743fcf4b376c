import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { deflateSync } from "node:zlib";
import * as fc from "fast-check";
import { blocksOf } from "../../src/documents/pdf/layout.ts";
import { LatestTable } from "../../src/documents/pdf/tables.ts";
import { Workspace } from "../support/workspace.ts";
import { ascii85, fixture, includes, lzwOfSpaces, pdf, placed } from "./builders.ts";

const MIB = 1024 * 1024;

Deno.test("fs_read lays out a PDF's pages", async (t) => {
  await using ws = new Workspace();
  const agent = await ws.connect();
  const read = (bytes) => agent.ok("fs_read", { path: ws.write("a.pdf", bytes) });

  await t.step("a table, raised marks and a link from LibreOffice", async () => {
    includes(
      await read(fixture("notes.pdf")),
      "| Date | Item | Debit | Credit |\n| --- | --- | --- | --- |\n| 2026-01-02 | Rent | 1,200.00 |  |\n" +
        "| 2026-01-05 | Salary |  | 3,400.00 |\n| 2026-01-09 | Coffee and tea | 4.50 |  |\n",
      "H~2~O",
      "83,190,556^2^ people",
      '[Link on "the figures": https://example.com/q?a=1]',
    );
  });

  await t.step("a table drawn column by column, with headings left and amounts right", async () => {
    const page = placed(
      [50, 700, "Item"],
      [50, 686, "Rent"],
      [50, 672, "Sale"],
      [200, 700, "Debit"],
      [270, 686, "12.00"],
      [320, 700, "Credit"],
      [390, 672, "34.00"],
    );
    includes(
      await read(pdf([page])),
      "| Item | Debit | Credit |",
      "| Rent | 12.00 |  |\n| Sale |  | 34.00 |",
    );
  });

  await t.step("a table with a title above its heading, or with no heading", async () => {
    const amounts = [[50, 686, "Rent"], [270, 686, "12.00"], [50, 672, "Sale"], [390, 672, "34.00"]];
    const heading = [[50, 714, "Account"], [200, 714, "EUR"], [50, 700, "Item"], [200, 700, "Debit"], [
      320,
      700,
      "Credit",
    ]];
    const body = "| Rent | 12.00 |  |";
    includes(
      await read(pdf([placed(...heading, ...amounts)])),
      `| Item | Debit | Credit |\n${body}\n| Sale |  | 34.00 |`,
    );
    includes(await read(pdf([placed(...amounts)])), body, "| Sale |  | 34.00 |");
  });

  await t.step("a footnote's mark that is drawn last stays with its number", async () => {
    const page = placed([50, 700, "83,190,556"], [110, 700, "people"], [50, 600, "Below"], [
      100.2,
      704,
      "2",
      7,
    ]);
    includes(await read(pdf([page])), "83,190,556^2^ people");
  });

  await t.step("two columns of prose are read one after the other", async () => {
    const lines = (side) => [1, 2, 3, 4].map((n) => `The ${side} column goes on in line ${n}`);
    const column = (x, side) => lines(side).map((line, i) => [x, 700 - 12 * i, line]);
    const text = await read(pdf([placed(...column(50, "left"), ...column(320, "right"))]));
    includes(text, `${lines("left").join("\n")}\n\n${lines("right").join("\n")}`);
  });

  await t.step("comments, highlights and links", async () => {
    const annotations = "<< /Subtype /Text /T (Editor) /Contents (Check this.) /Rect [0 0 9 9] >> " +
      "<< /Subtype /Highlight /Contents (Too low?) /Rect [48 696 110 712] >> " +
      "<< /Subtype /Link /A << /S /URI /URI (https://example.com/a) >> /Rect [0 0 9 9] >>";
    includes(
      await read(pdf([placed([50, 700, "Total due"])], { annotations })),
      "[Comment by Editor: Check this.]",
      '[Highlight on "Total due": Too low?]',
      "[Link: https://example.com/a]",
    );
  });

  await t.step("a bomb is refused however its stream is wrapped, and an honest file is read", async () => {
    const wrappings = (once) => {
      const data = deflateSync(once), filter = "[/FlateDecode /Fl]";
      return {
        plain: pdf([{ filter, data }]),
        encrypted: pdf([{ filter, data }], { encrypt: true }),
        image: pdf([{ filter, data, entries: "/Subtype /Image" }]),
        indirect: pdf([{ filter: "6 0 R", data }], { extra: [filter] }),
        escaped: pdf([{ filter: "[/#46lateDecode /#46l]", data }]),
        ascii: pdf([{ filter: "[/A85 /Fl /Fl]", data: ascii85(data) }]),
      };
    };
    const refused = (name, bytes) =>
      agent.fails("fs_read", { path: ws.write(`${name}.pdf`, bytes) }, /unpacks to more/);
    const honest = wrappings(deflateSync("BT /F 12 Tf 72 720 Td (Encoded) Tj ET"));
    for (
      const [name, bomb] of Object.entries(wrappings(deflateSync(Buffer.alloc(140 * MIB, 32), { level: 1 })))
    ) {
      await refused(name, bomb);
      assert.equal(await read(honest[name]), "--- Page 1 of 1 ---\nEncoded", name);
    }
    const runs = deflateSync(Buffer.alloc(5 * MIB, Uint8Array.of(129, 32)));
    await agent.fails(
      "fs_read",
      { path: ws.write("runs.pdf", pdf([{ filter: "[/Fl /RL]", data: runs }])) },
      /cannot read/,
    );
    await refused("lzw", pdf([{ filter: "/LZWDecode", data: lzwOfSpaces(40) }]));
  });
});

Deno.test("wherever a page's words lie, each is shown once", () => {
  const position = fc.record({
    left: fc.nat(500),
    baseline: fc.nat(20).map((n) => n * 7),
    size: fc.constantFrom(6, 10, 24),
  });
  fc.assert(
    fc.property(fc.array(position, { maxLength: 40, size: "max" }), (positions) => {
      const words = positions.map((at, i) => ({
        ...at,
        text: `w${i}x`,
        right: at.left + 20,
        angle: 0,
        space: "written",
      }));
      const shown = blocksOf(words, new LatestTable()).flatMap((block) => block.rows?.flat(2) ?? [block]).map(
        ({ marked }) => marked,
      );
      assert.deepEqual((shown.join(" ").match(/w\d+x/g) ?? []).sort(), words.map(({ text }) => text).sort());
    }),
    { seed: 1, numRuns: 300 },
  );
});
