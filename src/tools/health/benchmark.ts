import { join } from "node:path";
import { Failure } from "../../base/failure.ts";
import { writeOwnFile } from "../../base/own_files.ts";
import { LOCAL } from "../../base/principal.ts";
import type { Call } from "../../gate/call.ts";
import { defineTool, jsonOutput } from "../../gate/tool.ts";
import { trivialCommand } from "../../platform/system_load.ts";
import { runToEnd } from "../../processes/child.ts";
import { ChildEnvironment } from "../../processes/environment.ts";
import { Audit } from "../../store/audit.ts";
import { Store } from "../../store/store.ts";
import { rounded } from "./figures.ts";

const RUNS = 15;

async function medianMs(work: () => unknown): Promise<number> {
  const times: number[] = [];
  while (times.length < RUNS) {
    const started = performance.now();
    await work();
    times.push(performance.now() - started);
  }
  return rounded(times.sort((a, b) => a - b)[RUNS >> 1] ?? NaN, 3);
}

function writeAndDelete(folder: string): Promise<number> {
  const [file, bytes] = [join(folder, "file"), new Uint8Array(4096)];
  return medianMs(() => {
    writeOwnFile(file, bytes);
    Deno.removeSync(file);
  });
}

async function startShell({ server, signal }: Call): Promise<number> {
  const env = await server.service(ChildEnvironment).get();
  const launch = { ...trivialCommand(server.settings.host.os, env), env };
  return medianMs(async () => {
    const { code } = await runToEnd(launch, { timeoutMs: 2000, maxBytes: 1000, signal });
    if (code !== 0) throw new Failure("system", `${launch.program} ended with ${code}.`);
  });
}

/** In a store of its own, so that the real audit holds only real calls. */
async function recordCalls(folder: string, { server, tool }: Call): Promise<number> {
  const places = { data: folder, history: join(folder, "history"), database: join(folder, "store.db") };
  const store = new Store({ ...server.settings.locations, ...places });
  try {
    const audit = new Audit(store, RUNS);
    const entry = { pid: Deno.pid, principal: LOCAL, tool, args: "{}", detail: null, approval: null };
    return await medianMs(() => audit.append({ ...entry, at: Date.now(), outcome: "ok", duration_ms: 0 }));
  } finally {
    store.close();
  }
}

export const mcpBenchmark = defineTool({
  name: "mcp_benchmark",
  description: "Time a file write, a shell start and an audit record.",
  manual: `Each is the median of ${RUNS} runs, in milliseconds: writing, flushing and deleting 4 KB; an ` +
    "unconfined `echo` in the system's shell; one audit row. It works in a scratch folder under `data/`.",
  impact: "read",
  input: {},
  async run(_, _args, call) {
    const folder = Deno.makeTempDirSync({ dir: call.server.settings.locations.data, prefix: "benchmark-" });
    try {
      return jsonOutput({
        unit: `ms, median of ${RUNS}`,
        fs_write_delete: await writeAndDelete(folder),
        shell_exec: await startShell(call),
        audit_record: await recordCalls(folder, call),
      });
    } finally {
      Deno.removeSync(folder, { recursive: true });
    }
  },
});
