/** The pending requests and the grants of all running servers. */
import * as z from "zod";
import { Grants } from "../approval/grants.ts";
import { Tickets } from "../approval/tickets.ts";
import { Failure } from "../base/failure.ts";
import { LOCAL } from "../base/principal.ts";
import { VERSION } from "../platform/self.ts";
import { runningServers } from "../store/servers.ts";
import { CONSOLE, type ConsoleContext, type Endpoints } from "./context.ts";
import type { Live } from "./protocol.ts";

const EXCERPT_CHARACTERS = 80;
const TOO_LATE = "This request has been answered elsewhere, or has expired.";

const nameOf = (principal: string): string =>
  principal === LOCAL ? "a local client" : `a client over HTTP (${principal})`;

function live({ runtime, secrets }: ConsoleContext): Live {
  const { store, audit } = runtime;
  return {
    version: VERSION,
    servers: runningServers(store).filter(({ transport }) => transport !== "cli").length,
    tickets: new Tickets(store).pending().filter(({ principal }) => principal !== CONSOLE)
      .map(({ id, principal, expires_at, request: { preview, tool, operation } }) => (
        {
          id,
          title: preview.title,
          excerpt: preview.body?.slice(0, EXCERPT_CHARACTERS),
          tool,
          operation,
          asker: nameOf(principal),
          expiresAt: expires_at,
        }
      )),
    grants: new Grants(store).active().map((
      { id, operation, folder, subject, unconfined, principal, expires_at },
    ) => (
      {
        id,
        operation,
        folder,
        subject: unconfined ? `unconfined ${subject}` : subject,
        holder: `Held by ${nameOf(principal)}`,
        expiresAt: expires_at,
      }
    )),
    secrets: [...secrets].map(([id, { label }]) => ({ id, label })),
    lastCall: audit.recent(1)[0]?.id ?? 0,
  };
}

export function approvalEndpoints(
  context: ConsoleContext,
): Endpoints<"live" | "ticket" | "decide" | "revoke" | "reveal"> {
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
      input: z.object({ id: z.int() }),
      answer({ id }) {
        new Grants(store).revoke(id);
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
