import { Failure } from "../base/failure.ts";

/** Lists show this much of an id, and that much is enough to name it. */
export const SHORT_ID = 8;

export function findById<T extends { readonly id: string }>(
  among: readonly T[],
  id: string,
  lister: string,
): T {
  const [found, other] = among.filter((each) => id.length >= SHORT_ID && each.id.startsWith(id));
  if (found && !other) return found;
  throw new Failure("input", `${id} was not found; it may have ended. ${lister} shows those that exist.`);
}
