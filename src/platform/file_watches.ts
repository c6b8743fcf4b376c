import type { Os } from "./host.ts";
import { Inotify, isWatchable } from "./inotify.ts";

/** IN_MODIFY, IN_ATTRIB, IN_CLOSE_WRITE, IN_DELETE_SELF, IN_MOVE_SELF, IN_DONT_FOLLOW and IN_ONESHOT. */
const FIRST_CHANGE = (0x2 | 0x4 | 0x8 | 0x400 | 0x800 | 0x2000000 | 0x80000000) >>> 0;
const IN_Q_OVERFLOW = 0x4000;
const IN_IGNORED = 0x8000;

/** Watches on files rather than folders, since a folder hears nothing of a write through a hard link elsewhere. */
export class FileWatches {
  readonly #isLocal = new Map<number, boolean>();
  readonly #live = new Set<number>();

  private constructor(private readonly inotify: Inotify, private readonly limit: number) {}

  /** Undefined where the system or our permissions do not allow it. */
  static async open(os: Os): Promise<FileWatches | undefined> {
    const inotify = Inotify.open(os);
    if (inotify === undefined) return undefined;
    try {
      const asked = new Deno.Command("cat", {
        args: ["/proc/sys/fs/inotify/max_user_watches"],
        stdin: "null",
      });
      // The limit is shared with the person's editor and build tools.
      return new FileWatches(inotify, Number(new TextDecoder().decode((await asked.output()).stdout)) / 2);
    } catch {
      return void await inotify.close();
    }
  }

  /** The number of a watch that fires once, or undefined if this file cannot be watched with confidence. */
  add(path: string, device: number): number | undefined {
    if (!(this.#live.size < this.limit) || !this.#trusts(path, device)) return undefined;
    const watch = this.inotify.add(path, FIRST_CHANGE);
    if (watch !== undefined) this.#live.add(watch);
    return watch;
  }

  /** The watches that have fired since the last call, or `unknown` if the queue overflowed. */
  fired(): number[] | "unknown" {
    const events = this.inotify.take();
    for (const { watch, mask } of events) if (mask & IN_IGNORED) this.#live.delete(watch);
    if (!events.some(({ mask }) => mask & IN_Q_OVERFLOW)) return events.map(({ watch }) => watch);
    this.#live.clear();
    return "unknown";
  }

  close(): Promise<void> {
    return this.inotify.close();
  }

  #trusts(path: string, device: number): boolean {
    try {
      if (!this.#isLocal.has(device)) this.#isLocal.set(device, device >= 0 && isWatchable(path));
    } catch { /* The file has gone. The next one on this device will tell. */ }
    return this.#isLocal.get(device) ?? false;
  }
}
