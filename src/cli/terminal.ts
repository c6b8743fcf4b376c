/** Talking to the person at a terminal. */
import process from "node:process";
import { createInterface } from "node:readline";
import { styleText } from "node:util";
import type { Caller } from "../approval/caller.ts";
import { meaningOf, renderPreview } from "../approval/render.ts";
import { type ApprovalRequest, type Decision, decisionsFor } from "../approval/request.ts";
import { sha256 } from "../base/digest.ts";
import { Failure } from "../base/failure.ts";
import { LOCAL } from "../base/principal.ts";
import { visibleText } from "../base/wording.ts";
import { Gate } from "../gate/gate.ts";
import type { Runtime } from "../gate/runtime.ts";

/** A pipe could be anyone's, so only a terminal can answer for the person. */
export function atTerminal(): boolean {
  return Deno.stdin.isTerminal() && Deno.stderr.isTerminal();
}

/** Enter alone says no. */
export async function confirmAtTerminal(question: string): Promise<boolean> {
  const terminal = createInterface({
    input: process.stdin,
    output: process.stderr,
    prompt: `${question} [y/N] `,
  });
  try {
    terminal.prompt();
    for await (const line of terminal) return /^y(es)?$/i.test(line.trim());
    throw new Failure("cancelled", "Stopped; nothing was written.");
  } finally {
    terminal.close();
  }
}

const DIFF_COLOURS: Readonly<Record<string, "green" | "red">> = { "+": "green", "-": "red" };

function coloured(line: string): string {
  const style = /^(--- |WARNING)/.test(line) ? "bold" : DIFF_COLOURS[line.charAt(0)];
  return style === undefined || Deno.noColor ? line : styleText(style, line, { validateStream: false });
}

/** Shows a request whole and reads the decision. Undefined if the person gives none. */
export async function askAtTerminal(request: ApprovalRequest): Promise<Decision | undefined> {
  const choices = decisionsFor(request);
  const lines = [
    ...renderPreview(request.preview).split("\n").map(coloured),
    "",
    ...choices.map((choice) => `  [${choice[0]}]${choice.slice(1)}: ${meaningOf(choice, request)}`),
  ];
  process.stderr.write(`${lines.join("\n")}\n`);
  const prompt = "Your choice (Enter approves nothing): ";
  const terminal = createInterface({ input: process.stdin, output: process.stderr, prompt });
  try {
    terminal.prompt();
    for await (const line of terminal) {
      const typed = line.trim().toLowerCase();
      if (typed === "") break;
      const decision = choices.find((choice) => choice.startsWith(typed));
      if (decision !== undefined) return decision;
      terminal.prompt();
    }
    return undefined;
  } finally {
    terminal.close();
  }
}

/** Runs a tool through the gate, asking at the terminal if there is one. Prints the result and sets the exit code. */
export async function callAtTerminal(runtime: Runtime, tool: string, args: unknown): Promise<void> {
  const interrupted = new AbortController();
  Deno.addSignalListener("SIGINT", () => interrupted.abort());
  const caller: Caller = {
    principal: LOCAL,
    channel: "terminal",
    canAsk: atTerminal(),
    uncapped: true,
    signal: interrupted.signal,
  };
  const gate = runtime.service(Gate);
  // The audit needs the hash function, which is slow to load. This does so while a worker starts.
  setTimeout(sha256, 0, "");
  let result = await gate.call(tool, args, caller);
  while (result.ask) {
    const answer = { token: result.ask.token, decision: await askAtTerminal(result.ask.request) ?? "deny" };
    result = await gate.call(tool, args, { ...caller, answer });
  }
  const failedOutright = result.isError && result.outcome !== "pending" && result.outcome !== "failed";
  const stream = failedOutright ? process.stderr : process.stdout;
  // A file's own escape codes must not drive the terminal.
  const text = stream.isTTY ? visibleText(result.text.replaceAll("\r\n", "\n")) : result.text;
  await new Promise((written) => stream.write(text.endsWith("\n") ? text : `${text}\n`, written));
  if (result.remarks) console.error(visibleText(result.remarks));
  if (result.isError) Deno.exitCode = 1;
}
