import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { applyPatch } from "diff";
import * as fc from "fast-check";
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
      assert.equal(splice(before, edit, "file").text, expected);
      assert.equal(splice(crlf(before), edit, "file").text, crlf(expected));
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
