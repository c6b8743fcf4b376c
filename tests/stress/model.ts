/** Random sequences of file tools. Undoing each change must give back exactly the tree from before it. */
import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import { changeIn, ownVolumes, snapshotOf, startServer } from "../changes/support.ts";
import { Workspace } from "../support/workspace.ts";

const name = fc.constantFrom(
  "a",
  "b",
  "d",
  "d/a",
  "d/e",
  "d/e/b",
  "d/link",
  "n",
  "n/a",
  "n/m/o",
  "hard",
  "empty",
);
const content = fc.constantFrom("", "x\n", "x y\r\nz", "longer than the rest, with an x\n");
const pair = fc.record({ action: fc.constantFrom("move", "copy"), source: name, destination: name });
const few = (item) => fc.array(item, { minLength: 1, maxLength: 4 });
const call = (tool, args) => fc.tuple(fc.constant(tool), fc.record(args));
const splice = { path: name, old_str: fc.constant("x"), new_str: content };
const anyCall = fc.oneof(
  call("fs_write", { path: name, content, append: fc.boolean() }),
  call("fs_write_batch", { writes: few(fc.record({ path: name, content })) }),
  call("fs_edit", splice),
  call("fs_edit_batch", { edits: few(fc.record(splice)) }),
  call("fs_create_directory", { path: name }),
  call("fs_move", { source: name, destination: name }),
  call("fs_batch", { operations: few(pair), dry_run: fc.constant(false) }),
  call("fs_delete", { path: name }),
  call("fs_delete_batch", { paths: few(name) }),
  call("fs_delete_directory", { path: name }),
  call("fs_compress", { paths: few(name), output_path: fc.constant("made.zip") }),
  call("fs_extract", { zip_path: fc.constant("made.zip"), output_dir: fc.constantFrom(".", "d", "n") }),
);

const PATH_KEYS = /^(path|source|destination|output_path|zip_path|output_dir|\d+)$/;

function under(folder: string, args) {
  const placed = (key, value) =>
    typeof value === "string" && PATH_KEYS.test(key) ? join(folder, value) : value;
  return JSON.parse(JSON.stringify(args), placed);
}

function plant(ws, folder: string) {
  for (const file of ["a", "b", "d/a", "d/e/b"]) {
    Deno.utimeSync(ws.write(`${folder}/${file}`, `x in ${file}\n`), 1e9, 1e9 + 0.25);
  }
  Deno.mkdirSync(ws.path(folder, "empty"));
  if (Deno.build.os === "windows") return;
  Deno.chmodSync(ws.path(folder, "a"), 0o751);
  Deno.chmodSync(ws.path(folder, "d/e"), 0o700);
  Deno.symlinkSync("e/b", ws.path(folder, "d/link"));
  Deno.linkSync(ws.write(`${folder}/hard`, "x, hard"), ws.path(`${folder}.twin`));
}

export async function undoAll({ runs, seed, acrossVolumes = false }) {
  await using ws = new Workspace();
  await using agent = await startServer(ws, { mounts: acrossVolumes ? ownVolumes(ws.root) : undefined });
  const figures = { sequences: 0, calls: 0, changes: 0 };
  const sequence = fc.array(anyCall, { minLength: 5, maxLength: 25, size: "max" });

  await fc.assert(
    fc.asyncProperty(sequence, async (calls) => {
      const folder = ws.path(`run${figures.sequences}`);
      plant(ws, `run${figures.sequences++}`);
      const start = snapshotOf(folder);
      // No earlier change may share the millisecond.
      await new Promise((resolve) => setTimeout(resolve, 2));
      const since = new Date().toISOString();
      const made = [];
      for (const [tool, args] of calls) {
        const before = snapshotOf(folder);
        const { text } = await agent.call(tool, under(folder, args));
        assert.doesNotMatch(text, /unexpectedly|meantime/);
        if (text.includes("[change ")) made.push({ id: changeIn(text), before });
        else assert.deepEqual(snapshotOf(folder), before, `${tool} changed something unrecorded: ${text}`);
      }
      figures.calls += calls.length;
      figures.changes += made.length;
      if (made.length === 0) return;

      const end = snapshotOf(folder);
      const all = changeIn(await agent.ok("history_undo", { since }));
      assert.deepEqual(snapshotOf(folder), start, "undoing all at once");
      await agent.ok("history_undo", { id: all });
      assert.deepEqual(snapshotOf(folder), end, "undoing the undo");
      for (const { id, before } of made.toReversed()) {
        await agent.ok("history_undo", { id });
        assert.deepEqual(snapshotOf(folder), before, "undoing one by one");
      }
    }),
    { seed, numRuns: runs },
  );
  assert.ok(figures.changes > runs, "too few calls changed anything to prove much");
  return figures;
}
