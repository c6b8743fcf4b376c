import { dirname } from "node:path";
import type { Os } from "./host.ts";
import { Inotify, isWatchable, type WatchEvent } from "./inotify.ts";
import { MountWatch } from "./mounts.ts";
import { outputOf } from "./programs.ts";

/** IN_MOVE_SELF and IN_DONT_FOLLOW. */
const MOVED = 0x800 | 0x2000000;
/** IN_ATTRIB, IN_DELETE_SELF and IN_ONESHOT. */
const ANY_ENTRY = MOVED | 0x4 | 0x400 | 0x80000000;
/** IN_MODIFY and IN_CLOSE_WRITE. */
const FILE_CHANGE = (ANY_ENTRY | 0x2 | 0x8) >>> 0;
/** IN_MOVED_FROM, IN_MOVED_TO, IN_CREATE and IN_DELETE. */
const FOLDER_CHANGE = (ANY_ENTRY | 0x40 | 0x80 | 0x100 | 0x200) >>> 0;
const IN_ONLYDIR = 0x1000000;
const IN_Q_OVERFLOW = 0x4000;
const IN_IGNORED = 0x8000;

export interface Watched {
  readonly path: string;
  readonly device: number;
  readonly isFolder: boolean;
}

/** One queue of events, and the watches that the kernel holds for it. */
class Queue {
  readonly live = new Set<number>();

  constructor(readonly inotify: Inotify) {}

  add(path: string, mask: number): number | undefined {
    const watch = this.inotify.add(path, mask);
    if (watch !== undefined) this.live.add(watch);
    return watch;
  }

  take(): WatchEvent[] {
    const events = this.inotify.take();
    for (const { watch, mask } of events) if (mask & IN_IGNORED) this.live.delete(watch);
    if (events.some(isOverflow)) this.live.clear();
    return events;
  }
}

const isOverflow = ({ mask }: WatchEvent): boolean => (mask & IN_Q_OVERFLOW) !== 0;

/**
 * Each file has a watch of its own, since a folder's watch misses a write through a hard link elsewhere.
 * A watch follows its entry, not the path, so all are void once a folder on the way moves or a mount changes.
 */
export class FileWatches {
  readonly #isLocal = new Map<number, boolean>();

  private constructor(
    private readonly changes: Queue,
    private readonly moves: Queue,
    private readonly mounts: MountWatch,
    private readonly limit: number,
  ) {}

  /** Undefined where the system or our permissions do not allow it. */
  static async open(os: Os): Promise<FileWatches | undefined> {
    const [changes, moves] = [Inotify.open(os), Inotify.open(os)];
    try {
      const allowed = changes && moves &&
        await outputOf("/bin/cat", ["/proc/sys/fs/inotify/max_user_watches"]);
      if (allowed) {
        // The limit is shared with the person's editor and build tools.
        return new FileWatches(new Queue(changes), new Queue(moves), MountWatch.open(), Number(allowed) / 2);
      }
    } catch { /* Entries are compared instead. */ }
    await Promise.all([changes?.close(), moves?.close()]);
  }

  /**
   * For each entry, the number of a watch that fires once, or undefined if it cannot be watched with
   * confidence. The folders above it are watched for moves as far up as `isOurs` allows.
   */
  add(entries: readonly Watched[], isOurs: (folder: string) => boolean): (number | undefined)[] {
    const pinned = new Map<string, boolean>();
    const pin = (folder: string): boolean => {
      if (folder === dirname(folder) || !isOurs(folder)) return true;
      return pinned.getOrInsertComputed(dirname(folder), pin) &&
        this.moves.add(folder, MOVED | IN_ONLYDIR) !== undefined;
    };
    return entries.map(({ path, device, isFolder }) => {
      const hasRoom = this.changes.live.size + this.moves.live.size < this.limit;
      if (!hasRoom || !this.#trusts(path, device) || !pinned.getOrInsertComputed(dirname(path), pin)) {
        return undefined;
      }
      return this.changes.add(path, isFolder ? FOLDER_CHANGE : FILE_CHANGE);
    });
  }

  /** The watches that have fired since the last call, or `unknown` if none can be trusted any longer. */
  fired(): number[] | "unknown" {
    const events = this.changes.take();
    const hasMoved = this.moves.take().some(({ mask }) => !(mask & IN_IGNORED));
    if (!this.mounts.takeChanged() && !hasMoved && !events.some(isOverflow)) {
      return events.map(({ watch }) => watch);
    }
    this.#isLocal.clear();
    return "unknown";
  }

  async close(): Promise<void> {
    this.mounts.close();
    await Promise.all([this.changes.inotify.close(), this.moves.inotify.close()]);
  }

  #trusts(path: string, device: number): boolean {
    try {
      if (!this.#isLocal.has(device)) this.#isLocal.set(device, device >= 0 && isWatchable(path));
    } catch { /* The entry has gone. The next one on this device will tell. */ }
    return this.#isLocal.get(device) ?? false;
  }
}
