import assert from "node:assert/strict";
import * as fc from "fast-check";
import { cellRange, columnLetters, columnNumber, selectPages } from "../../src/documents/selections.ts";

const SEEDED = { seed: 8 };
const upTo = (max: number) => fc.integer({ min: 1, max });

Deno.test("column letters and numbers are each other's inverse", async () => {
  assert.deepEqual([1, 26, 27, 702, 16_384].map(columnLetters), ["A", "Z", "AA", "ZZ", "XFD"]);
  await fc.assert(
    fc.property(upTo(16_384), (column) => columnNumber(columnLetters(column)) === column),
    SEEDED,
  );
});

Deno.test("a cell range is the rectangle between its corners, in either order", async () => {
  const cell = fc.record({ column: upTo(40), row: upTo(40) });
  const name = ({ column, row }) => columnLetters(column) + row;
  const within = (a, b, value) => (value - a) * (value - b) <= 0;
  await fc.assert(
    fc.property(cell, cell, cell, (a, b, probe) => {
      const range = cellRange(`${name(a)}:${name(b)}`);
      assert.equal(range.hasRow(probe.row), within(a.row, b.row, probe.row));
      assert.equal(range.hasColumn(probe.column), within(a.column, b.column, probe.column));
    }),
    SEEDED,
  );
  for (const bad of ["", ":", "A0", "A1:", "1A", "Sales!A1"]) {
    assert.throws(() => cellRange(bad), /is not like/);
  }
});

Deno.test("pages come once each and in order", () => {
  assert.deepEqual(selectPages(" 9-, 2 - 4,3,1", 10), [1, 2, 3, 4, 9, 10]);
  assert.deepEqual(selectPages("2-999999999999", 3), [2, 3]);
  for (const bad of ["", "0", "-2", "1,,2", "one", "1.5"]) {
    assert.throws(() => selectPages(bad, 9), /is not like/);
  }
});
