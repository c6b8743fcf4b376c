/** The effect of running a command. The parsers and the rest load on first use. */
import type { Call } from "../gate/call.ts";
import { Effect } from "../gate/effect.ts";
import type { CheckedCommand, CommandRequest } from "./check.ts";

export const runs = (request: CommandRequest): Effect<CheckedCommand> =>
  new Effect("command", (call) => checkCommand(call, request));

/** Throws if the policy refuses any part of the command. */
export async function checkCommand(call: Call, request: CommandRequest): Promise<CheckedCommand> {
  const { examine, requireAllowed } = await import("./check.ts");
  return requireAllowed(await examine(call, request, true), request);
}
