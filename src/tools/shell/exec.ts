import * as z from "zod";
import { runs } from "../../commands/effect.ts";
import { defineTool, type Tool } from "../../gate/tool.ts";
import { reach, timeout, timeoutSeconds, unconfined, where } from "./fields.ts";

export const execTools: readonly Tool[] = [
  defineTool({
    name: "sh_exec",
    description:
      "Run a shell command. Read-only ones (ls, grep, git diff) run at once. Others need approval and run offline, except installs, fetches and curl.",
    async localNote(settings) {
      // A model takes bash for granted.
      if (settings.host.os !== "windows" && settings.config.shell.default_shell === undefined) return;
      return (await import("../../commands/shells/shell.ts")).describeDefaultShell(settings);
    },
    manual: `Returns \`Exit code: N\`, \`[stdout]\` and \`[stderr]\`, each cut in the middle beyond
\`shell.max_output_bytes\`. The command has no stdin. After \`timeout\` seconds, all that it started is ended.
With no \`timeout\`, a command that takes over 30 s goes on as a background process, and so does a job started with \`&\`. \`working_dir\` defaults to
the first allowed folder. \`shell\` is bash, sh, zsh, fish, powershell, pwsh or cmd. \`network\`, \`secrets\` and \`writes\` ask for more than a contained command gets, and \`network: false\` keeps a
well-known command offline. \`unconfined\` always asks.
[Commands](../shell.md) explains the verdicts and what a command can see. What it changed
[can be undone](../undoing-commands.md).`,
    input: {
      command: z.string(),
      timeout,
      ...where,
      network: reach.network,
      secrets: reach.secrets.describe("Needs the project's .env"),
      writes: reach.writes.describe("Other projects to change"),
      unconfined: unconfined.describe("Needs the person's keys or sockets"),
    },
    timeLimit: (args, call) => timeoutSeconds(args.timeout, call),
    impact: "change",
    core: true,
    openWorld: true,
    effects: runs,
    async plan(command, args, call) {
      const { planRun } = await import("../../commands/run_once.ts");
      return planRun(command, {
        seconds: timeoutSeconds(args.timeout, call),
        goesOn: args.timeout === undefined,
      }, call);
    },
  }),
  defineTool({
    name: "sh_apply_held",
    description: "Ask the person for a command's change that was held back.",
    manual: `A confined command's change to a hook, to git config that starts a program or to another
[file that runs later](../confinement.md#files-that-run-later) is taken back, and its result gives an \`id\`.
This shows the person the diff, and makes the change if they approve it.`,
    input: { id: z.string() },
    impact: "change",
    core: true,
    plan: async (_, { id }, call) => (await import("../../commands/held/apply.ts")).planHeld(id, call),
  }),
  defineTool({
    name: "sh_script",
    description: "Run a script of read-only commands.",
    manual:
      "If any part is more than read-only, none of it runs. Otherwise it works like `sh_exec`, but nothing goes on in the background.",
    input: { script: z.string(), timeout, ...where },
    impact: "read",
    effects: ({ script, working_dir, shell }) =>
      runs({ command: script, working_dir, shell, readOnly: true }),
    async run(command, args, call) {
      const { runOnce } = await import("../../commands/run_once.ts");
      return runOnce(command, { seconds: timeoutSeconds(args.timeout, call) }, call);
    },
  }),
];
