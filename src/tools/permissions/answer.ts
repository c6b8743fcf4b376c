/** Answering a ticket from the agent's side. Approving takes a code that only the person has seen. */
import * as z from "zod";
import { Approvals } from "../../approval/approvals.ts";
import { Channels } from "../../approval/channels.ts";
import { LOCK_MINUTES } from "../../approval/codes.ts";
import { meaningOf } from "../../approval/render.ts";
import { resourceOf } from "../../approval/ticket_reply.ts";
import type { Ticket } from "../../approval/tickets.ts";
import { Failure } from "../../base/failure.ts";
import type { Call } from "../../gate/call.ts";
import { defineTool } from "../../gate/tool.ts";

function openTicket(call: Call, id: string): Ticket {
  const unusable = (message: string) => new Failure("input", message, { verbatim: true });
  const ticket = call.server.service(Approvals).tickets.get(id.trim());
  if (ticket?.principal !== call.caller.principal) throw unusable(`Ticket not found: ${id}.`);
  if (ticket.status !== "pending") {
    throw unusable(
      `Ticket already ${ticket.status}.${ticket.status === "approved" ? " Repeat the original call." : ""}`,
    );
  }
  if (ticket.expires_at <= Date.now()) {
    throw unusable("Ticket expired. Repeat the original call for a new one.");
  }
  return ticket;
}

export const fsApprove = defineTool({
  name: "fs_approve",
  description: "Approve a ticket with the code that the person gives you, then repeat the call. Never guess.",
  manual:
    "Each level has its own code. A change that must be approved on its own is always `single`. The tenth " +
    "wrong code in ten minutes, over all tickets, denies its ticket and stops codes from working until the oldest is ten minutes old.",
  impact: "control",
  input: {
    ticket_id: z.string(),
    confirm_code: z.string(),
    level: z.enum(["single", "session"]).default("single"),
  },
  run(_, { ticket_id, confirm_code, level: asked }, call) {
    const { tickets } = call.server.service(Approvals);
    const { codes } = call.server.service(Channels);
    const ticket = openTicket(call, ticket_id);
    const locked = new Failure(
      "refused",
      `Ticket locked: too many wrong codes. For up to ${LOCK_MINUTES} minutes only the person can approve.`,
    );
    if (codes.locked) throw locked;
    const level = asked === "session" && ticket.request.session ? "session" : "once";
    if (!codes.verify(ticket.id, level, confirm_code.replace(/\s/g, "").padStart(6, "0"))) {
      if (!codes.locked) {
        throw new Failure(
          "refused",
          `Invalid or missing confirmation code. Ask the person for the ${asked} code.`,
        );
      }
      tickets.withdraw(ticket.id);
      throw locked;
    }
    if (!tickets.decide(ticket.id, level, "code")) openTicket(call, ticket.id);
    const granted = `Granted ${level === "once" ? "single" : level} access to ${resourceOf(ticket)}`;
    return `${granted}: ${meaningOf(level, ticket.request)}. Now repeat the original call.`;
  },
});

export const fsDeny = defineTool({
  name: "fs_deny",
  description: "Withdraw a pending ticket.",
  impact: "control",
  input: { ticket_id: z.string() },
  run(_, { ticket_id }, call) {
    const ticket = openTicket(call, ticket_id);
    call.server.service(Approvals).tickets.withdraw(ticket.id);
    return `Denied access to ${resourceOf(ticket)}`;
  },
});
