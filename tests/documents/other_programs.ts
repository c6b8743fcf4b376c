/** LibreOffice, pandoc, poppler and openpyxl open what we write. Slow, so run by `deno task test:office`. */
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { run, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { includes } from "./builders.ts";
import { changedBy, PNG, REPORT } from "./members.ts";

const BOOK = `
import openpyxl
from openpyxl.chart import BarChart, Reference
from openpyxl.worksheet.datavalidation import DataValidation
book = openpyxl.Workbook()
sheet = book.active
sheet.title = "Sales"
for row in [["Item", "Units", "Twice"], ["Tea", 1, "=B2*2"], ["Milk", 2, "=B3*2"]]: sheet.append(row)
chart = BarChart()
chart.add_data(Reference(sheet, 2, 1, 2, 3))
sheet.add_chart(chart, "F2")
sheet.add_data_validation(DataValidation(type="whole", sqref="B2:B9"))
book.create_sheet("Sum")["A1"] = "=SUM(Sales!C:C)"
book.save("book.xlsx")
`;

testWith(["soffice", "pandoc", "pdftotext"], "other programs agree with what we wrote", async (t) => {
  await using ws = new Workspace({ files: { "pictures/a chart.png": PNG } });
  const agent = await ws.connect({ approve: "once" });
  const here = { cwd: ws.root };
  const profile = `-env:UserInstallation=${pathToFileURL(ws.path("profile"))}`;
  const convert = (kind, ...names) =>
    run("soffice", [profile, "--headless", "--convert-to", kind, "--outdir", "out", ...names], here);
  const pdfText = (name) => run("pdftotext", ["-layout", name, "-"], here).replace(/\s+/g, " ");
  // Debian's package installs openpyxl for this Python only.
  const python = (code) => run("/usr/bin/python3", ["-c", code], here);
  const values = (name, options = "") =>
    JSON.parse(
      python(
        `import openpyxl, json; print(json.dumps({s.title: list(s.values) for s in openpyxl.load_workbook("${name}"${options})}, default=str))`,
      ),
    );

  await t.step("a report, as PDF and as an edited Word file, and an edited deck", async () => {
    await agent.ok("fs_write_batch", {
      writes: ["report.docx", "report.pdf"].map((path) => ({ path, content: REPORT })),
    });
    const asPandocReads = (name, from) =>
      run("pandoc", ["-f", from, "-t", "plain", "--wrap=none", name], here).split("\n").slice(0, 3);
    assert.deepEqual(
      asPandocReads("report.docx", "docx"),
      asPandocReads(ws.write("report.md", REPORT), "markdown-raw_html"),
    );
    await agent.ok("fs_edit", { path: "report.docx", old_str: "rose by 12% in", new_str: "fell by 3% in" });
    includes(
      run("pandoc", ["-t", "gfm", "--wrap=none", "report.docx"], here),
      "# Report",
      "fell by **3%** in *Zürich*",
      "3.  Three",
    );

    run("pandoc", [ws.write("deck.md", "# Goals\n- Grow **by 10%** now\n- Hire"), "-o", "deck.pptx"], here);
    const edit = () =>
      agent.ok("fs_edit", {
        path: "deck.pptx",
        old_str: "Grow by 10% now",
        new_str: "Grow by 25% soon\nSave",
      });
    assert.deepEqual(await changedBy(ws.path("deck.pptx"), edit), ["ppt/slides/slide1.xml"]);

    convert("pdf", "report.docx", "deck.pptx");
    for (const name of ["report.pdf", "out/report.pdf"]) {
      includes(
        pdfText(name),
        "in Zürich & Wien. Ελλάδα, Россия → <done>.",
        "North 12 South 7",
        "3. Three",
        "4. Four",
      );
      assert.match(run("pdfimages", ["-list", name], here), /image +2 +1 /);
    }
    assert.match(pdfText("out/deck.pdf"), /Grow by 25% soon \S Save \S Hire/);
  });

  await t.step("a new workbook, and one whose edit outdates saved results", async () => {
    await agent.ok("fs_write", { path: "new.xlsx", content: "a,b,c\n=1+1,2.5,2026-03-04\n" });
    python(BOOK);
    convert("xlsx", "book.xlsx", "new.xlsx");
    for (const name of ["new.xlsx", "out/new.xlsx"]) {
      assert.deepEqual(values(name, ", data_only=True").Sheet1[1], ["=1+1", 2.5, "2026-03-04 00:00:00"]);
    }

    Deno.renameSync(ws.path("out/book.xlsx"), ws.path("book.xlsx"));
    assert.deepEqual(values("book.xlsx", ", data_only=True").Sum, [[6]]);
    const cells = Object.entries({ B2: 10, A4: "Jam", B4: 3, C4: "=MAXIFS(B2:B4,A2:A4,A4)*2" }).map((
      [cell, value],
    ) => ({ cell, value }));
    const changed = await changedBy(
      ws.path("book.xlsx"),
      () => agent.ok("fs_edit_cells", { path: "book.xlsx", cells }),
    );
    assert.deepEqual(changed, ["xl/workbook.xml", "xl/worksheets/sheet1.xml", "xl/worksheets/sheet2.xml"]);
    await agent.ok("fs_edit_cells", {
      path: "book.xlsx",
      sheet: "More",
      cells: [{ cell: "A1", value: "=Sum!A1+1" }],
    });
    const saved = values("book.xlsx", ", data_only=True");
    assert.deepEqual([saved.Sales.map((row) => row[2]), saved.Sum], [["Twice", null, 4, null], [[null]]]);
    convert("xlsx", "book.xlsx");
    const calculated = values("out/book.xlsx", ", data_only=True");
    assert.deepEqual([calculated.Sales[3], calculated.Sum, calculated.More], [["Jam", 3, 6], [[30]], [[31]]]);
  });
});
