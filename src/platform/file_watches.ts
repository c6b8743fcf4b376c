/**
 * Linux's inotify, asked directly. The kernel queues an event before the change returns to whoever made it, so
 * reading the queue tells of every change so far. `Deno.watchFs` delivers later, with no way to wait for it.
 */
import { Buffer } from "node:buffer";
import { statfsSync } from "node:fs";
import type { Os } from "./host.ts";

const LIBC = {
  inotify_init1: { parameters: ["i32"], result: "i32" },
  inotify_add_watch: { parameters: ["i32", "buffer", "u32"], result: "i32" },
  read: { parameters: ["i32", "buffer", "usize"], result: "isize" },
  close: { parameters: ["i32"], result: "i32", nonblocking: true },
} as const;

const IN_NONBLOCK_CLOEXEC = 0o4000 | 0o2000000;
/** IN_MODIFY, IN_ATTRIB, IN_CLOSE_WRITE, IN_DELETE_SELF, IN_MOVE_SELF, IN_DONT_FOLLOW and IN_ONESHOT. */
const FIRST_CHANGE = (0x2 | 0x4 | 0x8 | 0x400 | 0x800 | 0x2000000 | 0x80000000) >>> 0;
const IN_Q_OVERFLOW = 0x4000;
const IN_IGNORED = 0x8000;
const EVENT_BYTES = 16;

/** ext2 to 4, XFS, Btrfs, F2FS, ZFS, bcachefs, tmpfs and overlayfs. Others can change behind the kernel's back. */
const LOCAL_FILE_SYSTEMS = [
  0xef53,
  0x58465342,
  0x9123683e,
  0xf2f52010,
  0x2fc12fc1,
  0xca451a4e,
  0x1021994,
  0x794c7630,
];

/** Watches on files rather than folders, since a folder hears nothing of a write through a hard link elsewhere. */
export class FileWatches {
  readonly #libc = Deno.dlopen("libc.so.6", LIBC);
  readonly #descriptor = this.#libc.symbols.inotify_init1(IN_NONBLOCK_CLOEXEC);
  readonly #events = Buffer.alloc(64 * 1024);
  readonly #isLocal = new Map<number, boolean>();
  readonly #live = new Set<number>();

  private constructor(private readonly limit: number) {}

  /** Undefined where the system or our permissions do not allow it. */
  static async open(os: Os): Promise<FileWatches | undefined> {
    if (os !== "linux") return undefined;
    try {
      const asked = new Deno.Command("cat", {
        args: ["/proc/sys/fs/inotify/max_user_watches"],
        stdin: "null",
      });
      // The limit is shared with the person's editor and build tools.
      return new FileWatches(Number(new TextDecoder().decode((await asked.output()).stdout)) / 2);
    } catch {
      return undefined;
    }
  }

  /** The number of a watch that fires once, or undefined if this file cannot be watched with confidence. */
  add(path: string, device: number): number | undefined {
    if (!(this.#live.size < this.limit) || !this.#trusts(path, device)) return undefined;
    const watch = this.#libc.symbols.inotify_add_watch(
      this.#descriptor,
      Buffer.from(`${path}\0`),
      FIRST_CHANGE,
    );
    if (watch < 0) return undefined;
    this.#live.add(watch);
    return watch;
  }

  /** The watches that have fired since the last call, or `unknown` if the queue overflowed. */
  fired(): number[] | "unknown" {
    const events = this.#events;
    const read = () => Number(this.#libc.symbols.read(this.#descriptor, events, BigInt(events.length)));
    const watches: number[] = [];
    let overflowed = false;
    for (let length = read(); length > 0; length = read()) {
      for (let at = 0; at < length; at += EVENT_BYTES + events.readUInt32LE(at + 12)) {
        const watch = events.readInt32LE(at), mask = events.readUInt32LE(at + 4);
        if (mask & IN_Q_OVERFLOW) overflowed = true;
        if (mask & IN_IGNORED) this.#live.delete(watch);
        watches.push(watch);
      }
    }
    if (overflowed) this.#live.clear();
    return overflowed ? "unknown" : watches;
  }

  async close(): Promise<void> {
    await this.#libc.symbols.close(this.#descriptor);
    this.#libc.close();
  }

  #trusts(path: string, device: number): boolean {
    try {
      if (!this.#isLocal.has(device)) {
        this.#isLocal.set(device, device >= 0 && LOCAL_FILE_SYSTEMS.includes(statfsSync(path).type >>> 0));
      }
    } catch { /* The file has gone. The next one on this device will tell. */ }
    return this.#isLocal.get(device) ?? false;
  }
}
