/** Writing files that are ours to keep: config, keys. The person's files change only through the gate. */
import { dirname } from "node:path";
import { rmSync, writeFileSync } from "node:fs";
import { attempting } from "./failure.ts";

/** Replaces a file all at once, also under a crash. */
export function writeOwnFile(path: string, content: string | Uint8Array, mode = 0o600): void {
  const draft = `${path}.${Deno.pid}.tmp`;
  attempting(`write ${path}`, () => {
    Deno.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    try {
      writeFileSync(draft, content, { mode, flush: true });
      Deno.renameSync(draft, path);
    } catch (error) {
      rmSync(draft, { force: true });
      throw error;
    }
  });
}

/** Runs brief, synchronous work on `path` while no other personal-mcp process does. */
export function withFileLock<T>(path: string, work: () => T): T {
  Deno.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  using lock = Deno.openSync(`${path}.lock`, { create: true, write: true, mode: 0o600 });
  lock.lockSync(true);
  return work();
}
