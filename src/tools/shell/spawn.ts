import * as z from "zod";
import type { Background } from "../../commands/background.ts";
import { runs } from "../../commands/effect.ts";
import type { Call } from "../../gate/call.ts";
import { defineTool, jsonOutput, type Tool } from "../../gate/tool.ts";
import { reach, timeout, timeoutSeconds, unconfined, where } from "./fields.ts";

const background = async (call: Call): Promise<Background> =>
  call.server.service((await import("../../commands/background.ts")).Background);

export const spawnTools: readonly Tool[] = [
  defineTool({
    name: "sh_spawn",
    description: "Start a background command, such as a dev server. Options as in sh_exec.",
    manual:
      `Judged and confined like \`sh_exec\`. Returns \`{spawn_id, pid, message}\`. Except on Windows, the process goes on when this
server stops, and a later one lists it as \`orphaned\`. At most \`shell.max_spawns\` run at once.`,
    input: { command: z.string(), ...where, ...reach, unconfined },
    impact: "change",
    core: true,
    openWorld: true,
    effects: (args) => runs({ ...args, background: true }),
    plan: async (command, _args, call) => (await background(call)).plan(command, call),
  }),
  defineTool({
    name: "sh_spawn_read",
    description: "A background process's status and last n lines, waiting up to timeout for its end.",
    manual:
      "With `timeout`, it first waits that long for the process to end. stdout and stderr are merged. The last 500 lines are kept, and `n: 0` gives them all.",
    input: { spawn_id: z.string(), n: z.int().min(0).default(100), timeout },
    impact: "read",
    core: true,
    run: async (_, { spawn_id, n, timeout }, call) =>
      (await background(call)).read(spawn_id, {
        count: n,
        seconds: timeout ? timeoutSeconds(timeout, call) : 0,
      }, call),
  }),
  defineTool({
    name: "sh_spawn_kill",
    description: "End a background process and its children.",
    manual: "An orphan is ended only if its start time shows that its pid has not gone to another process.",
    input: { spawn_id: z.string() },
    impact: "control",
    core: true,
    run: async (_, { spawn_id }, call) => (await background(call)).kill(spawn_id, call),
  }),
  defineTool({
    name: "sh_spawn_list",
    description: "List background processes.",
    manual: "Orphans of earlier servers are listed too.",
    input: {},
    impact: "read",
    async run(_, _args, call) {
      const listed = await (await background(call)).list(call);
      return listed.length === 0 ? "No spawned processes" : jsonOutput(listed);
    },
  }),
];
