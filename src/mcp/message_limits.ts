import { nestsDeeperThan } from "../base/json.ts";

export const MAX_MESSAGE_BYTES = 48 * 1024 * 1024;
export const MAX_MESSAGE_DEPTH = 64;

/** Later steps recurse without a bound, so depth is checked first. The message itself is not a level. */
export function isTooDeep(message: unknown): boolean {
  return nestsDeeperThan(message, MAX_MESSAGE_DEPTH + 1);
}
