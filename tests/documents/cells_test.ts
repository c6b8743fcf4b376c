import assert from "node:assert/strict";
import { KEY_LINES, PRIVATE_KEY, TOKEN } from "../support/secrets.ts";
import { Workspace } from "../support/workspace.ts";
import { fixture, includes, inlineCell, relationships, xlsx, zip } from "./builders.ts";
import { changedBy, membersOf } from "./members.ts";

const number = (r, value) => `<c r="${r}"><v>${value}</v></c>`;
const words = (r, text) => inlineCell(text).replace("<c", `<c r="${r}"`);
const formula = (r, text, attributes = "") => `<c r="${r}"><f ${attributes}>${text}</f><v>999</v></c>`;
const row = (r, ...cells) => `<row r="${r}">${cells.join("")}</row>`;

/** Sheets named A, B and so on, given as their rows. */
function workbook(sheets: string[], { names = "", after = "", table = "" } = {}) {
  const name = (i) => String.fromCharCode(65 + i);
  const links = sheets.map((_, i) => `<Relationship Id="s${i}" Type="x/worksheet" Target="${name(i)}.xml"/>`);
  return zip({
    "[Content_Types].xml": '<Types><Override PartName="/xl/chain.xml"/></Types>',
    "_rels/.rels": relationships({ officeDocument: "xl/workbook.xml" }),
    "xl/_rels/workbook.xml.rels": relationships({ calcChain: "chain.xml" }).replace(
      "</",
      `${links.join("")}</`,
    ),
    "xl/workbook.xml": `<workbook><sheets>${
      sheets.map((_, i) => `<sheet name="${name(i)}" sheetId="${i + 1}" r:id="s${i}"/>`).join("")
    }</sheets><definedNames>${names}</definedNames></workbook>`,
    "xl/chain.xml": "<calcChain/>",
    "xl/vbaProject.bin": "macros",
    ...table && { "xl/_rels/A.xml.rels": relationships({ table: "table.xml" }), "xl/table.xml": table },
    ...Object.fromEntries(
      sheets.map((
        rows,
        i,
      ) => [`xl/${name(i)}.xml`, `<worksheet><sheetData>${rows}</sheetData>${i ? "" : after}</worksheet>`]),
    ),
  });
}

