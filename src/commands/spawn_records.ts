/** Background processes, recorded so that a later server can find those that outlived theirs. */
import { join } from "node:path";
import * as z from "zod";
import type { Redactor } from "../policy/redactor.ts";
import { importOnce, type ImportReport } from "../store/python/import.ts";
import { runningServers } from "../store/servers.ts";
import type { Store } from "../store/store.ts";

export interface SpawnRecord {
  readonly id: string;
  readonly pid: number;
  /** With the pid, this is the process's identity: pids are reused. */
  readonly started_at: number;
  /** Null for a process of the Python server. */
  readonly server_id: string | null;
  readonly owner_pid: number;
  readonly principal: string;
  readonly command: string;
}

const PYTHON_RECORD = z.object({
  spawn_id: z.string(),
  pid: z.int(),
  owner_pid: z.int().nullish(),
  command: z.string().nullish(),
  /** In seconds since the epoch, or as a date. */
  started_at: z.union([z.number().transform((seconds) => seconds * 1000), z.string().transform(Date.parse)])
    .nullish(),
  status: z.string(),
});

export class SpawnRecords {
  constructor(private readonly store: Store) {}

  add({ id, pid, started_at, server_id, owner_pid, principal, command }: SpawnRecord): void {
    const values = [id, pid, started_at, server_id, owner_pid, principal, command];
    this.store.run("INSERT OR IGNORE INTO spawns VALUES (?, ?, ?, ?, ?, ?, ?)", ...values);
  }

  remove(id: string): void {
    this.store.run("DELETE FROM spawns WHERE id = ?", id);
  }

  /** Those whose server is gone. The processes themselves may be too. */
  ownerless(principal: string): SpawnRecord[] {
    const alive = new Set<string | null>(runningServers(this.store).map(({ id }) => id));
    return this.store.all<SpawnRecord>(
      "SELECT * FROM spawns WHERE principal = ? ORDER BY started_at",
      principal,
    )
      .filter(({ server_id }) => !alive.has(server_id));
  }

  importPython(principal: string, redactor: Redactor): ImportReport | undefined {
    const file = join(this.store.locations.data, "spawned_processes.jsonl");
    return importOnce(this.store, { file, schema: PYTHON_RECORD }, (records) => {
      for (const [id, last] of new Map(records.map((record) => [record.spawn_id, record]))) {
        if (last.status === "killed" || !last.started_at) continue;
        this.add({
          id,
          pid: last.pid,
          started_at: Math.round(last.started_at),
          server_id: null,
          owner_pid: last.owner_pid ?? 0,
          principal,
          command: redactor.redact(last.command ?? ""),
        });
      }
    });
  }
}
