import type { Call } from "../gate/call.ts";
import type { Output, Plan } from "../gate/tool.ts";
import { runToEnd } from "../processes/child.ts";
import { describeRun } from "../processes/report.ts";
import type { CheckedCommand } from "./check.ts";
import { changesSoFar } from "./checkpoint.ts";
import { noteBlocking, readyToStart } from "./launch.ts";
import { outputRedactor } from "./output_redactor.ts";
import { planCommand } from "./plan.ts";
import { noteProcessTools } from "./process_tools.ts";
import { whileReporting } from "./progress.ts";

export function planRun(command: CheckedCommand, seconds: number, call: Call): Promise<Plan> {
  return planCommand(command, { title: "Run a command", call }, async (recording) => {
    const output = await runOnce(command, seconds, call).finally(() => recording?.end());
    return { ...output, text: output.text + await changesSoFar(recording, command) };
  });
}

export async function runOnce(
  command: CheckedCommand,
  seconds: number,
  call: Call,
): Promise<Exclude<Output, string>> {
  const limits = {
    timeoutMs: seconds * 1000,
    maxBytes: call.config.shell.max_output_bytes,
    signal: call.signal,
  };
  const redactor = await outputRedactor(command, call);
  const { launch, requireStillMasked } = await readyToStart(command, { lifetime: "call" }, call);
  const finished = await whileReporting(
    call,
    () => runToEnd(launch, limits),
  );
  await requireStillMasked();
  const output = describeRun(finished, seconds, redactor);
  if (output.failed || finished.stderr.bytes > 0) noteBlocking(command, output.text, call);
  if (command.unconfined === undefined) noteProcessTools(command.verdict.findings, call);
  return output;
}