Deno.test("fs_edit_cells", async (t) => {
  await using ws = new Workspace();
  const agent = await ws.connect({ approve: "once" });
  const path = ws.path("a.xlsm");
  const place = async (bytes) => ws.write("a.xlsm", await bytes);
  const args = (values, sheet) => ({
    path,
    sheet,
    cells: Object.entries(values).map(([cell, value]) => ({ cell, value })),
  });
  const set = (values, sheet) => agent.ok("fs_edit_cells", args(values, sheet));
  const refused = (values, why, sheet) => agent.fails("fs_edit_cells", args(values, sheet), why);
  const read = (sheet) => agent.ok("fs_read", { path, sheet });
  const member = async (name) => (await membersOf(path))[`xl/${name}.xml`];

  await t.step("values are taken as typed, after a diff of the cells", async () => {
    await place(workbook([row(2, number("B2", 1)), ""]));
    assert.deepEqual(
      await changedBy(path, () => set({ b2: 2.5, A2: "x < y", C2: true, A1: "007", A3: "'=1" })),
      ["xl/A.xml"],
    );
    includes(agent.prompts.at(-1).message, '+A1: "007"', "-B2: 1\n+B2: 2.5");
    await set({ A4: "12.5%", B4: "2026-03-04", C4: "$1,200.50", A1: "" });
    includes(
      await read(),
      "| 2 | x < y | 2.5 | TRUE |\n| 3 | =1 |  |  |\n| 4 | 12.5% | 2026-03-04 | $1200.5 |",
    );
    await refused({ B4: "03/04/2026" }, /could be read in several ways/);
    await refused({ B2: "1,5" }, /could be read in several ways/);
    await refused({ "B2:B3": "1" }, /is not one cell/);
    await refused({ B2: "2.5" }, /as it is/);
  });

  await t.step("exactly the results that depend on the edit are dropped, on any sheet", async () => {
    const sheets = [
      row(
        1,
        number("A1", 1),
        number("B1", 2),
        formula("C1", "A1*2"),
        formula("D1", "B1*2"),
        formula("E1", "SUM(C:C)"),
      ),
      row(
        1,
        formula("A1", "A!E1"),
        formula("B1", "Rate"),
        formula("C1", 'INDIRECT("A!A1")'),
        formula("D1", "SUM(A:C!B9)"),
      ),
      row(1, formula("A1", 'A!D1&amp;"A!A1"')),
    ];
    await place(workbook(sheets, { names: '<definedName name="Rate">A!$A$1</definedName>' }));
    assert.deepEqual(await changedBy(path, () => set({ A1: 5 })), [
      "xl/A.xml",
      "xl/B.xml",
      "xl/workbook.xml",
    ]);
    includes(await read(), "| 5 | 2 | =A1*2 | 999 | =SUM(C:C) |");
    includes(await read("B"), '| =A!E1 | =Rate | =INDIRECT("A!A1") | 999 |');
    includes(await member("workbook"), '</definedNames><calcPr fullCalcOnLoad="1"/>');
  });

  await t.step("a shared formula survives the loss of its first cell", async () => {
    const shared = (r, text) =>
      row(r, number(`A${r}`, r), formula(`B${r}`, text, `t="shared" si="0"${text && ' ref="B1:B3"'}`));
    await place(workbook([shared(1, "A1*$A$1") + shared(2, "") + shared(3, "")]));
    const changed = await changedBy(path, () => set({ B1: 0, A3: 7 }));
    includes(await member("A"), "<f>A2*$A$1</f><v>999</v>", '<c r="B3"><f>A3*$A$1</f></c>');
    assert.ok(changed.includes("xl/chain.xml") && !/chain/.test(JSON.stringify(await membersOf(path))));
  });

  await t.step("a formula is stored as Excel stores it, or refused", async () => {
    await set({ C1: "=xlookup(1,A:A,B:B)", C2: "=SUM(A1:A3*B1:B3)", C3: "=LET(n,2,n+1)" });
    includes(
      await member("A"),
      "<f>_xlfn.XLOOKUP(1,A:A,B:B)</f>",
      '<f t="array" ref="C2">',
      "_xlfn.LET(_xlpm.n,2,_xlpm.n+1)",
    );
    for (const bad of ["=SUM(1", "=SUM(1;2)", '="a', "=cmd|'/c x'!A1"]) {
      await refused({ D1: bad }, /is not valid/);
    }
    await refused({ D1: "=Z!A1" }, /"Z", which does not exist/);
  });

  await t.step("a table grows by the row below it, and follows its headings", async () => {
    const table =
      '<table displayName="T" ref="A1:B2"><autoFilter ref="A1:B2"/><tableColumns><tableColumn name="n"/>' +
      '<tableColumn name="twice"><calculatedColumnFormula>T[[#This Row],[n]]*2</calculatedColumnFormula></tableColumn></tableColumns></table>';
    await place(
      workbook([
        row(1, inlineCell("n"), inlineCell("twice"), formula("D1", "SUM(T[n])")) + row(2, number("A2", 1)),
      ], { table }),
    );
    await set({ A3: 2, B1: "double" });
    includes(
      await member("table"),
      '<table displayName="T" ref="A1:B3"><autoFilter ref="A1:B3"/>',
      'name="double"',
    );
    includes(await read(), "=SUM(T[n])", "| 3 | 2 | =T[[#This Row],[n]]*2 |");
    await refused({ A1: "m" }, /must be renamed in Excel/);
  });

  await t.step("what Excel would not let one type is refused", async () => {
    const array = row(1, formula("A1", "B5:B6", 't="array" ref="A1:A2"'));
    await place(workbook([array], { after: '<mergeCells><mergeCell ref="C1:D1"/></mergeCells>' }));
    await refused({ A2: 1 }, /array formula in A1:A2/);
    await refused({ D1: 1 }, /C1:D1 is merged/);
    await refused({ A1: 1 }, /cannot be named/, "a/b");
    await place(workbook([""], { after: '<sheetProtection sheet="1"/>' }));
    await refused({ A1: 1 }, /is protected/);
  });

  await t.step("a real workbook gets a sheet, and keeps the others", async () => {
    await place(fixture("budget.xlsx"));
    const changed = await changedBy(path, () => set({ A1: "Hello" }, "R&D"));
    assert.deepEqual(changed, [
      "[Content_Types].xml",
      "xl/_rels/workbook.xml.rels",
      "xl/workbook.xml",
      "xl/worksheets/sheet4.xml",
    ]);
    includes(await read("R&D"), "| 1 | Hello |");
  });

  await t.step("a secret is neither shown nor replaced by its placeholder", async () => {
    const lines = [`old ${TOKEN}`, ...PRIVATE_KEY.split("\n")];
    await place(xlsx(lines.map((line) => `<row>${inlineCell(line)}</row>`).join("")));
    const [placeholder] = /\[REDACTED.*?\]/.exec(await read());
    const shown = await set({ A1: `new ${placeholder}`, A5: "" }) + agent.prompts.at(-1).message;
    for (const secret of [TOKEN, ...KEY_LINES]) assert.ok(!shown.includes(secret));
    includes(await member("s"), `new ${TOKEN}`);
    await refused({ B1: placeholder }, /does not hold/);
    await refused({ A2: "", [`A${lines.length}`]: "" }, /would no longer be recognised/);
  });
});

