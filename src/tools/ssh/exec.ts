import * as z from "zod";
import type { ApprovalNeed } from "../../approval/request.ts";
import { Failure } from "../../base/failure.ts";
import { commandText } from "../../commands/verdicts/script.ts";
import type { Verdict } from "../../commands/verdicts/verdict.ts";
import { Effect } from "../../gate/effect.ts";
import { defineTool } from "../../gate/tool.ts";
import { RemotePaths } from "../../policy/remote_paths.ts";
import { describeRun } from "../../processes/report.ts";
import { timeout, timeoutSeconds } from "../shell/fields.ts";
import { findingsOnLinks } from "./links.ts";
import { outputRedactor } from "./output_redactor.ts";
import { runRemotely } from "./remote_run.ts";
import { reaches, type Session } from "./sessions.ts";

interface RemoteCommand {
  readonly session: Session;
  readonly text: string;
  readonly verdict: Verdict;
  readonly reasons: readonly string[];
}

function runsOn(sessionId: string, typed: string): Effect<RemoteCommand> {
  return new Effect("command", async (call) => {
    const session = await reaches(sessionId).check(call);
    const text = commandText(typed);
    const { judgeRemote } = await import("../../commands/verdicts/remote.ts");
    const { reasonsFor, strictest } = await import("../../commands/verdicts/verdict.ts");
    const paths = new RemotePaths(call.paths.rules);
    const byText = judgeRemote(text, {
      lists: call.config.security.commands,
      allowed: call.config.ssh.remote_allow_prefix,
      paths,
      isWindows: session.isWindows,
    });
    const byLinks = byText.level === "refuse"
      ? []
      : await findingsOnLinks(byText, { session, paths, signal: call.signal });
    const verdict = strictest([...byText.findings, ...byLinks]);
    const reasons = reasonsFor(verdict);
    if (verdict.level === "refuse") {
      throw new Failure("refused", `The command was refused. ${reasons.join(" ")}`);
    }
    return { session, text, verdict, reasons };
  });
}

function approvalFor({ session: { to }, text, verdict }: RemoteCommand): ApprovalNeed | undefined {
  if (verdict.level === "read-only") return undefined;
  const subjects = [...new Set(verdict.findings.flatMap(({ subject }) => subject ?? []))];
  const session = {
    label: `${subjects.join(", ")} anywhere on ${to.host}`,
    scopes: subjects.map((subject) => ({ folder: "", subject: `${subject} on ${to.id}` })),
  };
  const need = { operation: "execute", resources: [`${to.id}: ${text}`], basis: "" } as const;
  return verdict.level === "ask" ? { ...need, session } : need;
}

export const sshExec = defineTool({
  name: "ssh_exec",
  description:
    "Run a command on a connected SSH host, from its home folder. What is not read-only asks the person.",
  manual:
    "Every part of the command must be in `ssh.remote_allow_prefix`. It has no terminal and no input. " +
    "Timeouts and output caps are those of `sh_exec`.",
  impact: "change",
  openWorld: true,
  input: { session_id: z.string(), command: z.string(), timeout },
  timeLimit: (args, call) => timeoutSeconds(args.timeout, call),
  effects: ({ session_id, command }) => runsOn(session_id, command),
  plan(command, args, call) {
    const { session, text, reasons } = command;
    const approval = approvalFor(command);
    const seconds = timeoutSeconds(args.timeout, call);
    const limits = {
      timeoutMs: seconds * 1000,
      maxBytes: call.config.shell.max_output_bytes,
      signal: call.signal,
    };
    return {
      preview: {
        title: `Run a command on ${session.to.host}`,
        details: [session.to.label, ...reasons],
        warnings: approval && ["It runs there unconfined, and cannot be undone."],
        body: text,
      },
      approval,
      async apply() {
        const redactor = await outputRedactor(command.verdict, {
          session,
          redactor: call.server.redactor,
          signal: call.signal,
        });
        const finished = await session.use((client) => runRemotely(client, text, limits));
        if (finished.survives) {
          call.note("The host did not confirm the end: the command may still be running there.");
        }
        return describeRun(finished, seconds, redactor);
      },
    };
  },
});
