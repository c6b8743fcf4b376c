/** Which servers are running. Each holds a file lock, which the OS frees on any exit and no pid can fake. */
import { join, resolve } from "node:path";
import { randomId } from "../base/digest.ts";
import type { Overrides, Settings } from "../config/settings.ts";
import { expandHome } from "../platform/paths.ts";
import type { Store } from "./store.ts";

export type Transport = "stdio" | "http" | "cli";

export interface ServerRecord {
  readonly id: string;
  readonly pid: number;
  readonly transport: Transport;
  readonly started_at: number;
  /** What its command line adds to the config, with full paths. */
  readonly overrides: Overrides;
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

function withFullPaths({ overrides, host, locations }: Settings): Overrides {
  return {
    ...overrides,
    config: overrides.config && locations.configFile,
    folders: overrides.folders?.map((folder) => resolve(expandHome(folder, host))),
  };
}

export function registerServer(store: Store, transport: Transport, settings: Settings): Registration {
  const id = randomId("srv");
  const startedAt = Date.now();
  let lock: Deno.FsFile | undefined;
  const overrides = JSON.stringify(withFullPaths(settings));
  store.maintain(() => {
    Deno.mkdirSync(lockFolder(store), { recursive: true, mode: 0o700 });
    lock ??= openLock(store, id);
    lock.lockSync(true);
    store.run(
      "INSERT OR IGNORE INTO servers VALUES (?, ?, ?, ?, ?)",
      id,
      Deno.pid,
      transport,
      startedAt,
      overrides,
    );
    for (const root of settings.pathRules.roots) {
      store.run("INSERT OR IGNORE INTO served_folders VALUES (?)", root);
    }
  });
  return {
    id,
    end() {
      store.ifAvailable(() => forget(store, id), () => {});
      lock?.close();
    },
  };
}

/** The servers that are alive now. Dead ones are forgotten, with their grants. */
export function runningServers(store: Store): ServerRecord[] {
  const rows = store.all<Omit<ServerRecord, "overrides"> & { overrides: string }>(
    "SELECT * FROM servers ORDER BY started_at",
  );
  return rows.filter(({ id }) => {
    const lock = openLock(store, id);
    const alive = !lock.tryLockSync(false);
    lock.close();
    if (!alive) forget(store, id);
    return alive;
  }).map((row) => ({ ...row, overrides: JSON.parse(row.overrides) }));
}

/** Every folder that a server was allowed when it started, whether or not it still runs. */
export function servedFolders(store: Store): string[] {
  return store.all<{ folder: string }>("SELECT folder FROM served_folders").map(({ folder }) => folder);
}
