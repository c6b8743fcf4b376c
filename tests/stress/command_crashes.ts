/** Kills the server during a checkpoint, a command, its comparison or its undo. The next one must restore it all. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { ANY_PROGRAM, stateOf } from "../changes/command_support.ts";
import { changeIn, keptBy, sql, startServer } from "../changes/support.ts";
import { project } from "../commands/support.ts";

// Git itself is left out, since it leaves its lock files behind when it is killed with the server.
const COMMANDS = ["sed -i s/x/y/ d/* && chmod +x a.txt", "mv d e && ln -s e d && rm -r .git/refs/heads/main"];

export async function survivesKilledCommands({ kills, seed }) {
  const files = Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`d/${n}`, `x ${n}\n`.repeat(500)]));
  await using ws = project({ config: ANY_PROGRAM, files });
  const start = stateOf(ws.root);
  const figures = { kills, recordedByTheNext: 0 };
  let agent = await startServer(ws);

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
    return { text, took: performance.now() - approved };
  };

  try {
    for (
      const [round, die] of (await fc.sample(fc.noBias(fc.nat(999)), { seed, numRuns: kills })).entries()
    ) {
      const args = { command: COMMANDS[round % COMMANDS.length] };
      const made = await run("sh_exec", args);
      const since = changeIn(made.text);
      const undone = await run("history_undo", { id: since });
      const killsAnUndo = round % 4 > 1;
      const again = await run("sh_exec", args, killsAnUndo ? undefined : made.took * die / 1000);
      if (killsAnUndo) await run("history_undo", { id: changeIn(again.text) }, undone.took * die / 1000);
      await agent.closed;

      agent = await startServer(ws);
      if (/sh_exec.*interrupted/.test(await agent.ok("history_list", { limit: 1 }))) {
        figures.recordedByTheNext++;
      }
      const { text, isError } = await agent.call("history_undo", { since });
      assert.ok(!isError || /nothing to undo/.test(text), text);
      assert.deepEqual(stateOf(ws.root), start, `round ${round}`);
    }
  } finally {
    await agent.close();
  }
  const tokens = new Set(sql(ws, "SELECT token FROM change_actions").map(({ token }) => token));
  assert.deepEqual(keptBy(ws).filter((name) => !tokens.has(name)), []);
  return figures;
}
