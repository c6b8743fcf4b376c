import type { Group } from "../../gate/tool.ts";
import { fsApprove, fsDeny } from "./answer.ts";
import { securityPending, securityStats } from "./overview.ts";
import { fsRequestAllow } from "./request_allow.ts";
import { securityRevoke } from "./revoke.ts";

export const group: Group = {
  summary:
    "Tickets and grants, from the agent's side. None of these can approve anything without the person; " +
    "see [Approval](../approval.md).",
  tools: [fsApprove, fsDeny, fsRequestAllow, securityPending, securityRevoke, securityStats],
};
