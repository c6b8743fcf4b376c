/** Which servers are running. Each holds a file lock, which the OS frees on any exit and no pid can fake. */
import { join } from "node:path";
import { randomId } from "../base/digest.ts";
import type { Store } from "./store.ts";

export type Transport = "stdio" | "http" | "cli";

export interface ServerRecord {
  readonly id: string;
  readonly pid: number;
  readonly transport: Transport;
  readonly started_at: number;
}

export interface Registration {
  readonly id: string;
  end(): void;
}

const lockFolder = (store: Store): string => join(store.locations.data, "servers");

function openLock(store: Store, id: string): Deno.FsFile {
  return Deno.openSync(join(lockFolder(store), id), { create: true, write: true, mode: 0o600 });
}

function forget(store: Store, id: string): void {
  store.run("DELETE FROM servers WHERE id = ?", id);
  store.run("DELETE FROM grants WHERE server_id = ?", id);
  try {
    Deno.removeSync(join(lockFolder(store), id));
  } catch {
    // Another server noticed first.
  }
}

export function registerServer(store: Store, transport: Transport): Registration {
  const id = randomId("srv");
  Deno.mkdirSync(lockFolder(store), { recursive: true, mode: 0o700 });
  const lock = openLock(store, id);
  lock.lockSync(true);
  store.run("INSERT INTO servers VALUES (?, ?, ?, ?)", id, Deno.pid, transport, Date.now());
  return {
    id,
    end() {
      lock.close();
      forget(store, id);
    },
  };
}

/** The servers that are alive now. Dead ones are forgotten, with their grants. */
export function runningServers(store: Store): ServerRecord[] {
  return store.all<ServerRecord>("SELECT * FROM servers ORDER BY started_at").filter(({ id }) => {
    const lock = openLock(store, id);
    const alive = !lock.tryLockSync(false);
    lock.close();
    if (!alive) forget(store, id);
    return alive;
  });
}
