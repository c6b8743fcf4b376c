import type { Store } from "../store/store.ts";
import type { Ticket } from "./tickets.ts";

/**
 * Closes the earlier tickets of the call that `ticket` was opened for. Their target has changed since, so an
 * answer to them would allow nothing. In another running server, the same arguments may mean other files.
 */
export function replaceOutdated(store: Store, ticket: Ticket, callKey: string): Ticket {
  store.run(
    `UPDATE tickets SET status = 'replaced', spent = 1
     WHERE call_key = ? AND principal = ? AND status = 'pending' AND expires_at > ?
       AND (server_id = ? OR server_id NOT IN (SELECT id FROM servers))`,
    callKey,
    ticket.principal,
    ticket.created_at,
    ticket.server_id,
  );
  store.run("UPDATE tickets SET call_key = ? WHERE id = ?", callKey, ticket.id);
  return ticket;
}
