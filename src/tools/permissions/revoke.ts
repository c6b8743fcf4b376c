import * as z from "zod";
import { Approvals } from "../../approval/approvals.ts";
import { Failure } from "../../base/failure.ts";
import { counted } from "../../base/wording.ts";
import { reads } from "../../gate/path_effects.ts";
import { defineTool } from "../../gate/tool.ts";
import { isWithin } from "../../platform/paths.ts";

export const securityRevoke = defineTool({
  name: "security_revoke",
  description: "Give up grants and approvals for a path or command.",
  manual:
    "Approvals that were already used are not affected. `security_stats` lists the grants. A grant on a folder above or below `resource` is revoked too.",
  impact: "control",
  input: { resource: z.string().min(1), operation: z.string().optional() },
  effects: ({ resource }) => reads(resource).orFailure(),
  run(path, { resource, operation = "*" }, call) {
    const approvals = call.server.service(Approvals);
    const { os } = call.paths.rules;
    const touches = (other: string) =>
      other === resource ||
      (other !== "" && !(path instanceof Failure) &&
        (isWithin(path, other, os) || isWithin(other, path, os)));
    const meant = (other: string) => operation === "*" || operation.toLowerCase() === other;
    const grants = approvals.grantsOf(call).filter((grant) =>
      meant(grant.operation) && [grant.folder, grant.subject].some(touches)
    );
    const tickets = approvals.tickets.unspent(call.caller.principal)
      .filter(({ status, request }) =>
        status === "approved" && meant(request.operation) && request.resources.some(touches)
      );
    for (const { id } of grants) approvals.grants.revoke(id);
    for (const { id } of tickets) approvals.tickets.revoke(id);
    const count = grants.length + tickets.length;
    return count === 0
      ? `No grant covers ${resource}.`
      : `Revoked ${counted(count, "grant")} for ${resource}`;
  },
});
