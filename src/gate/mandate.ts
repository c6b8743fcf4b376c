import type { ApprovalNeed } from "../approval/request.ts";
import { Failure } from "../platform/failure.ts";
import type { Mandate } from "./call.ts";

/** Throws unless the person's approval of a delegated task covers this change. Nobody can be asked. */
export function requireMandate({ allows }: Mandate, need: ApprovalNeed): void {
  const isWrite = need.operation === "write" && need.session !== undefined && !need.standing;
  const isDelete = need.operation === "delete" && need.undoable === true;
  if ((isWrite && allows !== "read") || (isDelete && allows === "delete")) return;
  const reason = allows === "read"
    ? "may only read"
    : "does not cover this change, which a person must approve";
  throw new Failure("refused", `Access denied: this task ${reason}. Leave it out and say so in your result.`);
}
