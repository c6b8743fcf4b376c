/**
 * Tells at once whether any of many folders has gained or lost an entry. Linux queues an inotify event
 * before the call that caused it returns, so an empty queue proves that nothing has. `Deno.watchFs` hands
 * events on later, from another thread, and can prove no such thing.
 */
import { statfsSync } from "node:fs";
import { errorCode } from "./failure.ts";
import { OS } from "./host.ts";

const SYMBOLS = {
  inotify_init1: { parameters: ["i32"], result: "i32" },
  inotify_add_watch: { parameters: ["i32", "buffer", "u32"], result: "i32" },
  read: { parameters: ["i32", "buffer", "usize"], result: "isize" },
  close: { parameters: ["i32"], result: "i32" },
} as const;
const NONBLOCK_CLOEXEC = 0x80800;
/** Attributes, moves in and out, creation, deletion, and the folder's own move or deletion. */
const NAME_EVENTS = 0xfc4;
/** Watches are a budget that all of the person's programs share. */
const MAX_WATCHES = 20_000;
/** ext, xfs, btrfs, tmpfs, overlay, f2fs, zfs. Other file systems may be changed from another machine. */
const LOCAL_FILE_SYSTEMS = [0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0xf2f52010, 0x2fc12fc1];

export class FolderWatch {
  #libc: Deno.DynamicLibrary<typeof SYMBOLS> | undefined;
  #descriptor = -1;
  #newest = 0;
  #unsure = true;
  readonly #events = new Uint8Array(16_384);

  constructor() {
    try {
      if (OS === "linux") this.#libc = Deno.dlopen("libc.so.6", SYMBOLS);
      this.#descriptor = this.#libc?.symbols.inotify_init1(NONBLOCK_CLOEXEC) ?? -1;
    } catch {
      // Without it, every answer is "may have changed".
    }
  }

  /** Adds folders to the `total` that matter. If one cannot be watched, the watch gives up for good. */
  add(folders: readonly string[], total: number): void {
    if (total > MAX_WATCHES) this.close();
    for (const folder of folders) {
      const type = this.#descriptor < 0 ? undefined : fileSystemOf(folder);
      if (type === undefined) continue;
      const name = new TextEncoder().encode(`${folder}\0`);
      const id = this.#libc?.symbols.inotify_add_watch(this.#descriptor, name, NAME_EVENTS) ?? -1;
      if (id < 0 || !LOCAL_FILE_SYSTEMS.includes(type)) return this.close();
      // It may have changed between being listed and being watched.
      if (id > this.#newest) [this.#newest, this.#unsure] = [id, true];
    }
  }

  /** Whether anything may have changed since the last time that this was asked. */
  takeChanged(): boolean {
    if (this.#libc === undefined || this.#descriptor < 0) return true;
    let changed = this.#unsure;
    this.#unsure = false;
    const size = BigInt(this.#events.length);
    while (this.#libc.symbols.read(this.#descriptor, this.#events, size) > 0) changed = true;
    return changed;
  }

  close(): void {
    if (this.#descriptor >= 0) this.#libc?.symbols.close(this.#descriptor);
    this.#libc?.close();
    [this.#libc, this.#descriptor] = [undefined, -1];
  }
}

function fileSystemOf(folder: string): number | undefined {
  try {
    return statfsSync(folder).type >>> 0;
  } catch (error) {
    // A folder that has gone is an event in its parent.
    return errorCode(error) === "ENOENT" ? undefined : 0;
  }
}
