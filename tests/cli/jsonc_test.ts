import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Jsonc } from "../../src/config/jsonc.ts";

const json = (text) => new Jsonc(text, "f.json");

Deno.test("an added entry follows the file's layout and leaves comments with their entries", () => {
  assert.equal(
    json('{\r\n\t"a": [\r\n\t\t"x" // why\r\n\t]\r\n}').set(["a", 1], "y").text,
    '{\r\n\t"a": [\r\n\t\t"x", // why\r\n\t\t"y"\r\n\t]\r\n}',
  );
  assert.equal(json('{"a": ["x"]}').set(["a", 1], "y").text, '{"a": ["x", "y"]}');
  assert.equal(json("").set(["a", "b"], 1).text, '{\n  "a": {\n    "b": 1\n  }\n}\n');
  assert.equal(json('{\n  "a": 1,\n}').set(["b"], 2).text, '{\n  "a": 1,\n  "b": 2,\n}');
});

Deno.test("a removed entry takes only its comma and its line along", () => {
  const text = '{\n  "a": 1, // one\n  "b": 2\n  // end\n}';
  assert.equal(json(text).remove(["b"]).text, '{\n  "a": 1 // one\n  // end\n}');
  assert.equal(json(text).remove(["a"]).text, '{\n  // one\n  "b": 2\n  // end\n}');
  assert.equal(json('{"a":["x","y"]}').remove(["a", 1]).text, '{"a":["x"]}');
  assert.equal(json('{"a": ["x", "y"]}').remove(["a", 0]).text, '{"a": ["y"]}');
});

Deno.test("what cannot be edited safely is refused", () => {
  assert.throws(() => json('{\n"a": 1\n"b": 2}'), /f\.json is not valid JSON \(CommaExpected on line 3\)/);
  assert.throws(() => json("[]"), /does not hold a JSON object/);
  assert.throws(() => json('{"a": []}').set(["a", "b"], 1), /"a" that is not an object/);
  assert.throws(() => json('{"a": {}, "a": {}}').set(["a", "b"], 1), /has "a" twice/);
});

Deno.test("under any layout, edits change the value as asked and keep every comment", async () => {
  const gap = fc.constantFrom("", " ", "\n", "\r\n  ", " /* C, */ ", " // C,\n");
  const layout = fc.array(gap, { minLength: 40, maxLength: 40 });
  const comments = (text) => text.split("C,").length;
  const check = (gaps, size, trailing, index) => {
    const items = Array.from({ length: size }, (_, i) => i);
    const list = items.flatMap((item) => [item, ","]).slice(0, trailing ? undefined : -1);
    const tokens = ["{", '"l"', ":", "[", ...list, "]", ",", '"o"', ":", "{", "}", "}"];
    const start = json(tokens.map((token, i) => token + gaps[i]).join(""));
    for (
      const [result, expected] of [
        [start.remove(["l", index]), { l: items.filter((item) => item !== index), o: {} }],
        [start.set(["l", size], "n"), { l: [...items, "n"], o: {} }],
        [start.set(["o", "k"], [1]).set(["p"], 2), { l: items, o: { k: [1] }, p: 2 }],
        [start.set(["o", "k"], 1).remove(["o", "k"]), { l: items, o: {} }],
      ]
    ) {
      assert.deepEqual(result.get([]), expected);
      assert.equal(comments(result.text), comments(start.text));
    }
  };
  await fc.assert(fc.property(layout, fc.nat(4), fc.boolean(), fc.nat(4), check), { seed: 7, numRuns: 1000 });
});
