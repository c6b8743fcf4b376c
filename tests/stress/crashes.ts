/** Kills the server in the middle of changes, and checks what the next one finds. */
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as fc from "fast-check";
import {
  changeIn,
  keptBy,
  locationsOf,
  ownVolumes,
  snapshotOf,
  sql,
  startServer,
} from "../changes/support.ts";
import { Workspace } from "../support/workspace.ts";

const FILES = ["f0", "f1", "f2", "f3", "f4", "f5"];
const SCRATCH = /\.personal-mcp-/;
/** These are written in place, so they are whole only once the next start has recovered them. */
const IN_PLACE = ["linked", "twin", "log"];
const contentsIn = (folder) => snapshotOf(folder, { times: false });

/** Each gives a call, and what it does to a copy of the folder. */
function operations(ws, version: number) {
  const content = `version ${version}\n`.padEnd(99, ".").repeat(2000 + version % 7 * 100);
  const put = (name, options = {}) => (copy) => Deno.writeTextFileSync(join(copy, name), content, options);
  const write = (
    name,
    append = false,
  ) => ["fs_write", { path: ws.path(name), content, append }, put(name, { append })];
  const [from, to] = ws.exists("here") ? ["here", "other/there"] : ["other/there", "here"];
  const names = [...FILES, `new/${version}`];
  return {
    write: write(FILES[version % FILES.length]),
    linked: [...write("linked").slice(0, 2), (copy) => ["linked", "twin"].forEach((name) => put(name)(copy))],
    append: write("log", true),
    batch: ["fs_write_batch", { writes: names.map((name) => ({ path: ws.path(name), content })) }, (copy) => {
      Deno.mkdirSync(join(copy, "new"), { recursive: true });
      for (const name of names) put(name)(copy);
    }],
    edit: [
      "fs_edit_batch",
      {
        edits: FILES.map((name) => ({
          path: ws.path(name),
          old_str: name.repeat(5000),
          new_str: `${version}`,
        })),
      },
      (copy) => FILES.forEach((name) => Deno.writeTextFileSync(join(copy, name), `${version}`)),
    ],
    move: [
      "fs_move",
      { source: ws.path(from), destination: ws.path(to) },
      (copy) => Deno.renameSync(join(copy, from), join(copy, to)),
    ],
    delete: [
      "fs_delete_directory",
      { path: ws.path(from) },
      (copy) => Deno.removeSync(join(copy, from), { recursive: true }),
    ],
  };
}

function foresee(ws, effect) {
  const copy = join(ws.base, "copy");
  cpSync(ws.root, copy, { recursive: true });
  effect(copy);
  const tree = contentsIn(copy);
  Deno.removeSync(copy, { recursive: true });
  return tree;
}

function assertOldOrNew(now, [old, next], excused = (_name) => false) {
  for (const name of new Set([now, old, next].flatMap(Object.keys))) {
    assert.ok(excused(name) || [old[name], next[name]].includes(now[name]), `${name} is neither old nor new`);
  }
}

export async function survivesKills({ kills, seed, acrossVolumes = false }) {
  const names = [...FILES, "linked", "log", "other/keep", ...FILES.map((name) => `here/sub/${name}`)];
  await using ws = new Workspace({
    files: Object.fromEntries(names.map((name) => [name, name.repeat(5000)])),
  });
  Deno.linkSync(ws.path("linked"), ws.path("twin"));
  const mounts = acrossVolumes ? ownVolumes(ws.root, ws.path("other")) : undefined;
  const dice = await fc.sample(fc.noBias(fc.nat(999)), { seed, numRuns: kills });
  const figures = { kills, duringAnAction: 0, partlyMade: 0 };
  const kinds = Object.keys(operations(ws, 0));
  let agent = await startServer(ws, { mounts });

  /** Times a call from its approval, or kills the server that many milliseconds after it. */
  const run = async (tool, args, killAfter = undefined) => {
    let approved;
    const { pid } = agent;
    agent.approve = () => {
      approved = performance.now();
      if (killAfter !== undefined) setTimeout(() => Deno.kill(pid, "SIGKILL"), killAfter);
      return "once";
    };
    const text = await agent.ok(tool, args).catch((error) => {
      if (killAfter === undefined || error instanceof assert.AssertionError) throw error;
    });
    agent.approve = "once";
    return { text, took: performance.now() - approved };
  };

  try {
    for (const [round, die] of dice.entries()) {
      const [tool, args, effect] = operations(ws, round)[kinds[round % kinds.length]];
      const [start, old, next] = [snapshotOf(ws.root), contentsIn(ws.root), foresee(ws, effect)];
      await new Promise((resolve) => setTimeout(resolve, 2));
      const since = new Date().toISOString();
      // A dryRun warms the server up, and shows how long the window is.
      const made = await run(tool, args);
      assert.deepEqual(contentsIn(ws.root), next);
      const undone = await run("history_undo", { id: changeIn(made.text) });
      const killsAnUndo = Math.floor(round / kinds.length) % 2 === 1;
      const again = await run(tool, args, killsAnUndo ? undefined : made.took * die / 1000);
      if (killsAnUndo) await run("history_undo", { id: changeIn(again.text) }, undone.took * die / 1000);
      await agent.closed;

      // Moving across volumes shows both ends for a moment, each of them whole.
      assertOldOrNew(
        contentsIn(ws.root),
        [old, next],
        (name) => SCRATCH.test(name) || IN_PLACE.includes(name),
      );
      figures.duringAnAction += sql(ws, "SELECT 1 FROM change_actions WHERE status = 'open'").length;
      agent = await startServer(ws, { mounts });
      await agent.ok("history_list", { limit: 1 });
      const found = contentsIn(ws.root);
      assertOldOrNew(found, [old, next]);
      const whole = [old, next].some((tree) => isDeepStrictEqual(tree, found));
      assert.ok(whole || tool.endsWith("_batch"), `${tool} was left half-done`);
      if (!whole) figures.partlyMade++;

      const { text, isError } = await agent.call("history_undo", { since });
      assert.ok(!isError || /nothing to undo/.test(text), text);
      assert.deepEqual(snapshotOf(ws.root), start, `round ${round}: undoing what was interrupted`);
    }
  } finally {
    await agent.close();
  }
  const tokens = new Set(sql(ws, "SELECT token FROM change_actions").map(({ token }) => token));
  assert.deepEqual(
    keptBy(ws).filter((name) => !tokens.has(name)),
    [],
    `strays in ${locationsOf(ws).history}`,
  );
  assert.equal((await ws.cli(["audit", "verify"])).code, 0);
  return figures;
}
