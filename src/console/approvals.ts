/** The pending requests and the grants of all running servers. */
import * as z from "zod";
import { Approvals } from "../approval/approvals.ts";
import { Grants } from "../approval/grants.ts";
import { type Ticket, Tickets } from "../approval/tickets.ts";
import { sha256 } from "../base/digest.ts";
import { Failure, orUndefined } from "../base/failure.ts";
import { readConfigText } from "../config/load.ts";
import { VERSION } from "../platform/self.ts";
import { runningServers } from "../store/servers.ts";
import { CONSOLE, type ConsoleContext, type Endpoints } from "./context.ts";
import { grantsByAnswer, grantView } from "./grants.ts";
import type { Live, TicketSummary } from "./protocol.ts";
import { nameOf, subjectOf } from "./wording.ts";

const EXCERPT_CHARACTERS = 80;
const WHERE = {
  client: "in your client",
  dialog: "in a dialog",
  terminal: "in a terminal",
  console: "in the console",
  code: "with a code",
};
const TOO_LATE = "This request has been answered elsewhere, or has expired.";

function summaryOf(ticket: Ticket, approvals: Approvals): TicketSummary {
  const { id, principal, expires_at, request: { preview, tool, operation, resources } } = ticket;
  return {
    id,
    ...subjectOf(preview.title, operation === "write" || operation === "delete" ? resources : []),
    excerpt: preview.body?.slice(0, EXCERPT_CHARACTERS),
    tool,
    operation,
    asker: nameOf(principal),
    expiresAt: expires_at,
    covered: approvals.isCovered(ticket),
  };
}

function live(context: ConsoleContext): Live {
  const { runtime, secrets } = context;
  const { store, audit, settings: { locations } } = runtime;
  const approvals = runtime.service(Approvals);
  const servers = runningServers(store).filter(({ transport }) => transport !== "cli");
  return {
    version: VERSION,
    servers: servers.length,
    setup: sha256(JSON.stringify([orUndefined(() => readConfigText(locations.configFile)), servers])),
    tickets: approvals.tickets.pending().filter(({ principal }) => principal !== CONSOLE)
      .map((ticket) => summaryOf(ticket, approvals)),
    grants: [...grantsByAnswer(store)].map(([id, grants]) => grantView(id, grants)),
    secrets: [...secrets].map(([id, { label }]) => ({ id, label })),
    lastCall: audit.recent(1)[0]?.id ?? 0,
  };
}

function endingOf(ticket: Ticket | undefined): string {
  if (ticket === undefined || ticket.status === "pending") return "It expired before it was answered.";
  if (ticket.status === "replaced") return "Its target changed, so the agent asked anew.";
  if (ticket.status === "revoked" || ticket.channel === "agent") {
    return "The agent took it back, or went ahead under a grant.";
  }
  return `It was ${ticket.status} ${WHERE[ticket.channel ?? "console"]}.`;
}

export function approvalEndpoints(
  context: ConsoleContext,
): Endpoints<"live" | "ticket" | "ending" | "decide" | "revoke" | "reveal"> {
  const { store } = context.runtime;
  const tickets = new Tickets(store);
  const byId = z.object({ id: z.string() });
  return {
    live: { input: z.object({}), answer: () => live(context) },
    ticket: {
      input: byId,
      answer({ id }) {
        const ticket = tickets.get(id);
        if (ticket === undefined) throw new Failure("conflict", TOO_LATE);
        return ticket.request;
      },
    },
    ending: { input: byId, answer: ({ id }) => endingOf(tickets.get(id)) },
    decide: {
      input: byId.extend({ decision: z.enum(["once", "session", "deny"]) }),
      answer({ id, decision }) {
        const { config, locations } = context.currentSettings();
        if (decision !== "deny" && !config.approval.channels.includes("terminal")) {
          throw new Failure(
            "config",
            `Approving in the console is off. Add "terminal" to approval.channels in ${locations.configFile}.`,
          );
        }
        if (!tickets.decide(id, decision, "console")) throw new Failure("conflict", TOO_LATE);
        return null;
      },
    },
    revoke: {
      input: byId,
      answer({ id }) {
        for (const grant of grantsByAnswer(store).get(id) ?? []) new Grants(store).revoke(grant.id);
        return null;
      },
    },
    reveal: {
      input: byId,
      answer({ id }) {
        const secret = context.secrets.get(id);
        if (secret === undefined) throw new Failure("conflict", "This secret has been shown already.");
        context.secrets.delete(id);
        return secret.value;
      },
    },
  };
}
