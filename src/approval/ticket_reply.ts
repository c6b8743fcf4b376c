import { Failure } from "../base/failure.ts";
import type { Ticket } from "./tickets.ts";

export interface Reach {
  readonly dialogOpen: boolean;
  readonly terminal: boolean;
  /** The answer came too late in the call to start the work. */
  readonly approved?: boolean;
}

function nextStep({ id, request }: Ticket, { dialogOpen, terminal, approved }: Reach): string {
  if (approved) {
    return "The person approved it, too late to run in this call. Repeat this call now, unchanged.";
  }
  const levels = request.session ? "'single'|'session'" : "'single'";
  const ways = [
    dialogOpen && "click in the dialog on their screen, or read you its code for " +
      `fs_approve(ticket_id='${id}', confirm_code='<code>', level=${levels})`,
    terminal && "run `personal-mcp approve` or `personal-mcp console` in their own terminal",
  ].filter(Boolean);
  if (ways.length === 0) {
    return 'No channel in approval.channels reaches the person; ask them to add "terminal" to it.';
  }
  return `Ask the person to ${ways.join("; or to ")}. Then repeat this call unchanged.`;
}

export function denial({ request }: Ticket): Failure {
  return new Failure(
    "denied",
    `Denied by the person: ${request.preview.title}. Nothing was changed. Do not retry unless they ask.`,
  );
}

export function expiry({ request }: Ticket): Failure {
  return new Failure(
    "limit",
    `The request expired before the person answered (approval.ticket_seconds): ${request.preview.title}. ` +
      "Nothing was changed. Tell them so, and repeat the call to ask again.",
  );
}

export function resourceOf({ request: { resources, operation } }: Ticket): string {
  const noun = operation === "write" || operation === "delete" ? "files" : "items";
  return resources.length === 1 ? resources.join() : `${resources.length} ${noun}`;
}

/** What a caller is told while the person has not answered. It never holds a code. */
export function ticketReply(ticket: Ticket, reach: Reach): string {
  const { resources, operation } = ticket.request;
  return JSON.stringify({
    status: "permission_required",
    ticket: ticket.id,
    resource: resourceOf(ticket),
    operation,
    level: "single",
    message: `Nothing has been changed yet. ${nextStep(ticket, reach)}`,
    resources: resources.length > 1 ? resources : undefined,
  });
}
