/** Describes how a local or remote command ended. */
import type { Redactor } from "../policy/redactor.ts";
import type { Finished } from "./child.ts";

export function describeRun(
  { code, stopped, stdout, stderr }: Finished,
  timeoutSeconds: number,
  redactor: Redactor,
): { text: string; failed: boolean } {
  const ending = stopped === "timeout"
    ? `Command timed out after ${timeoutSeconds}s and was ended.`
    : stopped === "cancelled"
    ? "Command was cancelled and ended."
    : `Exit code: ${code}`;
  const streams = Object.entries({ stdout, stderr }).filter(([, output]) => output.bytes > 0)
    .map(([name, output]) => `[${name}]\n${output.text(redactor).replace(/\r?\n$/, "")}`);
  return { text: [ending, ...streams].join("\n"), failed: stopped !== undefined || code !== 0 };
}
