import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { applyPatch } from "diff";
import * as fc from "fast-check";
import { unedited, withSplices } from "../../src/files/edit/edited_text.ts";
import { splice } from "../../src/files/edit/splice.ts";
import { unifiedDiff } from "../../src/files/edit/unified_diff.ts";
import { LineFinder } from "../../src/files/read/line_window.ts";
import { fittingStart } from "../../src/gate/overflow.ts";

const RUNS = { seed: 7, numRuns: 1000 };
const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 60, size: "max" });

Deno.test("a diff, applied, gives the new text", async () => {
  const text = textOf("a\n", "b\n", "\n", "c");
  await fc.assert(
    fc.property(text, text, text, text, (start, old, fresh, end) => {
      const [before, after] = [start + old + end, start + fresh + end];
      const patch = unifiedDiff(before, after);
      assert.equal(patch === "" ? before : applyPatch(before, `--- a\n+++ b\n${patch}`), after);
    }),
    RUNS,
  );
});

const applied = (before, patch) => patch === "" ? before : applyPatch(before, `--- a\n+++ b\n${patch}`);

Deno.test("a diff that is told what several rounds of edits kept gives the new text", async () => {
  const text = textOf("a\n", "b\n", "\n", "c");
  const round = fc.array(fc.tuple(fc.nat(30), fc.nat(4), fc.constantFrom("", "x", "\n", "a\nb")), {
    maxLength: 4,
  });
  await fc.assert(
    fc.property(text, fc.array(round, { maxLength: 4 }), (before, rounds) => {
      const { text, kept } = rounds.reduce((edited, steps) => {
        let at = 0;
        const on = (step) => at = Math.min(edited.text.length, at + step);
        return withSplices(edited, steps.map(([gap, length, added]) => [on(gap), on(length), added]));
      }, unedited(before));
      assert.equal(applied(before, unifiedDiff(before, text, kept)), text);
    }),
    RUNS,
  );
});

Deno.test("a long diff of unlike texts gives the new text", async () => {
  const text = fc.constantFrom(3, 40, 900).chain((kinds) =>
    fc.array(fc.nat(kinds), { maxLength: 500, size: "max" }).map((lines) => lines.join("\n"))
  );
  await fc.assert(
    fc.property(text, text, (before, after) => applied(before, unifiedDiff(before, after)) === after),
    { seed: 7, numRuns: 60 },
  );
});

Deno.test("thousands of changes show as just those lines, with new text from the start", () => {
  for (const kinds of [Infinity, 7]) {
    const lines = Array.from({ length: 30_000 }, (_, i) => `line ${i % kinds}\n`);
    const before = lines.join("");
    for (
      const [every, change, removed, added] of [[10, "new\n", 3000, 3000], [1, "new\n", 30_000, 30_000], [
        10,
        "",
        3000,
        0,
      ]]
    ) {
      const after = lines.map((line, i) => i % every === 0 ? change : line).join("");
      const patch = unifiedDiff(before, after);
      assert.deepEqual([/^-/gm, /^\+/gm].map((mark) => patch.match(mark)?.length ?? 0), [removed, added]);
      assert.ok(applied(before, patch) === after);
      assert.ok(added === 0 || patch.split("\n", 30).includes("+new"));
    }
  }
  const long = "x".repeat(3e6);
  assert.match(unifiedDiff(`${long}old${long}`, `${long}new${long}`), /^@@.*\n-…x+oldx+…\n\+…x+newx+…\n$/);
  assert.match(unifiedDiff(`${long}a\n\nold\n`, `${long}b\n\nnew\n`), /^\+new$/m);
  assert.equal(unifiedDiff("a\rb\r", "a\rc\r"), "@@ -1,2 +1,2 @@\n a\n-b\n+c\n");
});

Deno.test("an edit of a CRLF file is the edit of its LF twin", async () => {
  const [text, short] = [
    textOf("a", "b", "\n"),
    fc.string({ unit: fc.constantFrom("a", "b", "\n"), minLength: 1, maxLength: 3 }),
  ];
  const crlf = (lf) => lf.replaceAll("\n", "\r\n");
  await fc.assert(
    fc.property(text, short, text, (body, old_str, new_str) => {
      const before = `${body}\n${old_str}`;
      const edit = { old_str, new_str, replace_all: true };
      const expected = before.split(old_str).join(new_str);
      assert.equal(splice(unedited(before), edit, "file").text, expected);
      assert.equal(splice(unedited(crlf(before)), edit, "file").text, crlf(expected));
      const cr = (lf) => lf.replaceAll("\n", "\r");
      assert.equal(splice(unedited(cr(before)), edit, "file").text, cr(expected));
    }),
    RUNS,
  );
});

Deno.test("a window of lines is what splitting the text gives", async () => {
  const count = fc.nat(8);
  await fc.assert(
    fc.property(
      textOf("a", "Ċ", "ਊ", "\n"),
      count,
      count,
      fc.constantFrom("utf-8", "utf-16le"),
      (text, skip, limit, encoding) => {
        const bytes = Buffer.from(text, encoding);
        const finder = new LineFinder(
          { size: bytes.length, slice: (a, b) => bytes.subarray(a, b) },
          encoding,
          { checkpoint() {} },
        );
        const shown = (range) => {
          const { start, end } = finder.window({ ...range, budget: 1000 });
          return bytes.toString(encoding, start, end);
        };
        const lines = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
        assert.equal(shown({ offset: skip + 1, limit }), lines.slice(skip, skip + limit).join(""));
        assert.equal(shown({ tail: limit }), lines.slice(Math.max(0, lines.length - limit)).join(""));
      },
    ),
    RUNS,
  );
});

Deno.test("a cut fits its room and splits no character", async () => {
  await fc.assert(
    fc.property(textOf("a", "é", "😀", "\n"), fc.integer({ min: 4, max: 80 }), (text, room) => {
      const start = fittingStart(text, room);
      assert.ok(text.startsWith(start) && start.isWellFormed() && Buffer.byteLength(start) <= room);
      assert.equal(start === text, Buffer.byteLength(text) <= room);
    }),
    RUNS,
  );
});
