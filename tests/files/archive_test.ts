import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { TextReader, Uint8ArrayWriter, ZipWriter } from "@zip.js/zip.js";
import { run, testWith } from "../support/programs.ts";
import { treeOf } from "../support/tree.ts";
import { Workspace } from "../support/workspace.ts";

async function zipOf(members, options = {}) {
  const writer = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false, ...options });
  for (const [name, text] of Object.entries(members)) await writer.add(name, new TextReader(text));
  return Buffer.from(await writer.close());
}

testWith(["zip", "unzip"], "archives agree with Info-ZIP, both ways", async () => {
  await using ws = new Workspace({
    files: { "src/año/日本.txt": "é", "src/run.sh": "#!/bin/sh", "src/.env": "SECRET=1" },
  });
  Deno.mkdirSync(ws.path("src/empty"));
  Deno.chmodSync(ws.path("src/run.sh"), 0o755);
  const expected = { src: { "año": { "日本.txt": "é" }, "run.sh": "#!/bin/sh", empty: {} } };
  const agent = await ws.connect({ approve: "once" });
  const env = { LC_ALL: "C.UTF-8" };

  // Twice, so that the second archive would contain the first if it could.
  const args = { paths: [ws.path("src")], output_path: ws.path("src/self.zip") };
  await agent.ok("fs_compress", args);
  assert.match(await agent.ok("fs_compress", args), /2 file\(s\)\)[^]*skipped 1 denied/);
  run("unzip", ["-q", args.output_path, "-d", ws.path("theirs")], { env });
  assert.deepEqual(treeOf(ws.path("theirs")), expected);

  Deno.symlinkSync("/etc", ws.path("theirs/src/link"));
  run("zip", ["-qry", "-fz", ws.path("zip64.zip"), "src"], { cwd: ws.path("theirs"), env });
  const text = await agent.ok("fs_extract", { zip_path: ws.path("zip64.zip"), output_dir: ws.path("ours") });
  assert.match(text, /Extracted 2 file\(s\)[^]*src\/link: it is a symbolic link/);
  assert.deepEqual(treeOf(ws.path("ours")), expected);
  assert.equal(Deno.statSync(ws.path("ours/src/run.sh")).mode & 0o100, 0o100);
});

Deno.test("hostile and damaged archives", async (t) => {
  await using ws = new Workspace({ config: { security: { max_extract_files: 8 } } });
  const agent = await ws.connect({ approve: "once" });
  const output_dir = ws.path("out");
  const refused = async (bytes, reason) => {
    await agent.fails("fs_extract", { zip_path: ws.write("a.zip", bytes), output_dir }, reason);
    assert.ok(!ws.exists("out"));
  };

  await t.step("limits hold, whatever sizes the archive declares", async () => {
    // Four entries that share one run of data.
    const one = await zipOf({ a: "0".repeat(10e6) }, { dataDescriptor: false, zip64: false });
    const [first, last] = [one.lastIndexOf("PK\x01\x02"), one.lastIndexOf("PK\x05\x06")];
    const entries = [..."abcd"].map((name) => Buffer.from(one.subarray(first, last)).fill(name, 46, 47));
    const end = Buffer.from(one.subarray(last));
    for (const at of [8, 10]) end.writeUInt16LE(4, at);
    end.writeUInt32LE(4 * (last - first), 12);
    const bomb = Buffer.concat([one.subarray(0, first), ...entries, end]);
    await refused(bomb, /max_extract_ratio/);
    bomb.writeUInt32LE(10, 22);
    for (let i = 0; i < 4; i++) bomb.writeUInt32LE(10, first + i * (last - first) + 24);
    await refused(bomb, /max_extract_ratio|damaged/);
    await refused(
      await zipOf(Object.fromEntries(Array.from({ length: 9 }, (_, i) => [i, ""]))),
      /max_extract_files/,
    );
  });

  await t.step("our own zip of a repetitive file is no bomb", async () => {
    for (const [row, size] of [["2027-01-01,ok,0\n", 3.2e6], ["0,0\n", 40e6]]) {
      const [path, zip_path] = [ws.write("rows.csv", row.repeat(size / row.length)), ws.path("rows.zip")];
      await agent.ok("fs_compress", { paths: [path], output_path: zip_path });
      await agent.ok("fs_extract", { zip_path, output_dir: ws.path("rows") });
      assert.equal(Deno.statSync(ws.path("rows/rows.csv")).size, size);
    }
  });

  await t.step("damage and encryption are named", async () => {
    await refused("not a zip", /not a zip archive/);
    await refused(await zipOf({ a: "x" }, { password: "p" }), /encrypted/);
    const flipped = await zipOf({ a: "fine", b: "payload" }, { level: 0 });
    flipped[flipped.indexOf("payload")] ^= 1;
    await refused(flipped, /damaged/);
  });

  await t.step("members that escape or are denied are skipped, and overwrites are announced", async () => {
    ws.write("out/ok.txt", "old");
    const members = {
      "../up": "x",
      "a\\..\\..\\up": "x",
      "/abs": "x",
      ".git/hooks/pre-commit": "x",
      ".env": "x",
      "ok.txt": "new",
    };
    const text = await agent.ok("fs_extract", {
      zip_path: ws.write("a.zip", await zipOf(members)),
      output_dir,
    });
    assert.match(text, /Extracted 1 file\(s\)[^]*skipped 5 member/);
    assert.match(agent.prompts.at(-1).message, /(Overwrite|Replace) .*ok\.txt/i);
    assert.deepEqual(treeOf(output_dir), { "ok.txt": "new" });
    assert.ok(!ws.exists("up"));
  });
});