Deno.test("fs_edit in a workbook", async (t) => {
  await using ws = new Workspace();
  const agent = await ws.connect({ approve: "once" });
  const path = ws.path("a.xlsx");
  const place = async (bytes) => ws.write("a.xlsx", await bytes);
  const edit = (old_str, new_str, replace_all = true) => ({ path, old_str, new_str, replace_all });
  const read = (sheet) => agent.ok("fs_read", { path, sheet });

  await t.step("text cells change on every sheet, and what is left is named", async () => {
    await place(workbook([
      row(1, words("A1", "Room 30, floor 30"), number("B1", 30), formula("C1", "LEN(A1)")),
      row(1, words("A1", "no match")),
      row(2, words("B2", "30"), '<c r="C2" t="str"><f>B2</f><v>30</v></c>'),
    ]));
    await agent.fails("fs_edit", edit("30", "31", false), /matches 2 cells .*: A!A1, C!B2\./);
    await agent.fails("fs_edit", edit("999", "1"), /not found[^]*It is in A!C1\. .*fs_edit_cells/);
    await agent.fails("fs_edit", edit("30 | 30", "1"), /within one cell/);
    let text;
    assert.deepEqual(
      await changedBy(path, async () => text = await agent.ok("fs_edit", edit("30", "=31"))),
      ["xl/A.xml", "xl/C.xml", "xl/workbook.xml"],
    );
    includes(
      text,
      "3 replacements",
      "outside text cells: A!B1, C!C2.",
      'outdates 2 formulas: "A"!C1, "C"!C2.',
    );
    includes(agent.prompts.at(-1).message, "outdates 2 formulas");
    includes(await read("A"), "| Room =31, floor =31 | 30 | =LEN(A1) |");
    assert.match((await membersOf(path))["xl/C.xml"], /"B2" t="inlineStr">.*>=31<.*<f>B2<\/f>/);
  });

  await t.step("edits see the earlier ones, and a batch mixes kinds of file under one undo", async () => {
    await place(fixture("budget.xlsx"));
    const edits = [{ old_str: "Zürich", new_str: "Bern" }, { old_str: "Bern", new_str: "Basel" }];
    await agent.ok("fs_edit_advanced", { path, edits });
    const paths = [path, ws.write("a.md", "Basel\n")];
    await agent.ok("fs_edit_batch", { edits: paths.map((path) => ({ ...edit("Basel", "Genf"), path })) });
    includes(await read(), "| Genf |");
    await agent.fails(
      "fs_replace",
      { path: ws.root, pattern: "Bern", replacement: "x" },
      /use fs_edit_batch/,
    );
    await agent.ok("history_undo", {});
    includes(await read() + ws.read("a.md"), "| Basel |", "Basel\n");
  });

  await t.step("a secret is never matched, shown or lost", async () => {
    await place(workbook([
      row(1, words("A1", `old key ${TOKEN}`)) +
      row(2, words("A2", "Password:"), words("B2", "old-Tr0ub4dor&amp;3")) +
      PRIVATE_KEY.split("\n").map((line, i) => row(i + 3, words(`D${i + 3}`, line))).join(""),
    ]));
    for (const guess of [TOKEN.slice(0, 12), "Tr0ub", KEY_LINES[3].slice(0, 9), "REDACTED"]) {
      await agent.fails("fs_edit", edit(guess, "x"), /not found[^]*within one cell/);
    }
    await agent.fails("fs_edit", edit("Password:", "Note"), /no longer be recognised/);
    const text = await agent.ok("fs_edit", edit("old", "new"));
    assert.doesNotMatch(text + agent.prompts.at(-1).message, new RegExp(`${TOKEN}|Tr0ub`));
    includes((await membersOf(path))["xl/A.xml"], `new key ${TOKEN}`, "old-Tr0ub4dor");
  });
});
