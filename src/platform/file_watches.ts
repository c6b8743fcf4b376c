import type { Os } from "./host.ts";
import { Inotify, isWatchable } from "./inotify.ts";
import { MountWatch } from "./mounts.ts";

/** IN_ATTRIB, IN_DELETE_SELF, IN_MOVE_SELF, IN_DONT_FOLLOW and IN_ONESHOT. */
const ANY_ENTRY = 0x4 | 0x400 | 0x800 | 0x2000000 | 0x80000000;
/** IN_MODIFY and IN_CLOSE_WRITE. */
const FILE_CHANGE = (ANY_ENTRY | 0x2 | 0x8) >>> 0;
/** IN_MOVED_FROM, IN_MOVED_TO, IN_CREATE and IN_DELETE. */
const FOLDER_CHANGE = (ANY_ENTRY | 0x40 | 0x80 | 0x100 | 0x200) >>> 0;
const IN_Q_OVERFLOW = 0x4000;
const IN_IGNORED = 0x8000;

export interface Watched {
  readonly path: string;
  readonly device: number;
  readonly isFolder: boolean;
}

/** Each file has a watch of its own, since a folder hears nothing of a write through a hard link elsewhere. */
export class FileWatches {
  readonly #isLocal = new Map<number, boolean>();
  readonly #live = new Set<number>();

  private constructor(
    private readonly inotify: Inotify,
    private readonly mounts: MountWatch,
    private readonly limit: number,
  ) {}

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
      const limit = Number(new TextDecoder().decode((await asked.output()).stdout)) / 2;
      return new FileWatches(inotify, MountWatch.open(), limit);
    } catch {
      return void await inotify.close();
    }
  }

  /** The number of a watch that fires once, or undefined if this entry cannot be watched with confidence. */
  add({ path, device, isFolder }: Watched): number | undefined {
    if (!(this.#live.size < this.limit) || !this.#trusts(path, device)) return undefined;
    const watch = this.inotify.add(path, isFolder ? FOLDER_CHANGE : FILE_CHANGE);
    if (watch !== undefined) this.#live.add(watch);
    return watch;
  }

  /** The watches that have fired since the last call, or `unknown` if the queue overflowed or a mount changed. */
  fired(): number[] | "unknown" {
    const events = this.inotify.take();
    for (const { watch, mask } of events) if (mask & IN_IGNORED) this.#live.delete(watch);
    const overflowed = events.some(({ mask }) => mask & IN_Q_OVERFLOW);
    if (!this.mounts.takeChanged() && !overflowed) return events.map(({ watch }) => watch);
    if (overflowed) this.#live.clear();
    this.#isLocal.clear();
    return "unknown";
  }

  close(): Promise<void> {
    this.mounts.close();
    return this.inotify.close();
  }

  #trusts(path: string, device: number): boolean {
    try {
      if (!this.#isLocal.has(device)) this.#isLocal.set(device, device >= 0 && isWatchable(path));
    } catch { /* The file has gone. The next one on this device will tell. */ }
    return this.#isLocal.get(device) ?? false;
  }
}
