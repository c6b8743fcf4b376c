import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { Workspace } from "../support/workspace.ts";
import { docx, fixture, includes, inlineCell, relationships, xlsx, zip } from "./builders.ts";

Deno.test("fs_read reads each format", async (t) => {
  await using ws = new Workspace();
  const agent = await ws.connect({ approve: "once" });
  const read = (name: string, bytes = fixture(name), args = {}) =>
    agent.ok("fs_read", { path: ws.write(name, bytes), ...args });
  const refused = (name: string, bytes, pattern: RegExp) =>
    agent.fails("fs_read", { path: ws.write(name, bytes) }, pattern);

  await t.step("one text, as pandoc and LibreOffice save it", async () => {
    for (const name of ["notes.docx", "notes.odt", "notes.epub", "notes.rtf", "notes-libreoffice.rtf"]) {
      const text = await read(name);
      includes(
        text,
        "Revenue **gr**ew in *Zürich*, Москва and 東京 by ~~9%~~ 12%.",
        "H~2~O, and 83,190,556^2^ people",
        "[the figures](https://example.com/q?a=1)",
        "| 2026-01-02 | Rent | 1,200.00 |  |\n| 2026-01-05 | Salary |  | 3,400.00 |",
        "[Picture: ",
        "Before tax.",
      );
      if (name.endsWith(".rtf")) continue;
      includes(text, "# Results", "2. Delivery\n\n- Apples");
      includes(
        text,
        "Half is 1/2, a thousand 10^3, three √9, fourteen 2(3+4) and a root (−b+√(b^2−4ac))/(2a).",
      );
    }
  });

  await t.step("the parts of an equation stay apart from their neighbours", async () => {
    const r = (text) => `<m:r><m:t>${text}</m:t></m:r>`;
    const half = `<m:f><m:num>${r(1)}</m:num><m:den>${r(2)}</m:den></m:f>`;
    const cases = {
      "2 1/2": r(2) + half,
      "(1/2)x": half + r("x"),
      "x^2 3": `<m:sSup><m:e>${r("x")}</m:e><m:sup>${r(2)}</m:sup></m:sSup>${r(3)}`,
      "(1/2)^(n+1)": `<m:sSup><m:e>${half}</m:e><m:sup>${r("n+1")}</m:sup></m:sSup>`,
      "∑_(i=1)^n i": `<m:nary><m:naryPr><m:chr m:val="∑"/></m:naryPr><m:sub>${r("i=1")}</m:sub><m:sup>${
        r("n")
      }</m:sup><m:e>${r("i")}</m:e></m:nary>`,
      "[1, 2; 1, 2]": `<m:m>${`<m:mr><m:e>${r(1)}</m:e><m:e>${r(2)}</m:e></m:mr>`.repeat(2)}</m:m>`,
    };
    const body = Object.values(cases).map((math) => `<w:p><m:oMath>${math}</m:oMath></w:p>`).join("");
    assert.equal(await read("math.docx", await docx(body)), Object.keys(cases).join("\n\n"));
  });

  await t.step("RTF's code pages, fallbacks, changes and equations", async () => {
    const source = String.raw`{\rtf1\ansi\ansicpg1251{\fonttbl{\f1\fcharset128 Mincho;}}{\*\unknown no}` +
      String
        .raw`\'c4\'e0 {\f1 \'93\'8c} \uc1\u-10179?\u-8704?\u8364\'80 {\deleted gone}\{a\}{\pict\bin2 }}}\par ` +
      String
        .raw`{\mmath{\*\moMath{\mf{\mfPr{\mctrlPr\i}}{\mnum{\i{\mr\mscr0 1}}}{\mden{\mr 2}}}}{\mmathPict{\pict 00}}}}`;
    assert.equal(await read("a.rtf", Buffer.from(source)), "Да 東 😀€ {a}[Picture: unnamed]\n\n1/2");
  });

  await t.step("the cells after a merged one stay in their columns in RTF", async () => {
    const source = String
      .raw`{\rtf1\trowd\cellx100\cellx200\cellx300 a\cell b\cell c\cell\row\trowd\cellx200\cellx300 Total\cell 4\cell\row}`;
    includes(await read("merged.rtf", Buffer.from(source)), "| Total |  | 4 |");
  });

  await t.step("slides, with their notes", async () => {
    for (const name of ["deck.pptx", "deck.odp"]) {
      includes(
        await read(name),
        "--- Slide 1 of 3 ---\n# Roadmap\n\n- Ship **sea**rch\n\n   - by [March](https://example.com/plan)",
        "Notes: Thank the Łódź team.\n\n--- Slide 2",
        "| Rent | 12 |  |\n| Sale |  | 34 |",
      );
      assert.equal(
        await read(name, undefined, { pages: "3" }),
        "--- Slide 3 of 3 ---\n# Steps\n\n1. Plan\n\n2. Build",
      );
    }
  });

  await t.step("a hidden slide's chart, diagram and comment, and a link in its notes", async () => {
    const points = (...values) =>
      values.map((value, i) => `<c:pt idx="${i}"><c:v>${value}</c:v></c:pt>`).join("");
    const frame = (content) => `<p:graphicFrame><a:graphic>${content}</a:graphic></p:graphicFrame>`;
    const file = await zip({
      "_rels/.rels": relationships({ officeDocument: "p.xml" }),
      "_rels/p.xml.rels": relationships({ slide: "s.xml", commentAuthors: "a.xml" }),
      "_rels/s.xml.rels": relationships({
        chart: "c.xml",
        diagramData: "d.xml",
        comments: "m.xml",
        notesSlide: "n.xml",
        hyperlink: "https://example.com/slide",
      }),
      "_rels/n.xml.rels": relationships({ hyperlink: "https://example.com/notes" }),
      "p.xml": '<p:presentation><p:sldIdLst><p:sldId r:id="slide" id="256"/></p:sldIdLst></p:presentation>',
      "s.xml": `<p:sld show="0"><p:cSld><p:spTree>${frame('<c:chart r:id="chart"/>')}${
        frame('<d:relIds r:dm="diagramData"/>')
      }</p:spTree></p:cSld></p:sld>`,
      "c.xml": `<c:chart><c:title><a:t>Sales</a:t></c:title><c:ser><c:tx>${points("East")}</c:tx><c:cat>${
        points("Q1", "Q2")
      }</c:cat><c:val>${points(3, 4)}</c:val></c:ser></c:chart>`,
      "d.xml": "<d:pt><d:t><a:p><a:r><a:t>Plan</a:t></a:r></a:p></d:t></d:pt>",
      "n.xml":
        '<p:sp><a:p><a:r><a:rPr><a:hlinkClick r:id="hyperlink"/></a:rPr><a:t>Source</a:t></a:r></a:p></p:sp>',
      "a.xml": '<p:cmAuthor id="0" name="Editor"/>',
      "m.xml": '<p:cm authorId="0"><p:text>Update this.</p:text></p:cm>',
    });
    assert.equal(
      await read("chart.pptx", file),
      "--- Slide 1 of 1 (hidden) ---\n[Chart: Sales]\nEast: Q1 3; Q2 4\n\n- Plan\n\n" +
        "Notes: [Source](https://example.com/notes)\n\nComment: Editor: Update this.",
    );
  });

  await t.step("a book with HTML's entities, an unclosed tag and an escaped name", async () => {
    const file = await zip({
      "META-INF/container.xml": '<container><rootfile full-path="b/book.opf"/></container>',
      "b/book.opf": '<o:package><o:item id="a" href="one%201.html"/><o:itemref idref="a"/></o:package>',
      "b/one 1.html":
        "<!DOCTYPE html><html><head><title>No</title></head><body><p>Caf&eacute;<br>open & warm</p><p>Next</p></body></html>",
    });
    assert.equal(await read("loose.epub", file), "--- Chapter 1 of 1 ---\nCafé\nopen & warm\n\nNext");
  });

  await t.step("one workbook in three formats, with units, links and comments", async () => {
    for (const name of ["ledger.xlsx", "ledger.xls", "ledger.ods"]) {
      const text = await read(name);
      includes(
        text,
        'Sheets: "Prices", "Old" (hidden), "Staff"',
        "| 1 | $5 | -5 € | 2.25 kg | 5200 | 01234 | 12.5% |\n| 2 | 2026-03-04 | 18:30:00 | TRUE |",
        "Link at A4: https://example.com/shop\nLink at B4: https://example.com/help",
      );
      assert.match(text, /Comment at C5: (Editor: )?Ask the supplier\./);
      assert.doesNotMatch(await read(name, undefined, { range: "A1:C3" }), /Link|Comment/);
      includes(await read(name, undefined, { sheet: "Staff" }), "| 1 | Москва | 7 | 7 | 7 |");
    }
    includes(await read("renamed.xls", fixture("ledger.xlsx")), "| 1 | $5 |");
    includes(
      await read("export.xls", "<table><tr><td>007</td><td>Łódź</td></tr></table>"),
      "| 1 | 007 | Łódź |",
    );
  });

  await t.step("a picture in a cell is called one", async () => {
    const file = await xlsx('<row><c t="e" vm="1"><v>#VALUE!</v></c><c t="e"><v>#VALUE!</v></c></row>', {
      related: { sheetMetadata: "m.xml", rdRichValue: "v.xml", rdRichValueStructure: "k.xml" },
      parts: {
        "xl/m.xml": '<metadata><futureMetadata><bk><x:rvb i="0"/></bk></futureMetadata>' +
          '<valueMetadata><bk><rc t="1" v="0"/></bk></valueMetadata></metadata>',
        "xl/v.xml": '<rvData><rv s="0"><v>0</v><v>Logo</v></rv></rvData>',
        "xl/k.xml":
          '<rvStructures><s t="_localImage"><k n="_rvRel:LocalImageIdentifier"/><k n="Text"/></s></rvStructures>',
      },
    });
    includes(await read("picture.xlsx", file), "| 1 | [Picture: Logo] | #VALUE! |");
  });

  await t.step("strict OOXML, with other prefixes and with backslashes in the zip", async () => {
    const strict = (targets) =>
      relationships(targets).replaceAll(
        "schemas.openxmlformats.org/officeDocument/2006",
        "purl.oclc.org/ooxml/officeDocument",
      );
    const file = await zip({
      "_rels\\.rels": strict({ officeDocument: "xl\\workbook.xml" }),
      "xl\\_rels\\workbook.xml.rels": strict({ worksheet: "my%20sheet.xml" }),
      "xl\\workbook.xml":
        '<s:workbook><s:sheets><s:sheet q:id="worksheet" name="S"/></s:sheets></s:workbook>',
      "xl\\my sheet.xml":
        '<s:worksheet><s:row r="3" xmlns:r="urn:r"><s:c t="d"><s:v>2026-03-04T00:00:00Z</s:v></s:c></s:row></s:worksheet>',
    });
    includes(await read("strict.xlsx", file), "| 3 | 2026-03-04 |");
  });

  await t.step("a range is read without parsing the rows far below it", async () => {
    const file = await xlsx(`${`<row>${inlineCell("a")}</row>`.repeat(3000)}<row><broken></row>`);
    includes(await read("long.xlsx", file, { range: "A1:C3" }), "| 3 | a |");
    await refused("long.xlsx", file, /is damaged/);
  });

  await t.step("a notebook's cells and text outputs, without its pictures", async () => {
    const png = "iVBORw0K".repeat(25_000);
    const outputs = [
      { output_type: "stream", text: ["10%\r100%\n", "done\n"] },
      { output_type: "display_data", data: { "image/png": png, "text/plain": ["<Figure>"] } },
      { output_type: "error", ename: "KeyError", evalue: "'a'", traceback: ["\x1b[31mKeyError\x1b[0m: 'a'"] },
    ];
    const notebook = JSON.stringify({
      cells: [
        { cell_type: "code", source: ["plot()\n", "show()"], outputs },
        { cell_type: "markdown", source: `![](data:image/png;base64,${png})` },
      ],
    });
    assert.equal(
      await read("a.ipynb", `\ufeff${notebook}`),
      "--- Cell 1 of 2 (code) ---\nplot()\nshow()\n\nOutput:\n100%\ndone\n\nOutput:\n[Picture: image/png]\n<Figure>\n\n" +
        "Output:\nKeyError: 'a'\n\n--- Cell 2 of 2 (markdown) ---\n![](data:image/png;base64,…)",
    );
    await refused("conflict.ipynb", "<<<<<<< HEAD\n{}", /not valid JSON.*encoding/);
    includes(await read("conflict.ipynb", "<<<<<<< HEAD\n{}", { encoding: "utf-8" }), "<<<<<<< HEAD");
  });

  await t.step("a file that cannot be read says why", async () => {
    for (
      const name of [
        "notes.odt",
        "notes.epub",
        "notes.rtf",
        "deck.pptx",
        "deck.odp",
        "ledger.ods",
        "ledger.xls",
      ]
    ) {
      await refused(`cut-${name}`, fixture(name).subarray(0, 700), /is damaged/);
    }
    const locked = await zip({ "content.xml": "?", "META-INF/manifest.xml": "<m><encryption-data/></m>" });
    for (const name of ["a.odt", "a.ods"]) await refused(name, locked, /is encrypted/);
    includes(
      await read("old.doc", fixture("ledger.xls")),
      "a Word document in the format from before 2007",
      "as .docx",
    );
    includes(await read("a.pages", fixture("notes.odt")), "Apple Pages");
    assert.equal(await read("id.pub", "ssh-ed25519 AAAA"), "ssh-ed25519 AAAA");
  });
});
