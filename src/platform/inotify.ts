/**
 * Linux's inotify, asked directly. The kernel queues an event before the change returns to whoever made it, so
 * reading the queue tells of every change so far. `Deno.watchFs` delivers later, with no way to wait for it.
 */
import { Buffer } from "node:buffer";
import { statfsSync } from "node:fs";
import { orUndefined } from "../base/failure.ts";
import type { Os } from "./host.ts";

const LIBC = {
  inotify_init1: { parameters: ["i32"], result: "i32" },
  inotify_add_watch: { parameters: ["i32", "buffer", "u32"], result: "i32" },
  read: { parameters: ["i32", "buffer", "usize"], result: "isize" },
  close: { parameters: ["i32"], result: "i32", nonblocking: true },
} as const;

const IN_NONBLOCK_CLOEXEC = 0o4000 | 0o2000000;
const EVENT_BYTES = 16;

const LOCAL_FILE_SYSTEMS = Object.values({
  ext: 0xef53,
  xfs: 0x58465342,
  btrfs: 0x9123683e,
  f2fs: 0xf2f52010,
  zfs: 0x2fc12fc1,
  bcachefs: 0xca451a4e,
  tmpfs: 0x1021994,
  overlay: 0x794c7630,
});

/** Other file systems, such as network ones, can change without an event. Throws if `path` cannot be looked at. */
export function isWatchable(path: string): boolean {
  return LOCAL_FILE_SYSTEMS.includes(statfsSync(path).type >>> 0);
}

export interface WatchEvent {
  readonly watch: number;
  readonly mask: number;
}

export class Inotify {
  readonly #events = Buffer.alloc(64 * 1024);

  private constructor(
    private readonly libc: Deno.DynamicLibrary<typeof LIBC>,
    private readonly descriptor: number,
  ) {}

  /** Undefined where the system or our permissions do not allow it. */
  static open(os: Os): Inotify | undefined {
    const libc = os === "linux" ? orUndefined(() => Deno.dlopen("libc.so.6", LIBC)) : undefined;
    if (!libc) return undefined;
    const descriptor = libc.symbols.inotify_init1(IN_NONBLOCK_CLOEXEC);
    return descriptor < 0 ? void libc.close() : new Inotify(libc, descriptor);
  }

  /** The watch's number, or undefined if the kernel refuses. */
  add(path: string, mask: number): number | undefined {
    const watch = this.libc.symbols.inotify_add_watch(this.descriptor, Buffer.from(`${path}\0`), mask);
    return watch < 0 ? undefined : watch;
  }

  /** Empties the queue. */
  take(): WatchEvent[] {
    const events = this.#events;
    const read = () => Number(this.libc.symbols.read(this.descriptor, events, BigInt(events.length)));
    const taken: WatchEvent[] = [];
    for (let length = read(); length > 0; length = read()) {
      for (let at = 0; at < length; at += EVENT_BYTES + events.readUInt32LE(at + 12)) {
        taken.push({ watch: events.readInt32LE(at), mask: events.readUInt32LE(at + 4) });
      }
    }
    return taken;
  }

  async close(): Promise<void> {
    await this.libc.symbols.close(this.descriptor);
    this.libc.close();
  }
}
