import assert from "node:assert/strict";
import { load } from "./load.ts";

Deno.test("50 clients at once read and write without an error", async () => {
  assert.equal((await load(50, (turn) => turn < 4)).length, 200);
});
