import assert from "node:assert/strict";
import * as fc from "fast-check";
import { text as editJob } from "../../src/documents/edit/mod.ts";
import { paragraphPatches } from "../../src/documents/edit/paragraph_edit.ts";
import { paragraphsIn } from "../../src/documents/edit/paragraphs.ts";
import { changesBetween, shifted } from "../../src/documents/edit/word_changes.ts";
import { parseSource, patched } from "../../src/documents/edit/xml_source.ts";
import { Redactor } from "../../src/policy/redactor.ts";
import { KEY_LINES, PRIVATE_KEY, TOKEN } from "../support/secrets.ts";
import { Workspace } from "../support/workspace.ts";
import { docx, fixture, includes, paragraph, run, zip } from "./builders.ts";
import { changedBy, membersOf } from "./members.ts";

const bold = (text) => run(text, "<w:b/>");
const p = (...runs) => `<w:p>${runs.join("")}</w:p>`;

Deno.test("fs_edit changes the text of documents", async (t) => {
  await using ws = new Workspace({
    files: { "deck.pptx": fixture("deck.pptx"), "report.docx": fixture("report.docx") },
  });
  const agent = await ws.connect({ approve: "once" });
  const path = ws.path("a.docx");
  const edit = (old_str, new_str, more = {}) => agent.ok("fs_edit", { path, old_str, new_str, ...more });
  const refused = (old_str, new_str, why) => agent.fails("fs_edit", { path, old_str, new_str }, why);
  const place = async (...body) => ws.write("a.docx", await docx(body.join("")));
  const read = () => agent.ok("fs_read", { path });
  const xml = async () => (await membersOf(path))["word/document2.xml"];

  await t.step("across runs, with each word keeping its formatting, and back again", async () => {
    await place(p(run("😀 Pay wi"), run("thin "), bold("30 days"), run(" of delivery.")));
    const before = Deno.readFileSync(path);
    const changed = await changedBy(
      path,
      () => edit("within 30 days of delivery", "in 14 days of <receipt> & sign"),
    );
    assert.deepEqual(changed, ["word/document2.xml"]);
    assert.equal(await read(), "😀 Pay in **14 days** of <receipt> & sign.");
    includes(agent.prompts.at(-1).message, "-😀 Pay within 30 days of delivery.", "+😀 Pay in 14 days");
    await agent.ok("history_undo", {});
    assert.deepEqual(Deno.readFileSync(path), before);
  });

  await t.step("a part that the file holds twice is not edited", async () => {
    await place(paragraph("Due in May"));
    const members = await membersOf(path);
    ws.write("a.docx", await zip({ ...members, "word/Document2.xml": members["word/document2.xml"] }));
    await refused("May", "June", /two parts named word\/Document2.xml/);
  });

  await t.step("a document that is saved during the prompt is edited as it is then", async () => {
    await place(paragraph("Due in May"), paragraph("Draft"));
    const asked = agent.prompts.length;
    agent.approve = async () => {
      agent.approve = "once";
      await place(paragraph("Due in May"), paragraph("Final"));
      return "once";
    };
    await edit("May", "June");
    assert.equal(agent.prompts.length, asked + 2);
    assert.equal(await read(), "Due in June\n\nFinal");
  });

  await t.step("old_str may be copied from the Markdown that fs_read shows", async () => {
    const cell = (text) => `<w:tc>${paragraph(text)}</w:tc>`;
    await place(p(run("Due: "), bold("May")), `<w:tbl><w:tr>${cell("Tea")}${cell("5")}</w:tr></w:tbl>`);
    await edit("Due: **May**", "Due: **June**");
    await edit("| Tea | 5 |", "| Green tea | 6 |");
    includes(await read(), "Due: **June**", "| Green tea | 6 |");
    await refused("tea\n6", "tea 6", /would join paragraphs/);
    await refused("e", "x", /matches 5 times/);
    await refused("June", "a\0", /U\+0000/);
  });

  await t.step("paragraphs are added and removed, and a note's mark stays with its sentence", async () => {
    await place(
      p(run("One."), '<w:r><w:footnoteReference w:id="1"/></w:r>'),
      paragraph("Two.", "<w:jc/>"),
      paragraph("Three."),
    );
    await edit("One.\n\nTwo.\n\nThree.", "One.\n\nNew.\n\nThree.\n\nLast.");
    await edit("One.", "One.\nNext.");
    await edit("New.\n", "");
    assert.match(await read(), /^One\.\[\^\w+\]\n\nNext\.\n\nThree\.\n\nLast\.$/);
    assert.equal((await xml()).match(/<w:p>/g).length, 4);
  });

  await t.step("deleted text is not matched, and both copies of a text box change", async () => {
    const box = `<w:txbxContent>${paragraph("Draft")}</w:txbxContent>`;
    await place(p(
      "<w:del><w:r><w:delText>Draft</w:delText></w:r></w:del>",
      `<w:r><mc:AlternateContent><mc:Choice>${box}</mc:Choice><mc:Fallback>${box}</mc:Fallback></mc:AlternateContent></w:r>`,
    ));
    await edit("Draft", "Final");
    assert.deepEqual((await xml()).match(/Draft|Final/g), ["Draft", "Final", "Final"]);
  });

  await t.step("a secret that spans runs or paragraphs is neither shown, probed nor lost", async () => {
    await place(
      p(run(`Use ${TOKEN.slice(0, 9)}`), bold(TOKEN.slice(9)), run(" today")),
      ...PRIVATE_KEY.split("\n").map((line) => paragraph(line)),
    );
    const [placeholder] = /\[REDACTED.*?\]/.exec(await read());
    const shown = await edit(`Use ${placeholder} today`, `Take ${placeholder} tomorrow`) +
      agent.prompts.at(-1).message +
      await refused(TOKEN.slice(9, 20), "x", /not found/) + await refused(KEY_LINES[3], "x", /not found/);
    for (const secret of [TOKEN.slice(9), ...KEY_LINES]) assert.ok(!shown.includes(secret));
    includes(await xml(), `Take ${TOKEN.slice(0, 9)}`, bold(TOKEN.slice(9)), " tomorrow");
    await refused("Take ", "Take", /would no longer be recognised/);
  });

  await t.step("a deck and a real Word file change in one member", async () => {
    for (
      const [name, member] of [["deck.pptx", /^ppt\/slides\/slide\d\.xml$/], [
        "report.docx",
        /^word\/document\.xml$/,
      ]]
    ) {
      const path = ws.path(name);
      const [old_str] = /(?<=^(?:- |# )).{6,}/m.exec(await agent.ok("fs_read", { path }));
      const changed = await changedBy(
        path,
        () => agent.ok("fs_edit_batch", { edits: [{ path, old_str, new_str: "Ünïcode & more" }] }),
      );
      assert.match(changed.join(), member);
      includes(await agent.ok("fs_read", { path }), "Ünïcode & more");
    }
  });

  await t.step("a notebook's cell changes, and nothing else in its JSON", async () => {
    const notebook = (source, kernel = "python3") =>
      JSON.stringify(
        {
          cells: [{ cell_type: "code", source, outputs: [{ output_type: "stream", text: ["x = 1"] }] }],
          metadata: { kernel },
        },
        null,
        1,
      )
        .replace('"metadata"', '"size": 1.0, "metadata"').replaceAll("\n", "\r\n");
    const path = ws.write("a.ipynb", notebook(["x = 1\n", 'print("x")']));
    includes(
      await agent.ok("fs_edit", { path, old_str: 'x = 1\nprint("x")', new_str: 'x = 2\ny = 3\nprint("é")' }),
      "cell 1",
      "+y = 3",
    );
    await agent.ok("fs_edit", { path, old_str: '"python3"', new_str: '"julia"' });
    assert.equal(ws.read("a.ipynb"), notebook(["x = 2\n", "y = 3\n", 'print("é")'], "julia"));
    await agent.fails("fs_edit", { path, old_str: '"julia"', new_str: "julia" }, /would break the notebook/);
  });

  await t.step("other documents are refused", async () => {
    const refusedFile = (path, why) => agent.fails("fs_edit", { path, old_str: "a", new_str: "b" }, why);
    await refusedFile(ws.write("a.odt", fixture("notes.odt")), /cannot be edited/);
    await refusedFile(ws.write("b.docx", fixture("encrypted.docx")), /cannot edit .*encrypted/);
    await refusedFile(ws.write("c.docx", "a text"), /cannot edit .*damaged/);
  });
});

Deno.test("any replacement in any runs gives well-formed XML with the replaced text", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "b", " ", "<", "é", "."), minLength: 1, maxLength: 6 });
  const body = fc.array(fc.array(fc.tuple(text, fc.nat(3)), { minLength: 1, maxLength: 4 }), {
    minLength: 1,
    maxLength: 5,
  });
  const added = fc.array(text, { maxLength: 3 }).map((lines) => lines.join("\n"));
  const lines = (text) => text.split("\n").filter((line) => line.trim());
  for (const [dialect, x] of [["word", "w"], ["slides", "a"]]) {
    const runXml = ([text, kind]) => {
      const own = `<${x}:r><${x}:rPr b="${kind}"/><${x}:t>${text.replaceAll("<", "&lt;")}</${x}:t></${x}:r>`;
      if (kind === 3) return own + (x === "w" ? "<w:r><w:br/></w:r>" : "<a:br/>") + own;
      return kind === 2 && x === "w" ? `<w:hyperlink>${own}</w:hyperlink>` : own;
    };
    const property = fc.property(body, fc.nat(), fc.nat(), added, (body, from, length, fresh) => {
      const xml = `<body>${
        body.map((runs) => `<${x}:p><${x}:pPr/>${runs.map(runXml).join("")}</${x}:p>`).join("")
      }</body>`;
      const paragraphs = paragraphsIn(parseSource(xml), dialect);
      const before = paragraphs.map(({ text }) => text).join("\n");
      fc.pre(before !== "");
      const start = from % before.length, end = start + 1 + length % (before.length - start);
      const changes = changesBetween(before.slice(start, end), fresh).map((change) => shifted(change, start));
      const after = paragraphsIn(
        parseSource(patched(xml, paragraphPatches(paragraphs, changes, dialect))),
        dialect,
      );
      assert.deepEqual(
        lines(after.map(({ text }) => text).join("\n")),
        lines(before.slice(0, start) + fresh + before.slice(end)),
      );
    });
    fc.assert(property, { seed: 1, numRuns: Number(Deno.env.get("RUNS") ?? 500) });
  }
});

Deno.test("a document that is written in the middle of an edit is refused, even with the same bytes", async () => {
  const bytes = await docx(paragraph("Due in May"));
  await using ws = new Workspace({ files: { "a.docx": bytes } });
  const path = ws.path("a.docx");
  Deno.utimeSync(path, 1e9, 1e9);
  const context = { redactor: new Redactor("key"), checkpoint: () => ws.write("a.docx", bytes) };
  await assert.rejects(
    editJob({ path, edits: [{ old_str: "May", new_str: "June" }] }, context),
    /was saved while/,
  );
});
