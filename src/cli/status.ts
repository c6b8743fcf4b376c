import type { Command } from "commander";
import { counted, visibleLine } from "../base/wording.ts";
import type { Runtime } from "../gate/runtime.ts";
import { jsonOutput } from "../gate/tool.ts";
import { liveEndpoints } from "../store/endpoints.ts";
import { runningServers } from "../store/servers.ts";
import { Tasks } from "../tools/tasks/records.ts";
import { withRuntime } from "./options.ts";

const ENDED_TASKS_SHOWN = 5;

function show({ store, serverId }: Runtime, asJson: boolean): void {
  const endpoints = [...liveEndpoints(store, "loopback"), ...liveEndpoints(store, "tunnel")];
  const servers = runningServers(store).filter(({ id }) => id !== serverId).map((server) => ({
    pid: server.pid,
    transport: server.transport,
    started: new Date(server.started_at).toISOString(),
    addresses: endpoints.filter(({ server_id }) => server_id === server.id).map(({ origin }) =>
      `${origin}/mcp`
    ),
  }));
  const tasks = new Tasks(store).latest(ENDED_TASKS_SHOWN).map(({ id, status, terms, work }) => {
    const { client = null, provider, model, workspace, title } = terms;
    return { task_id: id, status, client, provider, model, workspace, steps: work.steps, title };
  });
  if (asJson) return console.log(jsonOutput({ servers, tasks }));

  const row = (...cells: string[]) => console.log(`  ${visibleLine(cells.join("  "))}`);
  console.log(servers.length > 0 ? "Servers:" : "No server is running.");
  for (const { pid, transport, started, addresses } of servers) {
    row(transport.padEnd(5), `pid ${pid}`, `since ${started.replace(/\.\d+/, "")}`, ...addresses);
  }
  console.log(tasks.length > 0 ? "Tasks:" : "No task is on record.");
  for (const { task_id, status, provider, model, steps, title } of tasks) {
    row(task_id, status.padEnd(11), `${provider}/${model}`, counted(steps, "step"), title);
  }
}

export function define(command: Command): void {
  command.description("show the running servers, and running and recent tasks")
    .option("--json", "print JSON")
    .action(({ json }: { json?: boolean }) =>
      withRuntime(command, (runtime) => show(runtime, json === true))
    );
}
