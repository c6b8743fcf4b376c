import { runningServers } from "../store/servers.ts";
import type { Store } from "../store/store.ts";
import type { Level, Operation } from "./request.ts";
import type { Ticket } from "./tickets.ts";

export interface Grant {
  readonly id: number;
  readonly server_id: string;
  readonly principal: string;
  readonly operation: Operation;
  readonly folder: string;
  readonly subject: string;
  readonly unconfined: 0 | 1;
  readonly level: Level;
  readonly given_at: number;
  readonly expires_at: number;
}

/** Standing permissions. Each belongs to one run of one server, so a restart ends it. */
export class Grants {
  constructor(private readonly store: Store) {}

  give({ server_id, principal, request }: Ticket, level: Level): void {
    const given_at = Date.now();
    const expires_at = given_at + request.sessionMinutes * 60_000;
    const scopes = new Map(
      request.session?.scopes.map((scope) => [`${scope.folder}\0${scope.subject}`, scope]),
    );
    // One grant covers all undoable file changes, whichever kind was asked about.
    const operation = request.operation === "delete" ? "write" : request.operation;
    const common = { server_id, principal, operation, level, given_at, expires_at };
    for (const { folder, subject = "", unconfined } of scopes.values()) {
      this.add({ ...common, folder, subject, unconfined: unconfined ? 1 : 0 });
    }
  }

  add(grant: Omit<Grant, "id">): void {
    this.store.run(
      "INSERT INTO grants VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      grant.server_id,
      grant.principal,
      grant.operation,
      grant.folder,
      grant.subject,
      grant.level,
      grant.expires_at,
      grant.unconfined,
      grant.given_at,
    );
  }

  heldIn(serverId: string): Grant[] {
    return this.store.all<Grant>(
      "SELECT * FROM grants WHERE server_id = ? AND expires_at > ?",
      serverId,
      Date.now(),
    );
  }

  /** Across all servers. */
  unconfined(): Grant[] {
    return this.store.all<Grant>("SELECT * FROM grants WHERE unconfined");
  }

  /** The grants of every running server. */
  active(): Grant[] {
    return runningServers(this.store).flatMap((server) => this.heldIn(server.id));
  }

  revoke(id: number): boolean {
    return this.store.run("DELETE FROM grants WHERE id = ?", id) === 1;
  }
}
