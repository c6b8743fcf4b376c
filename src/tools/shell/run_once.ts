import type { Call } from "../../gate/call.ts";
import type { CheckedCommand } from "../../gate/commands/check.ts";
import { noteBlocking, readyToStart, watchingForPlants } from "../../gate/commands/launch.ts";
import type { Output } from "../../gate/tool.ts";
import { runToEnd } from "../../sandbox/processes/child.ts";
import { describeRun } from "../../sandbox/processes/report.ts";
import { whileReporting } from "./progress.ts";

export { planCommand } from "../../gate/commands/plan.ts";

export async function runOnce(command: CheckedCommand, seconds: number, call: Call): Promise<Output> {
  const limits = {
    timeoutMs: seconds * 1000,
    maxBytes: call.config.shell.max_output_bytes,
    signal: call.signal,
  };
  const { launch, requireStillMasked } = await readyToStart(command, { lifetime: "call" }, call);
  const finished = await whileReporting(
    call,
    () => watchingForPlants(command, call, () => runToEnd(launch, limits)),
  );
  await requireStillMasked();
  const output = describeRun(finished, seconds, call.runtime.redactor);
  if (output.failed || finished.stderr.bytes > 0) noteBlocking(command, output.text, call);
  return output;
}
