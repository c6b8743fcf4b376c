/** `deno task stress [NAME…]`: the scenarios of the quick tests, at length. SEED repeats a run. */
import assert from "node:assert/strict";
import { startServer } from "../changes/support.ts";
import { Workspace } from "../support/workspace.ts";
import { survivesKilledCommands } from "./command_crashes.ts";
import { undoCommands } from "./command_model.ts";
import { survivesKills } from "./crashes.ts";
import { crowd } from "./crowd.ts";
import { undoAll } from "./model.ts";
import { soak } from "./soak.ts";

const MAX_GROWTH_MB = 15;
const seed = Number(Deno.env.get("SEED") ?? Date.now() % 1_000_000);

async function bigFolder() {
  await using ws = new Workspace();
  for (let n = 0; n < 50_000; n++) ws.write(`big/${n % 500}/${n}`, "x");
  await using agent = await startServer(ws);
  const timed = async (tool, args) => {
    const started = performance.now();
    await agent.ok(tool, args);
    return Math.round(performance.now() - started);
  };
  const deleteMs = await timed("fs_delete_directory", { path: ws.path("big") });
  assert.ok(!ws.exists("big"));
  const undoMs = await timed("history_undo", {});
  assert.equal(ws.read("big/499/49999"), "x");
  return { files: 50_000, deleteMs, undoMs };
}

const SCENARIOS = {
  model:
    async () => [await undoAll({ runs: 300, seed }), await undoAll({ runs: 100, seed, acrossVolumes: true })],
  commands: async () => [
    await undoCommands({ runs: 60, seed }),
    await undoCommands({ runs: 20, seed: seed + 1, watched: false }),
    await undoCommands({ runs: 20, seed: seed + 2, acrossVolumes: true }),
  ],
  "large-repositories": async () => [
    await undoCommands({ runs: 8, seed, large: true }),
    await undoCommands({ runs: 8, seed: seed + 1, large: true, watched: false }),
  ],
  kills: async () => [
    await survivesKilledCommands({ kills: 100, seed }),
    await survivesKills({ kills: 250, seed }),
    await survivesKills({ kills: 250, seed, acrossVolumes: true }),
  ],
  crowd: () => crowd({ servers: 8, calls: 10_000 }),
  async soak() {
    const figures = await soak({ calls: 100_000 });
    assert.ok(
      figures.megabytes[2] - figures.megabytes[0] <= MAX_GROWTH_MB,
      `memory grew: ${figures.megabytes} MB`,
    );
    return figures;
  },
  folder: bigFolder,
};

console.log(`SEED=${seed}`);
for (const name of Deno.args.length > 0 ? Deno.args : Object.keys(SCENARIOS)) {
  assert.ok(Object.hasOwn(SCENARIOS, name), `Choose among ${Object.keys(SCENARIOS).join(", ")}.`);
  const started = Date.now();
  const figures = await SCENARIOS[name]();
  console.log(`${name}: passed in ${Math.round((Date.now() - started) / 1000)} s ${JSON.stringify(figures)}`);
}
