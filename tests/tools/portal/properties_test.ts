import assert from "node:assert/strict";
import * as fc from "fast-check";
import { isJsonObject, parseExactly } from "../../../src/base/json.ts";
import { JsonSecrets } from "../../../src/policy/json_secrets.ts";
import { Redactor } from "../../../src/policy/redactor.ts";
import { arranged, clippingWarnings } from "../../../src/tools/portal/blocks/placement.ts";
import { merged } from "../../../src/tools/portal/records/fields.ts";
import { page } from "./support/test_portal.ts";

const SEEDED = { seed: 4, numRuns: 300 };
const plain = (value) => JSON.parse(JSON.stringify(value));
const objects = (keys, leaf) =>
  fc.letrec((tie) => ({
    object: fc.dictionary(
      fc.constantFrom(...keys),
      fc.oneof({ maxDepth: 3 }, leaf, fc.array(leaf), tie("object")),
    ),
  })).object.map(plain);

Deno.test("a merge keeps whatever the patch does not name, and a record merged into itself is itself", async () => {
  const object = objects(["a", "b", "__proto__"], fc.constantFrom(1, "x", null));
  const check = (base, patch, result) => {
    for (const [key, value] of Object.entries(base)) {
      if (!Object.hasOwn(patch, key)) assert.deepEqual(result[key], value);
      else if (isJsonObject(value) && isJsonObject(patch[key])) check(value, patch[key], result[key]);
    }
  };
  await fc.assert(
    fc.property(object, object, (base, patch) => {
      check(base, patch, merged(base, patch));
      assert.deepEqual(merged(base, base), base);
    }),
    SEEDED,
  );
});

Deno.test("hidden secrets do not show, and all come back", async () => {
  const secrets = new JsonSecrets(new Redactor("key"), "our-own-key");
  const text = fc.array(
    fc.constantFrom(`ghp_${"a1B2".repeat(9)}`, "db://u:pa$&ss@host", "our-own-key", "plain", "\n"),
  ).map((parts) => parts.join(" "));
  await fc.assert(
    fc.property(objects(["password", "name", "value", "note"], text), (record) => {
      const hidden = secrets.hide(record);
      assert.doesNotMatch(JSON.stringify(hidden), /ghp_|pa\$|our-own|"password":"[^["]/);
      assert.deepEqual(secrets.hide(hidden), hidden);
      assert.deepEqual(secrets.restore(hidden, record), record);
    }),
    SEEDED,
  );
});

Deno.test("secrets are known by the names that people give them, and ordinary fields are left alone", () => {
  const secrets = new JsonSecrets(new Redactor("key"), "our-own-key");
  const record = {
    aws_secret_access_key: "s3",
    password_hash: "s3",
    password: 1234,
    Authorization: "s3",
    apiKeys: ["s3"],
    token: { value: "s3" },
  };
  assert.doesNotMatch(JSON.stringify(secrets.hide(record)), /"s3"|:1234/);
  assert.deepEqual(secrets.restore({ password: 5678 }, record), { password: 5678 });
  assert.deepEqual(secrets.restore(secrets.hide(record), record), record);
  const ordinary = { max_tokens: "9", sort_key: "a", api_key_id: "7", token: { label: "Token" } };
  assert.deepEqual(secrets.hide(ordinary), ordinary);
});

Deno.test("numbers keep every digit", () => {
  const text = '{"id":9007199254740993,"price":0.1234567890123456789,"small":1.5,"text":"12345678901234567"}';
  assert.equal(JSON.stringify(parseExactly(text)), text);
  assert.deepEqual(parseExactly("[1.4210854715202004e-05, 1.0]"), [1.4210854715202004e-5, 1]);
});

Deno.test("placing blocks moves no other block, and puts new ones where nothing is", async () => {
  const ids = ["a", "b", "c", "d", "e"];
  await fc.assert(
    fc.property(fc.subarray(ids), fc.shuffledSubarray(ids), fc.boolean(), (present, named, replace) => {
      const { grid } = page(present);
      grid.block_hidden = present.slice(0, 1);
      const after = arranged(grid, { blocks: named.map((block_id) => ({ block_id })), remove: [], replace });
      assert.deepEqual(new Set(after.blocks), new Set(replace ? named : [...present, ...named]));
      assert.deepEqual([after.layouts, after.block_hidden], [
        grid.layouts,
        grid.block_hidden.filter((id) => after.blocks.includes(id)),
      ]);
      for (const boxes of Object.values(after.block_layouts)) {
        assert.deepEqual(Object.keys(boxes).sort(), after.blocks.toSorted());
        for (const [id, box] of Object.entries(boxes)) {
          const apart = (other) =>
            other === box || other.top >= box.top + box.height || box.top >= other.top + other.height;
          if (present.includes(id)) assert.deepEqual(box, grid.block_layouts.lg[id]);
          else assert.ok(Object.values(boxes).every(apart));
        }
      }
    }),
    SEEDED,
  );
});

Deno.test("a breakpoint's position wins over the general one, and what is cut off is named", () => {
  const blocks = [{ block_id: "a", position: { left: 5, top: 10, sm: { top: 90 } } }];
  const after = arranged(page(["a"]).grid, { blocks, remove: [], replace: false });
  assert.deepEqual(Object.values(after.block_layouts).map(({ a }) => [a.left, a.top, a.height]), [
    [5, 10, 20],
    [5, 10, 20],
    [5, 90, 20],
  ]);
  assert.match(clippingWarnings(after).join(), /^Block a .*\(sm\)/);
});
