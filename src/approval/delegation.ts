import { Failure } from "../base/failure.ts";
import type { Delegation } from "./caller.ts";
import type { ApprovalNeed } from "./request.ts";

/** Throws unless the person's approval of a delegated task covers this change. Nobody can be asked. */
export function requireDelegated({ allows }: Delegation, need: ApprovalNeed): void {
  const isWrite = need.operation === "write" && need.session !== undefined && !need.standing;
  const isDelete = need.operation === "delete" && need.undoable === true;
  if ((isWrite && allows !== "read") || (isDelete && allows === "delete")) return;
  const reason = allows === "read"
    ? "may only read"
    : "does not cover this change, which a person must approve";
  throw new Failure("refused", `Access denied: this task ${reason}. Leave it out and say so in your result.`);
}
