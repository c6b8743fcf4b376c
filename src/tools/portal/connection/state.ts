/** What we keep about one portal in our own data folder. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { writeOwnFile } from "../../../base/own_files.ts";

export class StateFolder {
  constructor(readonly folder: string) {}

  read(name: string): string | undefined {
    const path = join(this.folder, name);
    return existsSync(path) ? Deno.readTextFileSync(path) : undefined;
  }

  write(name: string, text: string): void {
    writeOwnFile(join(this.folder, name), text);
  }

  /** Runs `work` while no other call, in any of the person's servers, writes to this portal. */
  async exclusively<T>(work: () => Promise<T>): Promise<T> {
    await Deno.mkdir(this.folder, { recursive: true, mode: 0o700 });
    using lock = await Deno.open(join(this.folder, "lock"), { create: true, write: true, mode: 0o600 });
    await lock.lock(true);
    return await work();
  }
}
