/** A line typed into a running program. To a REPL it is code, so it passes the gate as well. */
import { Failure } from "../base/failure.ts";
import type { Call } from "../gate/call.ts";
import type { Plan } from "../gate/tool.ts";
import type { CheckedCommand } from "./check.ts";
import type { Recording } from "./checkpoint.ts";
import { describeConfinement } from "./plan.ts";
import { offerFor } from "./session_offer.ts";
import { parsePosix } from "./verdicts/posix.ts";
import { commandText, hasControlCharacters } from "./verdicts/script.ts";
import { describeFinding, judge } from "./verdicts/verdict.ts";
import { POSIX_SHELLS } from "./verdicts/wrappers.ts";

export function checkInput(typed: string, { verdict }: CheckedCommand, call: Call): string {
  if (typed.trim() === "") return "";
  // Enter is added to it. After several lines, a last line break is the blank line that ends a block.
  const line = commandText(typed).replace(/^([^\n]*)\n$/, "$1");
  // Line editing could turn what the person read into something else. Ctrl+D alone only ends the input.
  if (line !== "\x04" && hasControlCharacters(line)) {
    throw new Failure("input", "The line has control characters. For Ctrl+C, use sh_session_interrupt.");
  }
  if (!verdict.findings.some(({ command }) => POSIX_SHELLS.has(command?.program ?? ""))) return line;
  const { findings } = judge(parsePosix(line, "bash"), { lists: call.config.security.commands });
  const refused = findings.find(({ level }) => level === "refuse");
  if (refused) throw new Failure("refused", `Access denied: nothing was typed. ${describeFinding(refused)}`);
  return line;
}

export function planInput(
  line: string,
  { id, checked, recording }: { id: string; checked: CheckedCommand; recording: Recording | undefined },
  { call, apply }: { call: Call; apply: Plan["apply"] },
): Plan {
  const isUndoable = recording !== undefined && recording.projects.size > 0 &&
    recording.failure === undefined;
  const session = checked.contained && isUndoable
    ? offerFor(checked, call.config.security.commands).session
    : undefined;
  const preview = {
    title: "Type a line into a running program",
    body: line,
    details: [`Program: ${checked.text}`, `Folder: ${checked.folder}`, describeConfinement(checked)],
    warnings: session ? [] : ["The program may run it as code."],
  };
  // A cmdlet prompts for the parameters that it was not given, so to PowerShell a line can be a path.
  const isHarmless = checked.verdict.level === "read-only" && checked.shell.dialect !== "powershell";
  return {
    preview,
    approval: isHarmless ? undefined : { operation: "execute", resources: [line], basis: id, session },
    apply,
  };
}
