/** Short, seeded runs of what `deno task stress` does at length. */
import { posixTest, testWith } from "../support/programs.ts";
import { survivesKilledCommands } from "./command_crashes.ts";
import { undoCommands } from "./command_model.ts";
import { survivesKills } from "./crashes.ts";
import { crowd } from "./crowd.ts";
import { undoAll } from "./model.ts";
import { soak } from "./soak.ts";

Deno.test("random changes, undone, give the identical tree", async () =>
  void await undoAll({ runs: 15, seed: 1 }));

testWith(
  ["bwrap"],
  "so they do with history on another volume",
  () => undoAll({ runs: 8, seed: 2, acrossVolumes: true }),
);

testWith(
  ["git", "bash"],
  "random commands, git operations and edits, undone, give the identical project",
  async () => {
    await undoCommands({ runs: 2, seed: 1 });
  },
);

testWith(
  ["git", "bash"],
  "what a killed server's command did can be undone",
  () => survivesKilledCommands({ kills: 4, seed: 1 }),
);

posixTest("a killed server leaves each file old or new", () => survivesKills({ kills: 14, seed: 1 }));

testWith(
  ["bwrap"],
  "so it does across volumes",
  () => survivesKills({ kills: 14, seed: 2, acrossVolumes: true }),
);

Deno.test("servers on one home lose nothing", async () => void await crowd({ servers: 4, calls: 200 }));

Deno.test("many calls leave no handle open", { ignore: Deno.build.os !== "linux" }, async () => {
  await soak({ calls: 600 });
});
