import assert from "node:assert/strict";
import { TOKEN } from "../support/secrets.ts";
import { Workspace } from "../support/workspace.ts";
import { fixture, includes } from "./builders.ts";
import { membersOf, PNG, REPORT } from "./members.ts";

Deno.test("fs_write makes a real document, or refuses", async (t) => {
  const files = {
    "pictures/a chart.png": PNG,
    "../outside.png": PNG,
    ".env": PNG,
    "fake.png": "text",
    "deck.pptx": fixture("deck.pptx"),
  };
  await using ws = new Workspace({ files });
  const agent = await ws.connect({ approve: "once" });
  const write = (path, content) => agent.ok("fs_write", { path, content });
  const read = (path, more = {}) => agent.ok("fs_read", { path, ...more });

  await t.step("a Word file, after one question that shows its text", async () => {
    await write("report.docx", REPORT);
    assert.equal(agent.prompts.length, 1);
    includes(agent.prompts[0].message, "+Sales rose by **12%**");
    includes(
      await read("report.docx"),
      "# Report",
      "Sales rose by **12%** in *Zürich* & [Wien](https://example.com/?a=1&b=2). Ελλάδα, Россия → <done>.",
      "| South | 7 |",
      "[Picture: A chart]",
      "3. Three\n\n   - Nested\n\n4. Four",
    );
  });

  await t.step("a PDF", async () => {
    await write("REPORT.PDF", REPORT);
    assert.equal(agent.prompts.length, 2);
    includes(await read("REPORT.PDF"), "Sales rose by 12% in Zürich", "Ελλάδα, Россия → <done>.", "Nested");
    await agent.fails(
      "fs_write",
      { path: "a.pdf", content: "Tokyo 東, שלום" },
      /fonts lack 東 \(U\+6771\), ש.*\.docx/,
    );
  });

  await t.step("a workbook from CSV, in which no text becomes a formula or loses digits", async () => {
    await write(
      "a.xlsx",
      '\ufeffName,Value\r\n=1+1,007\r\n"a,b",12.5%\r\n@x,2026-03-04\r\n_x0041_,4111111111111111\r\n',
    );
    includes(
      await read("a.xlsx"),
      "| =1+1 | 007 |",
      "| a,b | 12.5% |",
      "| @x | 2026-03-04 |",
      "| _x0041_ | 4111111111111111 |",
    );
    const sheet = (await membersOf(ws.path("a.xlsx")))["xl/worksheets/sheet1.xml"];
    assert.doesNotMatch(sheet, /<f[ >]/);
    includes(sheet, "<v>0.125</v>", "<v>46085</v>");
    await write("b.xlsx", "Name;Value\nv1.2;1.234,5\n");
    includes(await read("b.xlsx"), "| v1.2 | 1234.5 |");
  });

  await t.step("a sheet for each Markdown table", async () => {
    await write(
      "c.xlsx",
      "## In/Out\n| a | b |\n|---|---|\n| **1** | 2*3*4 |\n\nA remark.\n\n| c |\n|---|\n| =A1 |",
    );
    includes(await read("c.xlsx"), 'Sheets: "In Out", "Sheet2", "Notes"', "| 1 | 2*3*4 |");
    await agent.fails(
      "fs_write",
      { path: "d.xlsx", content: "| a |\n|---|\n| 1 | 2 |" },
      /Line 3 has more cells/,
    );
  });

  await t.step("overwriting says what is lost, and can be undone", async () => {
    const before = Deno.readFileSync(ws.path("report.docx"));
    await write("report.docx", "Short.");
    includes(agent.prompts.at(-1).message, "All of the old file is replaced", "-# Report", "+Short.");
    await agent.ok("history_undo", {});
    assert.deepEqual(Deno.readFileSync(ws.path("report.docx")), before);
  });

  await t.step("a picture must be an allowed PNG or JPEG file", async () => {
    const refused = (address, why) =>
      agent.fails("fs_write", { path: "p.docx", content: `![](${address})` }, why);
    await refused("../outside.png", /Access denied/);
    await refused(".env", /Access denied/);
    await refused("https://example.invalid/a.png", /is not a file/);
    await refused("fake.png", /not a PNG or JPEG/);
    await refused("missing.png", /does not exist/);
    ws.write("cut.png", PNG.slice(0, 45));
    await agent.fails("fs_write", { path: "p.pdf", content: "![](cut.png)" }, /picture seems to be damaged/);
  });

  await t.step("other kinds, appending and placeholders are refused", async () => {
    for (const kind of ["pptx", "odt", "ods", "odp", "epub", "xls", "xlsm", "docm", "doc", "ppt"]) {
      await agent.fails("fs_write", { path: `new.${kind}`, content: "text" }, /cannot be written/);
    }
    await agent.fails("fs_write", { path: "deck.pptx", content: "text" }, /cannot be written/);
    await agent.fails("fs_write", { path: "new.rtf", content: "text" }, /must be RTF source/);
    await agent.fails("fs_write", { path: "new.ipynb", content: "print(1)" }, /must be JSON/);
    for (const path of ["report.docx", "new.pdf", "a.xlsx", "new.ipynb"]) {
      await agent.fails(
        "fs_write",
        { path, content: "text", append: true },
        /appending text would destroy it/,
      );
    }
    ws.write("token.txt", TOKEN);
    await agent.fails(
      "fs_write",
      { path: "new.docx", content: await read("token.txt") },
      /would lose its secret/,
    );
    assert.deepEqual([...Deno.readDirSync(ws.root)].filter(({ name }) => name.startsWith("new.")), []);
  });

  await t.step("a batch does the same", async () => {
    const writes = ["b.docx", "b.pptx", "b.txt"].map((path) => ({ path, content: "# Hi" }));
    const result = await agent.ok("fs_write_batch", {
      writes: [...writes, { path: "b.ipynb", content: '{"cells": []}' }],
    });
    assert.match(result, /3\/4 files written[^]*FAILED.*b\.pptx/);
    assert.deepEqual([ws.read("b.docx").slice(0, 2), ws.read("b.txt"), ws.exists("b.pptx")], [
      "PK",
      "# Hi",
      false,
    ]);
  });
});
