/** Decides whether a plan is approved: by a delegation, an answered ticket or a grant. */
import { sha256 } from "../base/digest.ts";
import { Failure } from "../base/failure.ts";
import { OS } from "../platform/host.ts";
import { isWithin } from "../platform/paths.ts";
import type { AskingCall } from "./caller.ts";
import { requireDelegated } from "./delegation.ts";
import { type Grant, Grants } from "./grants.ts";
import type { ApprovalHost } from "./host.ts";
import { replaceOutdated } from "./outdated.ts";
import {
  type ApprovalNeed,
  CONTAINED,
  leavesGrant,
  type Operation,
  type Preview,
  type Scope,
  WRITES_ONLY,
} from "./request.ts";
import { denial } from "./ticket_reply.ts";
import { type Ticket, Tickets } from "./tickets.ts";

const MAX_PENDING = 100;

export interface Permit {
  /** For the audit. */
  readonly source: string;
  refund?(): void;
}

export interface Asking {
  readonly need: ApprovalNeed;
  readonly preview: Preview;
  /** Identifies the tool and its arguments. */
  readonly callKey: string;
}

function isFor(grant: Grant, operation: Operation, { folder, subject = "", orSubject }: Scope): boolean {
  const changesFiles = (operation === "write" || operation === "delete") && folder !== "";
  if (!changesFiles) {
    return grant.operation === operation && (grant.subject === subject || grant.subject === orSubject);
  }
  if (grant.operation === "execute") return grant.subject.startsWith(CONTAINED);
  return grant.operation === "write" && (grant.subject !== WRITES_ONLY || operation === "write");
}

/** Of the grants that cover a scope, a session grant comes first, so that a single one is not spent for nothing. */
function covering(grants: readonly Grant[], operation: Operation, scope: Scope): Grant | undefined {
  const { folder, target = folder, unconfined = false } = scope;
  const fitting = grants.filter((grant) =>
    isFor(grant, operation, scope) && Boolean(grant.unconfined) === unconfined &&
    (grant.folder === "" ? target === "" : isWithin(target, grant.folder, OS))
  );
  return fitting.find((grant) => grant.level === "session") ?? fitting[0];
}

function remoteWarning({ caller }: AskingCall): string[] {
  return caller.principal.startsWith("tunnel:")
    ? ["This request comes from the internet, through your tunnel."]
    : [];
}

export class Approvals {
  readonly tickets: Tickets;
  readonly grants: Grants;

  constructor(private readonly host: ApprovalHost) {
    this.tickets = new Tickets(host.store);
    this.grants = new Grants(host.store);
  }

  grantsOf({ caller }: AskingCall): Grant[] {
    return this.grants.heldIn(this.host.serverId).filter((grant) => grant.principal === caller.principal);
  }

  grantFor(call: AskingCall, operation: Operation, scope: Scope): Grant | undefined {
    return covering(this.grantsOf(call), operation, scope);
  }

  /** Whether a grant given since this ticket was opened lets its call go ahead when it is repeated. */
  isCovered({ server_id, principal, fingerprint, call_key, request }: Ticket): boolean {
    const { operation, session } = request;
    if (!session?.scopes.length || this.tickets.wasDenied({ principal, fingerprint, call_key }, request)) {
      return false;
    }
    const held = this.grants.heldIn(server_id).filter((grant) => grant.principal === principal);
    return session.scopes.every((scope) => covering(held, operation, scope));
  }

  /** Spends what allows this change, or returns the ticket that awaits the person. Throws if they denied it. */
  permitOrTicket(call: AskingCall, asking: Asking): Permit | Ticket {
    const { principal, delegation } = call.caller;
    const { need } = asking;
    if (delegation) {
      requireDelegated(delegation, need);
      return { source: "task mandate" };
    }
    const fingerprint = sha256(JSON.stringify([asking.callKey, need.operation, need.resources, need.basis]));
    const ticket = this.tickets.find(principal, fingerprint);
    // An answer to this exact change takes precedence over any grant, above all a denial.
    if (ticket && ticket.status !== "pending" && this.tickets.spend(ticket.id)) return this.#answered(ticket);
    // Once told of the denial, the caller may ask the person again, but not fall back on a grant.
    const wasDenied = this.tickets.wasDenied({ principal, fingerprint, call_key: asking.callKey }, need);
    const granted = wasDenied ? undefined : this.#granted(call, need);
    if (ticket?.status !== "pending") {
      return granted ??
        replaceOutdated(this.host.store, this.#open(call, asking, fingerprint), asking.callKey);
    }
    if (granted) this.tickets.revoke(ticket.id);
    else this.tickets.adopt(ticket.id, this.host.serverId);
    return granted ?? ticket;
  }

  #answered(ticket: Ticket): Permit {
    const { id, level, channel, request } = ticket;
    if (level === null) throw denial(ticket);
    // If the server that asked stopped before the answer, no grant was made, so make it for this server.
    if (leavesGrant(request, level)) this.grants.give({ ...ticket, server_id: this.host.serverId }, level);
    return { source: `${level} by ${channel}`, refund: () => this.tickets.refund(id) };
  }

  #granted(call: AskingCall, need: ApprovalNeed): Permit | undefined {
    if (!need.session?.scopes.length) return undefined;
    const held = this.grantsOf(call);
    const used = need.session.scopes.map((scope) => covering(held, need.operation, scope));
    if (!used.every((grant) => grant !== undefined)) return undefined;
    const single = [...new Set(used)].filter((grant) => grant.level === "once" && !need.standing);
    for (const grant of single) this.grants.revoke(grant.id);
    return {
      source: single.length ? "single grant" : "session grant",
      refund: () => single.forEach((grant) => this.grants.add(grant)),
    };
  }

  /** Without confinement, a changed file could make a granted command do anything, so the grant ends. */
  lapseCommandGrants(changedPaths: readonly string[]): void {
    for (const { id, folder } of this.grants.unconfined()) {
      if (changedPaths.some((path) => isWithin(path, folder, OS) || isWithin(folder, path, OS))) {
        this.grants.revoke(id);
      }
    }
  }

  #open(call: AskingCall, { need, preview }: Asking, fingerprint: string): Ticket {
    if ((this.tickets.countByStatus(call.caller.principal).pending ?? 0) >= MAX_PENDING) {
      throw new Failure(
        "limit",
        `${MAX_PENDING} requests already await the person. Wait, or withdraw some with fs_deny.`,
      );
    }
    const { basis: _, session, ...shown } = need;
    const { ticket_seconds, session_minutes } = call.config.approval;
    const redact = (value: unknown) =>
      typeof value === "string" ? this.host.redactor.redactForReview(value) : value;
    const redacted: Preview = JSON.parse(JSON.stringify(preview, (_key, value) => redact(value)));
    return this.tickets.open({
      server_id: this.host.serverId,
      principal: call.caller.principal,
      fingerprint,
      expires_at: Date.now() + ticket_seconds * 1000,
      request: {
        ...shown,
        tool: call.tool,
        preview: { ...redacted, warnings: [...remoteWarning(call), ...redacted.warnings ?? []] },
        // A command-line call exits at once, so a session grant would be of no use.
        session: this.host.transport === "cli" ? undefined : session,
        sessionMinutes: session_minutes,
      },
    });
  }
}
