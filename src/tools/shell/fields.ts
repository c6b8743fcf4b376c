/** The parameters that several shell tools share. */
import * as z from "zod";
import type { Call } from "../../gate/call.ts";

/** Clients give up on a call after a minute, so only the caller can ask for longer. */
const CLIENT_PATIENCE_SECONDS = 50;

export const where = { working_dir: z.string().optional(), shell: z.string().optional() };
export const timeout = z.number().positive().optional().describe("Seconds");
export const reach = {
  network: z.boolean().optional(),
  secrets: z.boolean().optional(),
  writes: z.array(z.string()).optional(),
};
export const unconfined = z.boolean().optional();

export function timeoutSeconds(asked: number | undefined, call: Call): number {
  const { command_timeout_seconds, max_timeout_seconds: most } = call.config.shell;
  if (asked !== undefined && asked > most) {
    call.note(`The timeout was cut to ${most} s (shell.max_timeout_seconds).`);
  }
  return Math.min(asked ?? Math.min(command_timeout_seconds, CLIENT_PATIENCE_SECONDS), most);
}
