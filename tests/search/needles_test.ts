import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Needles } from "../../src/search/contents/needles.ts";

Deno.test("needles are found in bytes exactly where a case-blind search of the text finds them", async () => {
  const word = (minLength, maxLength) =>
    fc.string({ unit: fc.constantFrom(..."abKS"), minLength, maxLength });
  const outcomes = new Set();
  await fc.assert(
    fc.property(
      fc.array(word(4, 12), { minLength: 1, maxLength: 3 }),
      fc.tuple(word(0, 9), fc.nat(), fc.nat(2), word(0, 9)),
      fc.boolean(),
      (texts, [before, which, cut, after], exotic) => {
        const planted = texts[which % texts.length].toLowerCase();
        const content = before + planted.slice(0, planted.length - cut) + after;
        // What an earlier, longer file left in the buffer must not count.
        const view = new DataView(new TextEncoder().encode(`${content}${planted.slice(-cut)}`).buffer);
        const sought = texts.map((text) =>
          exotic ? text.replaceAll("K", "\u212a").replaceAll("S", "ſ") : text
        );
        const expected = new RegExp(sought.join("|"), "iu").test(content);
        outcomes.add(expected);
        assert.equal(Needles.of(sought).mayBeIn(view, content.length), expected);
      },
    ),
    { seed: 6, numRuns: 3000 },
  );
  assert.equal(outcomes.size, 2);
});
