import { Approvals } from "../../approval/approvals.ts";
import { resourceOf } from "../../approval/ticket_reply.ts";
import { defineTool, jsonOutput } from "../../gate/tool.ts";

const secondsUntil = (time: number): number => Math.round((time - Date.now()) / 1000);

export const securityPending = defineTool({
  name: "security_pending",
  description: "Tickets that await the person.",
  impact: "read",
  input: {},
  run(_, __, call) {
    const pending = call.server.service(Approvals).tickets.pending().filter(({ principal }) =>
      principal === call.caller.principal
    );
    if (pending.length === 0) return "No pending permission requests";
    return jsonOutput(pending.map((ticket) => ({
      id: ticket.id,
      resource: resourceOf(ticket),
      operation: ticket.request.operation,
      level: "single",
      status: ticket.status,
      expires_in_seconds: secondsUntil(ticket.expires_at),
      created_seconds_ago: -secondsUntil(ticket.created_at),
      resources: ticket.request.resources.length > 1 ? ticket.request.resources : undefined,
    })));
  },
});

export const securityStats = defineTool({
  name: "security_stats",
  description: "Ticket counts and the grants in force.",
  impact: "read",
  input: {},
  run(_, __, call) {
    const approvals = call.server.service(Approvals);
    const counts = approvals.tickets.countByStatus(call.caller.principal);
    const grants = approvals.grantsOf(call);
    return jsonOutput({
      total_tickets: Object.values(counts).reduce((sum, count) => sum + count, 0),
      pending: 0,
      approved: 0,
      denied: 0,
      ...counts,
      session_grants: grants.filter(({ level }) => level === "session").length,
      grants: grants.map(({ operation, folder, subject, unconfined, level, expires_at }) => ({
        operation,
        resource: folder || subject,
        subject: (folder && subject) || undefined,
        unconfined: unconfined ? true : undefined,
        level,
        expires_in_seconds: secondsUntil(expires_at),
      })),
    });
  },
});
