import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import * as fc from "fast-check";
import * as z from "zod";
import { parseRecords } from "../../../src/store/python/records.ts";
import { Store } from "../../../src/store/store.ts";
import { Journal } from "../../../src/tools/journal/journal.ts";
import { fold } from "../../../src/base/fold.ts";
import { filterOf } from "../../../src/tools/journal/filter.ts";
import { Query } from "../../../src/tools/journal/query.ts";
import { Workspace } from "../../support/workspace.ts";

const awkward = fc.string({
  unit: fc.constantFrom(..."ab\"'*-:(){}[]^\\ éÉß会😀\0\n\ufffe", "\ud800"),
  maxLength: 12,
});
const text = fc.oneof(awkward, fc.string({ unit: "binary", maxLength: 12 }));

Deno.test("for any text as a query, the index finds what reading every entry finds", async () => {
  await using ws = new Workspace();
  const store = new Store({ history: join(ws.state, "history"), database: join(ws.state, "store.db") });
  const journal = new Journal(store);
  const saved = [];
  await fc.assert(
    fc.property(text, text, (content, other) => {
      saved.push({ id: journal.add({ content, tags: [], category: "general" }).id, folded: fold(content) });
      if (other.length % 4 === 0) {
        const [gone] = saved.splice(other.length % saved.length, 1);
        journal.replace(journal.withId(gone.id)[0], undefined);
      }
      for (
        const query of [new Query(content), new Query(other)].filter(({ fragments }) => fragments.length > 0)
      ) {
        const expected = saved.filter(({ folded }) => query.score(folded) > 0);
        const found = journal.search(query, filterOf({}), Infinity).best;
        assert.deepEqual(found.map(({ id }) => id).sort(), expected.map(({ id }) => id));
      }
    }),
    { seed: 4, numRuns: 400 },
  );
  store.close();
});

const record = z.object({ text: z.string() });
const parse = (content) => parseRecords(Buffer.from(content), record);

Deno.test("records are read whole after an array, however it was left", async () => {
  const records = fc.array(text.map((text) => ({ text })), { maxLength: 4 });
  await fc.assert(
    fc.property(
      fc.record({
        array: records,
        lines: records,
        indent: fc.constantFrom(0, 2),
        close: fc.constantFrom("]\n", "]", "\n"),
        newline: fc.constantFrom("\n", "\r\n", "\r"),
        bom: fc.constantFrom("", "\ufeff"),
      }),
      ({ array, lines, indent, close, newline, bom }) => {
        const file = JSON.stringify(array, null, indent).slice(0, -1) + close +
          lines.map((line) => `${JSON.stringify(line)}\n\n`).join("");
        assert.deepEqual(parse(bom + file.replaceAll("\n", newline)), {
          records: [...array, ...lines],
          unreadable: [],
        });
      },
    ),
    { seed: 4 },
  );
});

Deno.test("a torn, undecodable or foreign line costs only itself", () => {
  const file = Buffer.from(
    '{"text":"a"}\n{"text":"to\n{"text":"caf\xe9"}\n{"other":1}\n{"text":"b"}',
    "latin1",
  );
  assert.deepEqual(parse(file), { records: [{ text: "a" }, { text: "b" }], unreadable: [2, 3, 4] });
  assert.deepEqual(parse('[\n {"text":"a"},\n {"text":"to\n{"text":"b"}\n'), {
    records: [{ text: "a" }, { text: "b" }],
    unreadable: [3],
  });
});

Deno.test("a whole record is kept when it shares a line with another, whole or torn", () => {
  assert.deepEqual(parse('{"text":"a"}{"text":"b"}\n{"text":"to{"text":"c"}\n\0\0{"text":"d"}\n'), {
    records: [{ text: "a" }, { text: "b" }, { text: "c" }, { text: "d" }],
    unreadable: [2, 3],
  });
});
