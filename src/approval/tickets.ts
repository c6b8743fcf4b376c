import { randomId } from "../base/digest.ts";
import { runningServers } from "../store/servers.ts";
import type { Store } from "../store/store.ts";
import { Grants } from "./grants.ts";
import { type ApprovalRequest, type Channel, type Decision, leavesGrant, type Level } from "./request.ts";

/** Answered tickets are kept this long for `security_stats`, then dropped with their previews. */
const KEPT_MS = 60 * 60_000;

export interface Ticket {
  readonly id: string;
  readonly server_id: string;
  readonly principal: string;
  readonly fingerprint: string;
  /** Identifies the tool and its arguments. */
  readonly call_key?: string | null;
  readonly request: ApprovalRequest;
  readonly status: "pending" | "approved" | "denied" | "revoked" | "replaced";
  readonly level: Level | null;
  readonly channel: Channel | null;
  readonly created_at: number;
  readonly expires_at: number;
}

type Row = Omit<Ticket, "request"> & { readonly request: string };
export type NewTicket = Pick<Ticket, "server_id" | "principal" | "fingerprint" | "request" | "expires_at">;

const fromRow = (row: Row): Ticket => ({ ...row, request: JSON.parse(row.request) });

/** Requests for approval. They live in the store so that a terminal or the console can answer any server's. */
export class Tickets {
  constructor(private readonly store: Store) {}

  get(id: string): Ticket | undefined {
    return this.#where("id = ?", id)[0];
  }

  isOpen(id: string): boolean {
    const sql = "SELECT 1 FROM tickets WHERE id = ? AND status = 'pending' AND expires_at > ?";
    return this.store.get(sql, id, Date.now()) !== undefined;
  }

  pending(): Ticket[] {
    return this.#where("status = 'pending' AND expires_at > ? ORDER BY created_at", Date.now());
  }

  /** Unexpired tickets whose answer, if they have one, has not been acted on yet. */
  unspent(principal: string): Ticket[] {
    return this.#where("principal = ? AND NOT spent AND expires_at > ?", principal, Date.now());
  }

  /**
   * Whether the person's latest answer to this change was a denial. It is the same change if the same call
   * makes it to a file that has since been edited, or if another call runs the same command in the same way.
   */
  wasDenied(
    { principal, fingerprint, call_key }: Pick<Ticket, "principal" | "fingerprint" | "call_key">,
    { operation, resources, session }: Pick<ApprovalRequest, "operation" | "resources" | "session">,
  ): boolean {
    return this.store.get<Pick<Ticket, "status">>(
      `SELECT status FROM tickets WHERE principal = ? AND channel != 'agent' AND (fingerprint = ? OR call_key = ?
         OR (? AND request ->> '$.resources' = ? AND request ->> '$.session.label' = ?))
       ORDER BY rowid DESC LIMIT 1`,
      principal,
      fingerprint,
      call_key ?? null,
      operation === "execute" ? 1 : 0,
      JSON.stringify(resources),
      session?.label ?? null,
    )?.status === "denied";
  }

  /** The unspent ticket for exactly this change. An answered one comes first. */
  find(principal: string, fingerprint: string): Ticket | undefined {
    return this.#where(
      "fingerprint = ? AND principal = ? AND NOT spent AND expires_at > ? ORDER BY status = 'pending'",
      fingerprint,
      principal,
      Date.now(),
    )[0];
  }

  open(ticket: NewTicket): Ticket {
    const id = randomId("perm");
    const now = Date.now();
    // A denial is kept while a grant could cover it: one that is in force, or one that its server may yet give.
    this.store.run(
      `DELETE FROM tickets WHERE expires_at < ? AND NOT (status = 'denied' AND channel != 'agent' AND (
         server_id IN (SELECT value FROM json_each(?)) OR
         EXISTS (SELECT 1 FROM grants WHERE given_at < tickets.expires_at AND grants.expires_at > ?)))`,
      now - KEPT_MS,
      JSON.stringify(runningServers(this.store).map(({ id }) => id)),
      now,
    );
    this.store.run(
      `INSERT INTO tickets (id, server_id, principal, fingerprint, request, status, created_at, expires_at)
       VALUES (?, ?, ?, ?, ?, 'pending', ?, ?)`,
      id,
      ticket.server_id,
      ticket.principal,
      ticket.fingerprint,
      JSON.stringify(ticket.request),
      now,
      ticket.expires_at,
    );
    return { ...ticket, id, status: "pending", level: null, channel: null, created_at: now };
  }

  /** Hands a pending ticket to the server that now asks, which is the one that a grant would go to. */
  adopt(id: string, serverId: string): void {
    this.store.run("UPDATE tickets SET server_id = ? WHERE id = ? AND status = 'pending'", serverId, id);
  }

  /** Records the person's answer. False if the ticket is no longer open, or does not offer that level. */
  decide(id: string, decision: Decision, channel: Channel): boolean {
    return this.store.transaction(() => {
      const ticket = this.get(id);
      if (ticket === undefined || !this.isOpen(id)) return false;
      if (decision === "session" && !ticket.request.session) return false;
      const [status, level] = decision === "deny" ? ["denied", null] : ["approved", decision];
      const expiry = Date.now() + ticket.expires_at - ticket.created_at;
      this.store.run(
        "UPDATE tickets SET status = ?, level = ?, channel = ?, expires_at = ? WHERE id = ?",
        status,
        level,
        channel,
        expiry,
        id,
      );
      if (
        decision !== "deny" && leavesGrant(ticket.request, decision) &&
        runningServers(this.store).some((server) => server.id === ticket.server_id)
      ) {
        new Grants(this.store).give(ticket, decision);
        // The grant replaces the ticket, so that revoking the grant leaves no approval behind.
        this.spend(id);
      }
      return true;
    });
  }

  /** Claims a ticket's answer. Of several calls that try, exactly one succeeds. */
  spend(id: string): boolean {
    return this.store.run("UPDATE tickets SET spent = 1 WHERE id = ? AND NOT spent", id) === 1;
  }

  refund(id: string): void {
    this.store.run("UPDATE tickets SET spent = 0 WHERE id = ? AND status = 'approved'", id);
  }

  /** Closes a ticket at the caller's request. The caller is not told of it as a denial later. */
  withdraw(id: string): void {
    if (this.decide(id, "deny", "agent")) this.spend(id);
  }

  revoke(id: string): void {
    this.store.run("UPDATE tickets SET status = 'revoked', spent = 1 WHERE id = ?", id);
  }

  countByStatus(principal: string): Record<string, number> {
    const rows = this.store.all<{ state: string; total: number }>(
      `SELECT iif(status = 'pending' AND expires_at <= ?, 'expired', status) AS state, count(*) AS total
       FROM tickets WHERE principal = ? GROUP BY state`,
      Date.now(),
      principal,
    );
    return Object.fromEntries(rows.map(({ state, total }) => [state, total]));
  }

  #where(condition: string, ...values: (string | number)[]): Ticket[] {
    return this.store.all<Row>(`SELECT * FROM tickets WHERE ${condition}`, ...values).map(fromRow);
  }
}
