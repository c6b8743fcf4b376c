import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { generateKeyPairSync } from "node:crypto";
import { read as readDocument } from "../../src/documents/mod.ts";
import { Workspace } from "../support/workspace.ts";
import { docx, fixture, includes, inlineCell, paragraph, pdf, placed, run, xlsx, zip } from "./builders.ts";

const MIB = 1024 * 1024;

Deno.test("fs_read reads documents", async (t) => {
  await using ws = new Workspace();
  const agent = await ws.connect({ approve: "once" });
  const place = (name: string, bytes = fixture(name)) => ws.write(name, bytes);
  const read = (path: string, args = {}) => agent.ok("fs_read", { path, ...args });
  const refused = (path: string, pattern: RegExp, args = {}) =>
    agent.fails("fs_read", { path, ...args }, pattern);

  await t.step("a Word file from LibreOffice, as Markdown", async () => {
    includes(
      await read(place("Report.DOCX", fixture("report.docx"))),
      "# Quarterly report\n\nRevenue **grew** in *Zürich* & Łódź by ~~9%~~ 12%.[^footnote2]\n",
      "See [the figures](https://example.com/q?a=1&b=2).[^comment0]\n\n- Apples\n\n- Pears\n\n## Terms\n",
      "1. Payment\n\n   (a) in euros\n\n   (b) within 30 days\n\n2. Delivery is free\n",
      "Second page.\n\nIn a text box\n\n| Item | Note | Price |\n| --- | --- | --- |\n",
      "| Pipe | a\\|b<br>two lines | 4 |\n| Total |  | 4 |\n",
      "Page header: Internal draft",
      "[^footnote2]: Before tax.",
      "[^comment0]: Editor: Check the link.",
    );
  });

  await t.step("headings and lists that come from styles, continue and restart", async () => {
    const item = (text: string, list: number) =>
      paragraph(text, `<w:numPr><w:numId w:val="${list}"/></w:numPr>`);
    const body = paragraph("Scope", '<w:pStyle w:val="Mine"/>') + item("b", 2) + item("c", 3) + item("d", 3) +
      `<w:p>${run("sp", "<w:b/>")}${run("lit ", "<w:b/>")}${run("plain", '<w:b w:val="0"/>')}</w:p>`;
    const file = await docx(body, {
      styles: '<w:style w:styleId="Mine"><w:basedOn w:val="Titre2"/></w:style><w:style w:styleId="Titre2">' +
        '<w:pPr><w:outlineLvl w:val="1"/><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>',
      numbering: '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="3"/>' +
        '<w:numFmt w:val="upperRoman"/><w:lvlText w:val="%1."/></w:lvl></w:abstractNum>' +
        [1, 2].map((id) => `<w:num w:numId="${id}"><w:abstractNumId w:val="0"/></w:num>`).join("") +
        '<w:num w:numId="3"><w:abstractNumId w:val="0"/>' +
        '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>',
    });
    includes(
      await read(place("lists.docx", file)),
      "## III. Scope\n\nIV. b\n\nI. c\n\nII. d\n\n**split** plain",
    );
  });

  await t.step("raised and lowered digits do not join their neighbours", async () => {
    const at = (position: string) => run("3", `<w:vertAlign w:val="${position}"/>`);
    const body = `<w:p>${run("10")}${at("superscript")}${run(" NH")}${at("subscript")}</w:p>`;
    includes(await read(place("powers.docx", await docx(body))), "10^3^ NH~3~");
  });

  await t.step("a PDF from LibreOffice, by page", async () => {
    const path = place("report.pdf");
    includes(await read(path), "--- Page 1 of 3 ---", "Revenue grew in Zürich & Łódź", "Third page.");
    const part = await read(path, { pages: "2-" });
    assert.deepEqual(part.match(/Page \d of 3/g), ["Page 2 of 3", "Page 3 of 3"]);
    assert.doesNotMatch(part, /Quarterly/);
    await refused(path, /has 3 pages, so no page 4/, { pages: "4" });
    await refused(path, /is not like "3"/, { pages: "3-1" });
    await refused(path, /sheet applies only to spreadsheets/, { sheet: "1" });
  });

  await t.step("a PDF says what it leaves out", async () => {
    const long = place(
      "long.pdf",
      pdf(Array.from({ length: 205 }, (_, i) => i === 1 ? [] : [`text ${i + 1}`])),
    );
    includes(await read(long), "go on from page 201", "Page 2 of 205 ---\n[No text", "text 200");
    includes(await read(long, { pages: "201-" }), "text 205");
    const broken = { filter: "/FlateDecode", data: new Uint8Array([0x78, 0x9c, 0xff, 0xff, 0xff]) };
    includes(await read(place("part.pdf", pdf([["fine"], broken]))), "may be missing: it is damaged", "fine");
    await refused(place("all.pdf", pdf([broken])), /is damaged/);
    const lost = Buffer.from(
      pdf([["fine"], ["lost"], ["last"]]).toString("latin1").replace("6 0 obj\n<<", "6 0 obj\n1 "),
      "latin1",
    );
    includes(await read(place("lost.pdf", lost)), "fine", "[This page is damaged.]");
    const font =
      "<< /Type /Font /Subtype /Type0 /BaseFont /Mincho /Encoding /90ms-RKSJ-H /DescendantFonts [<< " +
      "/Type /Font /Subtype /CIDFontType0 /BaseFont /Mincho /FontDescriptor << /FontName /Mincho /Flags 6 >> >>] >>";
    includes(await read(place("old.pdf", pdf([["\x93\x8c"]], { font }))), "東");
  });

  await t.step("what was typed into a PDF form", async () => {
    const annotations = "<< /Subtype /Widget /FT /Tx /T (City) /V (Lyon) /Rect [0 0 90 20] >>";
    includes(
      await read(place("form.pdf", pdf([["Address"]], { annotations }))),
      "Address\n\n[Field City: Lyon]",
    );
  });

  await t.step("a workbook from LibreOffice, by sheet and range", async () => {
    const path = place("budget.xlsx");
    includes(
      await read(path),
      'Sheets: "Sales", "Odds & ends", "Empty" (hidden)',
      "|  | A | B | C | D |\n| --- | --- | --- | --- | --- |\n| 1 | City | Amount | Day | Share |\n" +
        "| 2 | Zürich | 0.1 | 2026-03-04 | 12.5% |\n| 3 | 東京 \\| east | 0.2 | 2026-12-31 18:30:00 |  |\n" +
        "| 5 | Total | 0.3 |  |  |",
    );
    includes(await read(path, { range: "$b$3:b9" }), "|  | B |\n| --- | --- |\n| 3 | 0.2 |\n| 5 | 0.3 |");
    for (const sheet of ["odds & ENDS", "2"]) {
      includes(
        await read(path, { sheet }),
        "| 1 | #DIV/0! | TRUE | 01234 | 36:15:00 | one<br>two | _x0041_ |",
      );
    }
    includes(await read(path, { sheet: "Empty" }), "No cell here has a value");
    await refused(path, /no sheet "Costs". Its sheets are "Sales"/, { sheet: "Costs" });
    await refused(path, /is not like "B2:D20"/, { range: "B2;D4" });
  });

  await t.step("workbooks as other programs write them", async () => {
    const rows =
      `<row>${inlineCell("in")}<c t="s"><v>0</v></c><c s="1"><v>0</v></c><c><f>A1&amp;B1</f><v/></c></row>` +
      '<row r="1048576"><c r="XFD1048576"><v>0.30000000000000004</v></c></row>';
    const strings = "<si><r><t>東</t></r><r><t>京</t></r><rPh><t>トウキョウ</t></rPh></si>";
    includes(
      await read(place("mac.xlsx", await xlsx(rows, { strings, properties: 'date1904="1"' }))),
      "|  | A | B | C | D | XFD |",
      "| 1 | in | 東京 | 1904-01-01 | =A1&B1 |  |\n| 1048576 |  |  |  |  | 0.3 |",
    );
  });

  await t.step("encrypted, scanned and damaged files each say which", async () => {
    await refused(place("encrypted.pdf"), /is encrypted/);
    await refused(place("encrypted.docx"), /is encrypted/);
    await refused(place("encrypted.xlsx", fixture("encrypted.docx")), /is encrypted/);
    await refused(place("scanned.pdf"), /is scanned/);
    await refused(place("scanned.docx"), /may be scanned/);
    for (const name of ["report.pdf", "report.docx", "budget.xlsx"]) {
      await refused(place(`cut-${name}`, fixture(name).subarray(0, 3000)), /is damaged/);
      await refused(place(`text-${name}`, Buffer.from("just text")), /not what its name says/);
      await refused(place(`empty-${name}`, new Uint8Array()), /it is empty/);
    }
    await refused(place("sheet.docx", fixture("budget.xlsx")), /no Word file/);
    await refused(place("word.xlsx", fixture("report.docx")), /no workbook/);
    await refused(place("plain.docx", await zip({ "a.txt": "a" })), /no document in it/);
    await refused(place("unclosed.docx", await docx("<w:p>")), /is damaged/);
  });

  await t.step("secrets are redacted, also when the part that is read lacks their start", async () => {
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
    const lines = privateKey.export({ type: "pkcs8", format: "pem" }).trim().split("\n");
    const token = `ghp_${"a1B2".repeat(9)}`;
    const styled = `<w:p>${run(token.slice(0, 12))}${run(token.slice(12), "<w:b/>")}</w:p>`;
    const texts = [
      await read(place("key.pdf", pdf([lines.slice(0, 4), lines.slice(4, 9), lines.slice(9)])), {
        pages: "2",
      }),
      await read(
        place("key.xlsx", await xlsx(lines.map((line) => `<row>${inlineCell(line)}</row>`).join(""))),
        { range: "5:8" },
      ),
      await read(place("cell.xlsx", await xlsx(`<row>${inlineCell(lines.join("\n"))}</row>`))),
      await read(place("key.docx", await docx(styled + lines.map((line) => paragraph(line)).join("")))),
    ];
    for (const text of texts) {
      includes(text, "[REDACTED:private_key:", "--- Security Scan ---");
      for (const secret of [...lines.slice(1, -1), token.slice(12)]) assert.ok(!text.includes(secret), text);
    }
  });

  await t.step(
    "a secret is known by its label in the cell before it, and a highlight does not quote it",
    async () => {
      const secret = "Tr0ub4dor-and-3x";
      const page = placed([50, 700, "User:"], [200, 700, "admin"], [50, 686, "Password:"], [
        200,
        686,
        secret,
      ]);
      const annotations = "<< /Subtype /Highlight /Rect [195 680 300 697] >>";
      const cells = ["Password:", secret];
      for (
        const text of [
          await read(place("label.pdf", pdf([page], { annotations }))),
          await read(place("label.xlsx", await xlsx(`<row>${cells.map(inlineCell).join("")}</row>`)), {
            range: "B1",
          }),
          await read(place(
            "label.docx",
            await docx(
              `<w:tbl><w:tr>${
                cells.map((cell) => `<w:tc>${paragraph(cell)}</w:tc>`).join("")
              }</w:tr></w:tbl>`,
            ),
          )),
        ]
      ) assert.ok(text.includes("[REDACTED:") && !text.includes(secret), text);
    },
  );

  await t.step("bombs and huge files are refused", async () => {
    const huge = place("huge.pdf", fixture("report.pdf"));
    Deno.truncateSync(huge, 101 * MIB);
    await refused(huge, /101.0 MB; documents are read up to 100.0 MB/);

    const bomb = Buffer.from(await docx(" ".repeat(129 * MIB)));
    await refused(place("bomb.docx", bomb), /unpacks to more than 128.0 MB/);
    // The size in the central directory lies 22 bytes before the entry's name.
    bomb.writeUInt32LE(1000, bomb.lastIndexOf("word/document2.xml") - 22);
    await refused(place("liar.docx", bomb), /is damaged/);

    const echo = await xlsx('<row><c t="s"><v>0</v></c></row>'.repeat(2000), {
      strings: `<si><t>${"x".repeat(30_000)}</t></si>`,
    });
    await refused(place("echo.xlsx", echo), /more than 32,000,000 characters/);
    const prolog = '<!DOCTYPE d [<!ENTITY x SYSTEM "other.txt">]>';
    await refused(place("entity.docx", await docx(paragraph("&x;"), { prolog })), /is damaged/);
    await refused(place("deep.docx", await docx("<w:p>".repeat(5000) + "</w:p>".repeat(5000))), /is damaged/);
  });

  await t.step("a file that changed is read anew, even with its old size and time", async () => {
    const path = place("again.pdf", pdf([["first"]]));
    const { mtime } = Deno.statSync(path);
    includes(await read(path), "first");
    Deno.utimeSync(place("again.pdf", pdf([["other"]])), mtime, mtime);
    includes(await read(path), "other");
  });

  await t.step("editing one as text is refused", async () => {
    const path = place("plain.pdf", pdf([["draft"]]));
    await agent.fails("fs_edit", { path, old_str: "draft", new_str: "final" }, /is a document/);
    assert.match(ws.read("plain.pdf"), /draft/);
  });
});

Deno.test("the same part of a document is parsed once", async () => {
  await using ws = new Workspace({ files: { "a.pdf": pdf([["one"], ["two"]]) } });
  let parses = 0;
  const kept = new Map();
  const context = {
    checkpoint() {},
    singleton: (kind) => kept.getOrInsertComputed(kind, () => new kind()),
    redactor: { redact: (text) => (parses += Number(text === "one\ntwo"), text) },
  };
  for (const [pages, text, total] of [["1", "one", 1], ["1", "one", 1], ["2", "two", 2]]) {
    includes(await readDocument({ path: ws.path("a.pdf"), pages }, context), text);
    assert.equal(parses, total);
  }
});
