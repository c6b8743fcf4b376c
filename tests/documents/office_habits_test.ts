/** Documents in the forms in which Microsoft Office saves them. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { RowParser } from "../../src/documents/sheets/xlsx_rows.ts";
import { Workspace } from "../support/workspace.ts";
import {
  docx,
  includes,
  inlineCell,
  paragraph,
  pdf,
  placed,
  relationships,
  run,
  xlsx,
  zip,
} from "./builders.ts";
import { membersOf } from "./members.ts";

const PASSWORD = ["Xk9mQ2v", "Lp7zR4t"].join("");
const p = (...runs) => `<w:p>${runs.join("")}</w:p>`;
const cell = (text, properties = "") =>
  `<w:tc><w:tcPr>${properties}</w:tcPr>${text ? paragraph(text) : "<w:p/>"}</w:tc>`;
const row = (...cells) => `<w:tr>${cells.map((it) => it.startsWith("<") ? it : cell(it)).join("")}</w:tr>`;
const table = (...rows) => `<w:tbl>${rows.join("")}</w:tbl>`;
const mark = (type, data = "") => `<w:r><w:fldChar w:fldCharType="${type}">${data}</w:fldChar></w:r>`;
const control = (settings, content) =>
  `<w:sdt><w:sdtPr>${settings}</w:sdtPr><w:sdtContent>${content}</w:sdtContent></w:sdt>`;

Deno.test("documents as Office saves them", async (t) => {
  await using ws = new Workspace();
  const agent = await ws.connect({ approve: "once" });
  const path = ws.path("a.docx");
  const place = async (...body) => ws.write("a.docx", await docx(body.join("")));
  const read = () => agent.ok("fs_read", { path });
  const edit = (old_str, new_str) => agent.ok("fs_edit", { path, old_str, new_str });
  const refused = (old_str, new_str, why) => agent.fails("fs_edit", { path, old_str, new_str }, why);

  await t.step("symbol fonts, links in fields and older check boxes are read", async () => {
    await place(
      p(run("5 "), '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>', run("g")),
      p(run("6 "), run("m", '<w:rFonts w:ascii="Symbol"/>'), run("l")),
      p(
        mark("begin"),
        '<w:r><w:instrText> HYPERLINK "https://exam</w:instrText></w:r><w:r><w:instrText>ple.com" </w:instrText></w:r>',
        mark("separate"),
        run("Home"),
        mark("end"),
      ),
      p(
        mark("begin", "<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>"),
        mark("end"),
        run(" Yes"),
      ),
    );
    assert.equal(await read(), "5 μg\n\n6 μl\n\n[Home](https://example.com)\n\n☒ Yes");
    await edit("5 μg", "7 μg");
    includes(await read(), "7 μg");
  });

  await t.step("a slide's symbols are read", async () => {
    const text = '<a:p><a:r><a:rPr><a:sym typeface="Symbol"/></a:rPr><a:t>5 \uf06dg</a:t></a:r></a:p>';
    const deck = await zip({
      "_rels/.rels": relationships({ officeDocument: "p.xml" }),
      "_rels/p.xml.rels": relationships({ slide: "s.xml" }),
      "p.xml": '<p:presentation><p:sldIdLst><p:sldId r:id="slide"/></p:sldIdLst></p:presentation>',
      "s.xml":
        `<p:sld><p:cSld><p:spTree><p:sp><p:txBody>${text}</p:txBody></p:sp></p:spTree></p:cSld></p:sld>`,
    });
    includes(await agent.ok("fs_read", { path: ws.write("a.pptx", deck) }), "5 μg");
  });

  await t.step("a typed quote finds a curly one, and form fields take what is typed", async () => {
    await place(
      paragraph("It’s 30\u00a0days."),
      p(control("<w:showingPlcHdr/>", run("Click here", '<w:rStyle w:val="PlaceholderText"/>'))),
      p(control('<w14:checkbox><w14:checked w14:val="0"/></w14:checkbox>', run("☐"))),
    );
    await edit("It's 30 days", "It's 14 days");
    await edit("Click here", "Ann");
    await edit("☐", "☒");
    assert.equal(await read(), "It’s 14\u00a0days.\n\nAnn\n\n☒");
    const xml = (await membersOf(path))["word/document2.xml"];
    assert.doesNotMatch(xml, /showingPlcHdr|PlaceholderText/);
    includes(xml, '<w14:checked w14:val="1"/>');
  });

  await t.step("empty cells are filled, and rows are added and removed", async () => {
    const wide = cell("Sum", '<w:gridSpan w:val="2"/>');
    await place(table(row("Item", "In", "Out"), row("Tea", "", "5"), row("Rent", "", ""), row(wide, "")));
    await edit("| Tea |  | 5 |", "| Tea | 5 |  |");
    await edit("| Rent |  |", "| Rent | 9 |");
    await edit("| Sum |  |  |", "| Sum |  | 15 |");
    await edit("| Rent | 9 |  |", "| Rent | 9 |  |\n| Milk | 1 | a\\|b |");
    await edit("| Tea | 5 |  |\n", "");
    assert.equal(
      await read(),
      "| Item | In | Out |\n| --- | --- | --- |\n| Rent | 9 |  |\n| Milk | 1 | a\\|b |\n| Sum |  | 15 |",
    );
    await refused("| Sum |  | 15 |", "| Sum | 1 | 15 |", /merged cell/);
    await refused("| Rent | 9 |  |", "| Rent | 9 |  | 1 |", /columns/);
    await refused("| Rent | 9 |  |", "| Rent | 9 |  |\n| Egg |", /needs 3 cells/);
  });

  await t.step("a secret that only its label gives away stays hidden in edits and queries", async () => {
    await place(table(row("Host", "", "db"), row("Password:", "", PASSWORD)));
    const rows = [["Key", "Value"], ["Password:", PASSWORD]];
    const book = ws.write(
      "s.xlsx",
      await xlsx(rows.map((it) => `<row>${it.map(inlineCell).join("")}</row>`).join("")),
    );
    const set = (cell) => ({ path: book, cells: [{ cell, value: "x" }] });
    const shown = [
      await edit("db", "db2"),
      await refused(PASSWORD.slice(0, 5), "x", /not found/),
      await refused("Password:", "Word", /would be shown/),
      await refused("| Password: |  |", "| Password: | x |", /would be shown/),
      await agent.ok("fs_query", { paths: [book], sql: "SELECT lower(value) FROM s" }),
      await agent.fails("fs_edit_cells", set("A2"), /would be shown/),
      await agent.ok("fs_edit_cells", set("B2")),
      ...agent.prompts.map(({ message }) => message),
    ];
    assert.doesNotMatch(shown.join(), new RegExp(PASSWORD.slice(5), "i"));
  });

  await t.step("a PDF table keeps a column that is empty on a later page", async () => {
    const lines = (...rows) =>
      placed(
        ...rows.flatMap((cells, i) => cells.flatMap((it, j) => it ? [[50 + 100 * j, 700 - 20 * i, it]] : [])),
      );
    const pages = [
      lines(["Text", "Debit", "Credit"], ["Rent", "5.00", ""], ["Pay", "", "7.00"]),
      lines(["Gift", "", "8.00"], ["Sale", "", "9.00"]),
    ];
    const text = await agent.ok("fs_read", { path: ws.write("a.pdf", pdf(pages)), pages: "2" });
    includes(text, "| Gift |  | 8.00 |", "| Sale |  | 9.00 |");
  });
});

Deno.test("a sheet's rows are the same whether they are read by pattern or by the XML parser", () => {
  const cell = fc.constantFrom(
    '<c r="A1"><v>1.5</v></c>',
    '<c r="B1" s="2" t="s"><v>0</v></c>',
    '<c r="C1" s="1"/>',
    '<c r="D1" t="inlineStr"><is><t>a b</t></is></c>',
    '<c r="E1" t="inlineStr"><is><t>a_x000D_&amp;</t></is></c>',
    '<c r="F1" t="str"><f>A1</f><v></v></c>',
    '<c r="G1" t="str"><v><![CDATA[</row><row r="9"></row>]]></v></c>',
  );
  const row = fc.oneof(
    fc.array(cell, { maxLength: 3 }).map((cells) => `<row r="1" spans="1:3">${cells.join("")}</row>`),
    fc.constantFrom('<row r="2"/>', '<!-- </row><row r="8"></row> -->', "\n"),
  );
  const rowsIn = (xml, size) => {
    const [parser, rows] = [new RowParser(() => {}), []];
    for (let at = 0; at < xml.length; at += size) rows.push(...parser.write(xml.slice(at, at + size)));
    return [...rows, ...parser.close()];
  };
  const property = fc.property(
    fc.array(row, { maxLength: 6 }),
    fc.integer({ min: 1, max: 200 }),
    (rows, size) => {
      const xml = `<sheetData>${rows.join("")}</sheetData>`;
      assert.deepEqual(
        rowsIn(xml, size),
        rowsIn(xml.replaceAll('">', '" >').replaceAll('"9" >', '"9">'), xml.length * 2),
      );
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});
