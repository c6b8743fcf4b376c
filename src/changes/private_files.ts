/**
 * Writes files that a feature manages itself, such as the portal's project file, as part of an approved plan.
 * They may be closed to tools or lie outside the allowed folders, and may hold a key. So each folder gets
 * workers of its own, which reach only that folder, and history keeps nothing of them.
 */
import type { Call } from "../gate/call.ts";
import type { Runtime } from "../gate/runtime.ts";
import { WorkerPool } from "../workers/pool.ts";

class FolderWorkers {
  readonly #pools = new Map<string, WorkerPool>();

  constructor(private readonly runtime: Runtime) {}

  for(folder: string): WorkerPool {
    const { settings } = this.runtime;
    const pathRules = { ...settings.pathRules, roots: [folder], readonly: [] };
    const pool = this.#pools.get(folder) ??
      new WorkerPool({ ...settings, readOnly: false, pathRules }, undefined);
    this.#pools.set(folder, pool);
    return pool;
  }

  close(): void {
    for (const pool of this.#pools.values()) pool.close();
  }
}

/** `folder` is a real path that the caller has checked. `files` gives texts by relative name; undefined deletes. */
export function writePrivateFiles(
  { server }: Call,
  folder: string,
  files: ReadonlyMap<string, string | undefined>,
): Promise<void> {
  const workers = server.service(FolderWorkers).for(folder);
  return workers.run("change.writePrivate", { folder, files: [...files] }, { timeoutMs: Infinity });
}
