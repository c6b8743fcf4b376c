/** Keeps the portal, and the account in use, from losing access. */
import { Failure } from "../../../base/failure.ts";
import type { JsonObject } from "../../../base/json.ts";
import type { Portal } from "../connection/portal.ts";
import { type Kind, kindOf, labelOf } from "../records/kinds.ts";
import { asRecords, getRecord, type Inventory, recordPath } from "../records/reading.ts";

export async function ownId(portal: Portal): Promise<string> {
  return String((await getRecord(portal, kindOf("user"), "me")).id);
}

/** Refuses a self-lockout, or returns a warning if the caller allowed it. */
export function selfLockout(what: string, allowed: boolean | undefined): string {
  const warning = `This ${what}, which can lock this server out of the portal.`;
  if (allowed) return warning;
  throw new Failure("refused", `${warning} If that is meant, add allow_self_lockout: true.`);
}

/** `after` is undefined for a delete. Returns warnings. */
export async function checkLockout(
  inventory: Inventory,
  { kind, before, after }: { kind: Kind; before: JsonObject; after?: JsonObject },
  allowed: boolean | undefined,
): Promise<string[]> {
  const { portal } = inventory;
  if (kind.name === "user") {
    const demotes = before.admin === true && after?.admin !== true;
    if (
      demotes && !(await inventory.all("user")).some((user) => user.admin === true && user.id !== before.id)
    ) {
      throw new Failure(
        "refused",
        `${labelOf(kind, before)} is the last admin. Make another user an admin first.`,
      );
    }
    if ((!demotes && after !== undefined) || before.id !== await ownId(portal)) return [];
    return [selfLockout(`${after ? "takes admin rights from" : "deletes"} the account in use`, allowed)];
  }
  if (after !== undefined) return [];
  // A listed key does not show its secret, so any key of this account may be the one in use.
  if (kind.name === "api_key" && before.user_id === await ownId(portal)) {
    return [selfLockout("deletes a key of the account in use", allowed)];
  }
  if (kind.name !== "group" && kind.name !== "permission") return [];
  const held = await heldBy(portal, await ownId(portal), kind.name);
  return held.some(({ id }) => id === before.id)
    ? [selfLockout(`deletes a ${kind.name} of the account in use`, allowed)]
    : [];
}

export function holdingsPath(userId: string, what: "group" | "permission"): string {
  return `${recordPath(kindOf("user"), userId)}/${what}s`;
}

export async function heldBy(
  portal: Portal,
  userId: string,
  what: "group" | "permission",
): Promise<JsonObject[]> {
  return asRecords(await portal.get(holdingsPath(userId, what)), `${what}s`);
}
