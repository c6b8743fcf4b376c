import type { Command } from "commander";
import { Failure } from "../base/failure.ts";
import { withRuntime } from "./options.ts";
import { callAtTerminal } from "./terminal.ts";

async function parseArguments(json: string): Promise<unknown> {
  try {
    return JSON.parse(json === "-" ? await new Response(Deno.stdin.readable).text() : json);
  } catch (error) {
    throw new Failure("input", `The arguments must be a JSON object, such as '{"path": "~/code"}': ${error}`);
  }
}

export function define(command: Command): void {
  command.description("run one tool through the same gate as an agent's calls")
    .argument("<tool>", "the tool's name, such as fs_read")
    .argument("[json]", "its arguments as a JSON object, or - to read them from standard input", "{}")
    .action(async (tool: string, json: string) => {
      const args = await parseArguments(json);
      await withRuntime(command, (runtime) => callAtTerminal(runtime, tool, args));
    });
}
