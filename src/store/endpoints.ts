/** The addresses at which running processes of ours can be reached. */
import { runningServers } from "./servers.ts";
import type { Store } from "./store.ts";

export interface Endpoint {
  readonly server_id: string;
  readonly kind: "loopback" | "tunnel";
  /** Such as `http://127.0.0.1:3778`. It never holds a key. */
  readonly origin: string;
}

/** The address stays on record for as long as its process runs. */
export function announceEndpoint(store: Store, { server_id, kind, origin }: Endpoint): void {
  store.maintain(() => {
    store.run("DELETE FROM endpoints WHERE server_id NOT IN (SELECT id FROM servers)");
    store.run("INSERT OR REPLACE INTO endpoints VALUES (?, ?, ?)", server_id, kind, origin);
  });
}

export function liveEndpoints(store: Store, kind: Endpoint["kind"]): Endpoint[] {
  const alive = new Set(runningServers(store).map((server) => server.id));
  return store.all<Endpoint>("SELECT * FROM endpoints WHERE kind = ? ORDER BY rowid", kind)
    .filter((endpoint) => alive.has(endpoint.server_id));
}
