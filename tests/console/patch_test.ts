import assert from "node:assert/strict";
import { createPatch } from "diff";
import * as fc from "fast-check";
import { rowsOf } from "../../src/console/page/patch.ts";

Deno.test("every row of a diff has the number and text of its line", async () => {
  const line = fc.constantFrom(
    "a",
    "b c",
    "b d",
    "",
    "+x",
    "-- y",
    "@@ -1 +1 @@",
    "\\ z",
    "😀 e\r",
    "😁 e\r",
  );
  const lines = fc.array(line, { minLength: 1, maxLength: 40, size: "max" });
  await fc.assert(
    fc.property(lines, lines, (old, fresh) => {
      const patch = createPatch("f", `${old.join("\n")}\n`, `${fresh.join("\n")}\n`);
      const rows = rowsOf(patch.split("\n").slice(4).join("\n"));
      for (const { text, before, after, changed = [0, 0] } of rows) {
        if (before) assert.equal(text, old[before - 1]);
        if (after) assert.equal(text, fresh[after - 1]);
        assert.ok(changed[0] <= changed[1] && text.slice(...changed).isWellFormed());
      }
      const count = (kind) => rows.filter((row) => row.kind === kind).length;
      assert.equal(count("added") - count("removed"), fresh.length - old.length);
    }),
    { seed: 8 },
  );
});

Deno.test("the words that differ are marked", () => {
  const rows = rowsOf("@@ -1 +1 @@\n-let total = 10;\n+let total = 100 + tax;\n");
  assert.deepEqual(rows.slice(1).map(({ text, changed }) => text.slice(...changed)), ["10", "100 + tax"]);
});
