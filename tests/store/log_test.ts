import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Workspace } from "../support/workspace.ts";

const LOG = "../.personal-mcp/data/server.log";

Deno.test("mcp_log reads a level and worse, across rotated files and both formats", async () => {
  const token = `ghp_${"a1B2".repeat(9)}`;
  await using ws = new Workspace({
    config: { log: { level: "warn", format: "json", mcp_log_max_lines: 5 } },
    files: {
      [`${LOG}.1`]: "2025-01-01 10:00:00.000 [ERROR] old failure\r\n  its traceback\r\n",
      [LOG]: `2025-01-02 10:00:00.000 [INFO ] started\n2025-01-02 10:00:01.000 [WARNING] saw ${token}\n`,
    },
  });
  const agent = await ws.connect();
  await agent.fails("health_processes", { top: 0 }, /top/);
  const lines = async (args) => (await agent.ok("mcp_log", args)).split("\n--- Security")[0].split("\n");

  const [first, traceback, warning, ours, ...rest] = await lines({ level: "WARNING", n: 5 });
  assert.deepEqual([first, traceback, rest], [
    "2025-01-01 10:00:00.000 [ERROR] old failure",
    "  its traceback",
    [],
  ]);
  assert.match(warning, /saw \[REDACTED/);
  assert.deepEqual(Object.keys(JSON.parse(ours)), ["time", "level", "pid", "message"]);
  assert.deepEqual(await lines({ level: "error", n: 5 }), [first, traceback]);
  assert.deepEqual(await lines({ n: 1 }), [ours]);
  assert.match(await agent.ok("mcp_log", { n: 6 }), /log\.mcp_log_max_lines/);
});

Deno.test("servers that rotate one log at once lose and tear no line", async () => {
  await using ws = new Workspace({ config: { log: { max_bytes: 2000, backup_count: 100 } } });
  const agents = await Promise.all(Array.from({ length: 4 }, () => ws.connect()));
  const marks = agents.map((_, server) => Array.from({ length: 100 }, (_, n) => `mark-${server}-${n}-end`));
  await Promise.all(
    agents.flatMap((agent, server) =>
      marks[server].map((mark) => agent.fails("project_scan", { path: ws.path(mark) }, /no folder/))
    ),
  );
  const data = join(ws.state, "data");
  const logs = readdirSync(data).filter((name) => /^server\.log(\.\d+)?$/.test(name));
  const lines = logs.flatMap((name) => readFileSync(join(data, name), "utf8").trimEnd().split("\n"));
  const logged = lines.filter((line) =>
    !/\[INFO \] personal-mcp .* started on stdio with \d+ tools$/.test(line)
  ).map((line) => /^\d{4}-\d\d-\d\d [\d:]{8}\.\d{3} \[WARNING\] .*(mark-.*-end)\.$/.exec(line)?.[1]);
  assert.deepEqual(logged.sort(), marks.flat().sort());
  assert.ok(logs.length > 10);
});

Deno.test("only backup_count old logs are kept", async () => {
  await using ws = new Workspace({ config: { log: { max_bytes: 1, backup_count: 1 } } });
  const agent = await ws.connect();
  for (const name of ["first", "second", "third"]) await agent.call("project_scan", { path: ws.path(name) });
  assert.match(ws.read(LOG), /third/);
  assert.match(ws.read(`${LOG}.1`), /second/);
  assert.ok(!ws.exists(`${LOG}.2`));
});
