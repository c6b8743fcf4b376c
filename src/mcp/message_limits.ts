export const MAX_MESSAGE_BYTES = 48 * 1024 * 1024;
export const MAX_MESSAGE_DEPTH = 64;

/** Later steps recurse, so depth is checked first and without recursion. */
export function isTooDeep(message: unknown): boolean {
  let level = typeof message === "object" ? [message] : [];
  for (let depth = 0; level.length > 0; depth++) {
    if (depth > MAX_MESSAGE_DEPTH) return true;
    level = level.flatMap((value) => Object.values(value ?? {}).filter((child) => typeof child === "object"));
  }
  return false;
}
