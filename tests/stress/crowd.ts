/** Several servers on one home, all at work on the same files. */
import assert from "node:assert/strict";
import { sql } from "../changes/support.ts";
import { eventually } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";

export async function crowd({ servers, calls }) {
  await using ws = new Workspace({
    files: { "shared.txt": "END\n", "shared.log": "" },
    config: { audit_max_entries: 2 * calls },
  });
  const agents = await Promise.all(
    Array.from({ length: servers }, () => ws.connect({ sdk: "v1", approve: "session" })),
  );
  const sent = { edit: [], append: [], journal: [], own: [], read: [] };
  const kinds = Object.keys(sent);
  const callFor = (mark: string) => ({
    edit: ["fs_edit", { path: ws.path("shared.txt"), old_str: "END", new_str: `${mark}\nEND` }],
    append: ["fs_write", { path: ws.path("shared.log"), content: `${mark}\n`, append: true }],
    journal: ["journal_add", { content: mark }],
    own: ["fs_write", { path: ws.path("own", mark), content: mark }],
    read: ["fs_read", { path: ws.path("shared.txt"), tail: 1 }],
  });

  await Promise.all(agents.map(async (agent, server) => {
    for (let n = 0; n < calls / servers; n++) {
      const [kind, mark] = [kinds[(n + server) % kinds.length], `mark-${server}-${n}`];
      const text = await agent.ok(...callFor(mark)[kind]);
      if (kind === "read") assert.match(text, /END/);
      sent[kind].push(mark);
    }
  }));

  const marksIn = (text) => text.match(/mark-\d+-\d+/g).sort();
  assert.deepEqual(marksIn(ws.read("shared.txt")), sent.edit.sort());
  assert.deepEqual(marksIn(ws.read("shared.log")), sent.append.sort());
  assert.deepEqual(sent.own.map((mark) => ws.read(`own/${mark}`)), sent.own);
  assert.deepEqual(marksIn(JSON.stringify(sql(ws, "SELECT content FROM journal"))), sent.journal.sort());
  await eventually(() => sql(ws, "SELECT count(*) AS n FROM audit WHERE outcome = 'ok'")[0].n === calls);
  assert.match((await ws.cli(["audit", "verify"])).stdout, /is intact/);

  // This works only if history has the servers' changes in the order in which they happened.
  agents[0].approve = "once";
  await agents[0].ok("history_undo", { since: "1d" }, { timeout: 600_000 });
  assert.deepEqual([ws.read("shared.txt"), ws.read("shared.log"), ws.exists("own")], ["END\n", "", false]);
  return { servers, calls };
}
