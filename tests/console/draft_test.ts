import assert from "node:assert/strict";
import * as fc from "fast-check";
import { changeOf, rebased } from "../../src/console/page/draft.ts";

Deno.test("a draft changes only what the person changed, whatever an editor did meanwhile", () => {
  const list = fc.shuffledSubarray([..."abcdef"]);
  fc.assert(
    fc.property(list, list, list, (base, typed, value) => {
      const setting = { key: "k", value };
      const draft = rebased({ base, text: `${typed.join(" \r\n")}\n\n` }, setting);
      const { add = [], remove = [] } = changeOf(setting, draft) ?? {};
      assert.deepEqual(add, typed.filter((entry) => !base.includes(entry) && !value.includes(entry)));
      assert.deepEqual(remove, value.filter((entry) => base.includes(entry) && !typed.includes(entry)));
    }),
    { seed: 1 },
  );
});
