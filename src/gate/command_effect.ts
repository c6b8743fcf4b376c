/** The effect of running a command. The parsers and the rest load on first use. */
import type { Call } from "./call.ts";
import type { CheckedCommand, CommandRequest } from "./commands/check.ts";
import { Effect } from "./effect.ts";

export const runs = (request: CommandRequest): Effect<CheckedCommand> =>
  new Effect("command", (call) => checkCommand(call, request));

/** Throws if the policy refuses any part of the command. */
export async function checkCommand(call: Call, request: CommandRequest): Promise<CheckedCommand> {
  const { examine, requireAllowed } = await import("./commands/check.ts");
  return requireAllowed(await examine(call, request), request);
}
