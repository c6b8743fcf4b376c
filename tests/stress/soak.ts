/** One server, many calls: it must not keep anything for each. Reads /proc, so Linux only. */
import assert from "node:assert/strict";
import { startServer } from "../changes/support.ts";
import { Workspace } from "../support/workspace.ts";

const SAMPLES = 20;

function usage(pid: number) {
  const status = Deno.readTextFileSync(`/proc/${pid}/status`);
  return {
    megabytes: Math.round(Number(/RssAnon:\s*(\d+)/.exec(status)[1]) / 1024),
    handles: [...Deno.readDirSync(`/proc/${pid}/fd`)].length,
  };
}

export async function soak({ calls }) {
  await using ws = new Workspace({ files: { "a.txt": "line\n".repeat(1000), "d/b.txt": "b", "e.txt": "0" } });
  await using agent = await startServer(ws, { approve: "session" });
  const [a, e] = [ws.path("a.txt"), ws.path("e.txt")];
  const round = [
    () => agent.ok("fs_read", { path: a }),
    () => agent.ok("fs_edit", { path: e, old_str: "0", new_str: "1" }),
    () => agent.ok("fs_list", { path: ws.root }),
    () => agent.ok("fs_info", { path: a }),
    () => agent.ok("history_undo"),
    () => agent.ok("history_list", { limit: 3 }),
    () => agent.fails("fs_read", { path: ws.path("missing") }, /not exist/),
    () => agent.fails("fs_read", { path: ws.path(".env") }, /Access denied/),
    () => agent.fails("fs_edit", { path: a, old_str: "absent", new_str: "" }, /not found/),
    () => agent.ok("fs_search", { path: ws.path("d"), pattern: "b" }),
  ];
  const samples = [];
  for (let n = 1; n <= calls; n++) {
    await round[(n - 1) % round.length]();
    if (n % (calls / SAMPLES) === 0) samples.push(usage(agent.pid));
  }
  // The first quarter is warm-up. Garbage comes and goes, so each quarter is judged by its lowest point.
  const lowest = (quarter, key) =>
    Math.min(...samples.slice(quarter * 5, quarter * 5 + 5).map((sample) => sample[key]));
  const [megabytes, handles] = ["megabytes", "handles"].map((key) =>
    [1, 2, 3].map((quarter) => lowest(quarter, key))
  );
  assert.ok(handles[2] <= handles[0], `handles grew: ${handles}`);
  return { calls, megabytes, handles };
}
