import * as z from "zod";
import type { Session } from "../../commands/sessions/session.ts";
import type { Sessions } from "../../commands/sessions/sessions.ts";
import type { Call } from "../../gate/call.ts";
import { Effect } from "../../gate/effect.ts";
import { defineTool, jsonOutput, type Tool } from "../../gate/tool.ts";
import { reach, timeout, timeoutSeconds, where } from "./fields.ts";

const session_id = z.string();

const sessions = async (call: Call): Promise<Sessions> =>
  call.server.service((await import("../../commands/sessions/sessions.ts")).Sessions);

const session = async (id: string, call: Call): Promise<Session> => (await sessions(call)).find(id, call);

export const sessionTools: readonly Tool[] = [
  defineTool({
    name: "sh_session_start",
    description: "Open a terminal that keeps its folder and variables, for prompts and REPLs.",
    manual:
      `Returns \`{session_id, message, timeout_seconds}\`. The session closes after \`timeout\` seconds without a
call (default \`shell.session_timeout_seconds\`). Opening one runs nothing. Any shell but fish works.`,
    input: { timeout: z.int().positive().max(86_400).optional().describe("Idle seconds"), ...where },
    impact: "control",
    async run(_, args, call) {
      const { id, shell, idleSeconds } = await (await sessions(call)).open(args, call);
      return jsonOutput({
        session_id: id,
        message: `Started a ${shell.name} session.`,
        timeout_seconds: idleSeconds,
      });
    },
  }),
  defineTool({
    name: "sh_session_send",
    description:
      "Run a command in a session, or type a line into its running program. Options as in sh_exec.",
    manual:
      `A command is judged and confined like one of \`sh_exec\`. The call returns when it exits, with its exit
code; when it waits for input; or after \`timeout\` seconds, leaving it running. While it runs, what is sent is
typed into it, and needs the same approval as the program, or its own if that is not contained. \`working_dir\` moves the session.`,
    input: { session_id, command: z.string(), timeout, working_dir: where.working_dir, ...reach },
    timeLimit: (args, call) => timeoutSeconds(args.timeout, call),
    impact: "change",
    openWorld: true,
    effects: (args) =>
      new Effect("command", async (call) => (await session(args.session_id, call)).check(args, call)),
    plan: async (sent, args, call) =>
      (await session(args.session_id, call)).plan(sent, timeoutSeconds(args.timeout, call), call),
  }),
  defineTool({
    name: "sh_session_read",
    description: "A session's new output, waiting up to timeout seconds for its command to end.",
    input: { session_id, timeout: z.number().min(0).default(1) },
    impact: "read",
    run: async (_, args, call) =>
      (await session(args.session_id, call)).read(timeoutSeconds(args.timeout, call), call),
  }),
  defineTool({
    name: "sh_session_interrupt",
    description: "Press Ctrl+C in a session.",
    input: { session_id },
    impact: "control",
    run: async (_, args, call) => (await session(args.session_id, call)).interrupt(call),
  }),
  defineTool({
    name: "sh_session_close",
    description: "Close a session and end what runs in it.",
    input: { session_id },
    impact: "control",
    async run(_, args, call) {
      const found = await session(args.session_id, call);
      await found.close();
      return `Session ${found.id} closed.`;
    },
  }),
  defineTool({
    name: "sh_session_list",
    description: "List open sessions.",
    input: {},
    impact: "read",
    async run(_, _args, call) {
      const listed = (await sessions(call)).of(call).map((each) => ({
        session_id: each.id,
        shell: each.shell.name,
        working_dir: each.folder,
        running: each.running,
        uptime_seconds: each.uptimeSeconds,
        command_count: each.commandCount,
      }));
      return listed.length === 0 ? "No active sessions" : jsonOutput(listed);
    },
  }),
  defineTool({
    name: "sh_history",
    description: "Each open session's latest commands.",
    input: {},
    impact: "read",
    async run(_, _args, call) {
      const listed = (await sessions(call)).of(call).map(({ id, commandCount, uptimeSeconds, recent }) => (
        { session_id: id, commands: commandCount, uptime: uptimeSeconds, recent }
      ));
      return listed.length === 0 ? "No history" : jsonOutput(listed);
    },
  }),
];
