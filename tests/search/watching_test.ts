import assert from "node:assert/strict";
import fs from "node:fs";
import * as fc from "fast-check";
import { FileWatches } from "../../src/platform/file_watches.ts";
import { OS } from "../../src/platform/host.ts";
import { Stamp, Stamps } from "../../src/platform/stamp.ts";
import { run, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";

Deno.test({
  name: "once a folder on the way has moved, even there and back, no watch is trusted",
  ignore: OS !== "linux",
  async fn() {
    await using ws = new Workspace({ files: { "a/b/file": "", "a/b/other": "" } });
    const watches = await FileWatches.open(OS);
    const path = ws.path("a/b/file");
    const [watch] = watches.add(
      [{ path, device: 0, isFolder: false }],
      (folder) => folder.startsWith(ws.root),
    );
    fs.renameSync(ws.path("a/b/other"), ws.path("a/b/renamed"));
    fs.appendFileSync(path, "x");
    assert.deepEqual(new Set(watches.fired()), new Set([watch]));
    fs.renameSync(ws.path("a"), ws.path("z"));
    fs.renameSync(ws.path("z"), ws.path("a"));
    assert.deepEqual([watches.fired(), watches.fired()], ["unknown", []]);
    await watches.close();
  },
});

testWith(["unshare", "mount"], "after a mount, no watch is trusted", () => {
  const script = `
    import { FileWatches } from "${import.meta.resolve("../../src/platform/file_watches.ts")}";
    const watches = await FileWatches.open("linux");
    const before = watches.fired();
    new Deno.Command("mount", { args: ["-t", "tmpfs", "none", "/mnt"] }).outputSync();
    console.log(JSON.stringify([before, watches.fired(), watches.fired()]));`;
  const printed = run("unshare", ["--map-root-user", "--mount", Deno.execPath(), "eval", script]);
  assert.deepEqual(JSON.parse(printed), [[], "unknown", []]);
});

Deno.test("a stamp proves nothing on a device whose times are as coarse as FAT's", () => {
  const at = (time) => ({ size: 1, dev: 7, ino: 1, mtime: new Date(time), ctime: new Date(1e12) });
  const stamps = new Stamps((time) => at(Number(time)));
  const proves = (time) => stamps.of(time).provesUnchanged(stamps.of(time));
  assert.deepEqual([1e12, 1e12 + 10, 1e12 + 3, 1e12].map(proves), [false, false, true, true]);
});

Deno.test("an entry whose mode has changed counts as another", () => {
  const stamps = new Stamps((mode) => ({ size: 1, dev: 7, ino: 1, mode }));
  assert.deepEqual([0o755, 0o444].map((mode) => stamps.of(0o755).isSameEntry(stamps.of(mode))), [
    true,
    false,
  ]);
});

Deno.test("a stamp proves the same once it has been written", () => {
  const number = fc.constantFrom(1, 2), time = fc.option(number.map((ms) => new Date(ms)));
  const facts = {
    size: number,
    dev: number,
    ino: fc.option(number),
    mode: fc.option(number),
    mtime: time,
    ctime: time,
  };
  const change = fc.constantFrom(...Object.keys(facts)).chain((key) => fc.record({ [key]: facts[key] }));
  fc.assert(
    fc.property(fc.record(facts), change, fc.constantFrom(0, 9), (before, changed, horizon) => {
      const stamp = new Stamp(before, horizon), later = { ...before, ...changed };
      const numbers = new Float64Array(Stamp.NUMBERS + 1);
      stamp.writeTo(numbers, 1);
      assert.equal(Stamp.provesUnchangedAt(numbers, 1, later), stamp.provesUnchanged(new Stamp(later, 0)));
    }),
    { seed: 24, numRuns: 2000 },
  );
});
