import assert from "node:assert/strict";
import * as fc from "fast-check";
import { realPath } from "../../src/platform/real_path.ts";
import { posixTest } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";

posixTest("a .. in a dangling link's target applies after the links ahead of it", async () => {
  await using ws = new Workspace({ files: { "../outside/inner/a": "" } });
  Deno.symlinkSync("../outside/inner", ws.path("other"));
  Deno.symlinkSync("other/../new", ws.path("dangling"));
  assert.equal(realPath(ws.path("dangling", "more")), ws.path("../outside/new/more"));
});

posixTest("a link is followed after a .. has led out of missing folders", async () => {
  await using ws = new Workspace({ files: { "../outside/a": "" } });
  Deno.symlinkSync("../outside", ws.path("out"));
  Deno.symlinkSync("gone/out/./../../out/new", ws.path("dangling"));
  assert.equal(realPath(ws.path("dangling")), ws.path("../outside/new"));
});

posixTest("dangling links that multiply are refused", async () => {
  await using ws = new Workspace();
  for (let i = 0; i < 30; i++) Deno.symlinkSync(`l${i + 1}/../l${i + 1}`, ws.path(`l${i}`));
  assert.throws(() => realPath(ws.path("l0")), /loop/);
});

posixTest("a path resolves to where the kernel creates a file through it", async () => {
  const links = ["l0", "a/l1", "a/b/l2"];
  const name = fc.constantFrom("a", "b", "l1", "l2", "..", ".");
  const target = fc.tuple(fc.boolean(), fc.array(name, { minLength: 1, maxLength: 3 }));
  let compared = 0;
  const check = async (targets) => {
    await using ws = new Workspace();
    // Deep enough that no run of ".." leaves the scratch folder.
    const base = ws.path(..."d".repeat(24));
    Deno.mkdirSync(`${base}/a/b`, { recursive: true });
    targets.forEach(([absolute, names], i) => {
      const path = [...absolute ? [base] : [], ...names, ...i === 0 ? ["new"] : []].join("/");
      Deno.symlinkSync(path, `${base}/${links[i]}`);
    });
    let predicted;
    try {
      predicted = realPath(`${base}/l0`);
    } catch (error) {
      assert.match(error.message, /loop/);
    }
    if (!await Deno.writeTextFile(`${base}/l0`, "").then(() => true, () => false)) return;
    assert.equal(predicted, Deno.realPathSync(`${base}/l0`));
    compared++;
  };
  await fc.assert(fc.property(fc.tuple(target, target, target), check), { seed: 5, numRuns: 80 });
  assert.ok(compared > 10);
});
