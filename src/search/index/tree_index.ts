/**
 * What one worker remembers of the trees that were searched: listings, sizes and signatures. None of it is
 * used unchecked. An entry's stamp is compared on every walk, unless the system watches that entry and has
 * reported nothing.
 */
import { join } from "node:path";
import { type Listed, Listing } from "../../files/walk/listing.ts";
import type { Entry } from "../../files/walk/walker.ts";
import type { Unsearchable } from "../contents/text_reader.ts";
import type { Probe, Signature, Signatures } from "./signature.ts";
import { type Stamp, Stamps } from "../../platform/stamp.ts";

export interface FileFacts {
  readonly size: number;
  /** Epoch milliseconds. */
  readonly modified: number;
}

/** How much is indexed. Each level includes the one before. */
export type IndexLevel = "names" | "sizes" | "contents";

export const enum Watch {
  /** Not asked for yet, or already fired. */
  Wanted = -1,
  Unavailable = -2,
}

export class KnownEntry implements Listed {
  /** A `Watch`, or the number of one that was in place before `stamp` was taken. */
  watch: number = Watch.Wanted;
  /** Taken before the content was read. */
  stamp: Stamp | undefined;
  /** `unsigned` if it could not be read, or the memory budget is spent. */
  content: Signature | Unsearchable | "unsigned" | undefined;

  constructor(readonly name: string, readonly kind: Listed["kind"]) {}
}

interface KnownFolder {
  readonly stamp: Stamp;
  readonly listing: Listing<KnownEntry>;
  /** As for a file. It shows that the listing is current, but not that the path still leads to this folder. */
  watch: number;
  /** Its stamp was checked on the way down from its parent, which has not been listed again since. */
  isPathVerified: boolean;
}

export class TreeIndex {
  signatures: Signatures | undefined;
  /** Folders beyond this many entries are listed afresh each time. */
  maxEntries = 0;
  /** A listing did not fit in `maxEntries`. */
  full = false;
  /** The inodes of files that a program has mapped for writing. They can change without a sign. */
  readonly mapped = new Set<number | null | undefined>();
  readonly #folders = new Map<string, KnownFolder>();
  readonly #watched = new Map<number, KnownEntry | KnownFolder>();
  readonly #stamps = new Stamps();
  #entries = 0;
  #outdatedNames = false;
  #outdatedFiles = false;

  knows(folder: string): boolean {
    return this.#folders.has(folder);
  }

  /** For a walk from the top down. */
  list({ path, depth }: Entry): Listing {
    const known = this.#folders.get(path);
    if (known && known.watch >= 0 && known.isPathVerified && depth > 0) return known.listing;
    if (known) known.isPathVerified = false;
    const listing = this.#compare(path);
    const compared = this.#folders.get(path);
    if (compared) compared.isPathVerified = depth > 0;
    if (compared?.watch === Watch.Wanted) this.#outdatedNames = true;
    return listing;
  }

  /** The stamp of a folder that wants a watch. */
  unwatched(folder: string): Stamp | undefined {
    const known = this.#folders.get(folder);
    return known?.watch === Watch.Wanted ? known.stamp : undefined;
  }

  /** The file's size and time as they are now, or undefined if the caller must look for itself. */
  factsOf(entry: Entry): FileFacts | undefined {
    return this.current(entry)?.stamp;
  }

  /** Why the file need not be read in this search, if there is a reason. */
  skipReason(entry: Entry, probe: Probe): Unsearchable | "no match" | undefined {
    const known = this.current(entry);
    if (this.mapped.size > 0 && this.mapped.has(known?.stamp?.inode)) return undefined;
    const content = known?.content;
    if (known && content === undefined) this.#outdatedFiles = true;
    if (typeof content !== "object") return content === "unsigned" ? undefined : content;
    return this.signatures && !probe.mayMatch(this.signatures, content) ? "no match" : undefined;
  }

  /** A file's entry, after dropping any data that may be stale. */
  current(entry: Entry): KnownEntry | undefined {
    const { listed, kind } = entry;
    if (kind !== "file" || !(listed instanceof KnownEntry)) return undefined;
    if (listed.watch >= 0 && listed.stamp) return listed;
    if (listed.watch === Watch.Wanted) this.#outdatedFiles = true;
    try {
      const stamp = this.#stamps.of(entry.path);
      if (listed.stamp?.provesUnchanged(stamp)) return listed;
      listed.stamp = stamp;
    } catch {
      listed.stamp = undefined;
    }
    listed.content = undefined;
    return listed;
  }

  /** Records a watch that the main thread has just set, or could not. */
  watch(entry: Entry, watch: number): void {
    const known = entry.kind === "folder" ? this.#stillThere(entry.path) : this.current(entry);
    if (!known) return;
    // Hard links share one watch, and it can track only one of their names.
    const holder = this.#watched.get(watch);
    if (holder) holder.watch = Watch.Unavailable;
    known.watch = known.stamp ? watch : Watch.Unavailable;
    if (known.watch >= 0) this.#watched.set(watch, known);
  }

  /** Invalidates the entries whose watches fired. A watch fires only once. */
  changed(watches: readonly number[]): void {
    for (const watch of watches) {
      const known = this.#watched.get(watch);
      if (!known) continue;
      this.#watched.delete(watch);
      known.watch = Watch.Wanted;
      if (known instanceof KnownEntry) known.stamp = known.content = undefined;
    }
  }

  /** Events were lost, so every entry goes back to being compared. */
  distrustWatches(): void {
    for (const known of this.#watched.values()) known.watch = Watch.Wanted;
    this.#watched.clear();
  }

  /** Whether stale or missing data at `level` was found since the last call. */
  takeOutdated(level?: IndexLevel): boolean {
    const outdated = this.#outdatedNames || (this.#outdatedFiles && level !== "names");
    this.#outdatedNames = this.#outdatedFiles = false;
    return outdated;
  }

  /** The cached listing if the folder's stamp is unchanged, and otherwise a new one. */
  #compare(folder: string): Listing {
    const stamp = this.#stamps.of(folder);
    const known = this.#folders.get(folder);
    if (known?.stamp.provesUnchanged(stamp)) return known.listing;
    const { items } = Listing.read(folder);
    // What was read while the path led elsewhere must not be kept under this stamp.
    const wasSwapped = !stamp.isSameEntry(this.#stamps.of(folder));
    const before = new Map(known?.listing.items.map((item) => [item.name, item]));
    const isSameFolder = known?.stamp.isSameEntry(stamp);
    const listing = new Listing(items.map(({ name, kind }) => {
      const inner = kind === "folder" && this.#folders.get(join(folder, name));
      if (inner) inner.isPathVerified = false;
      const item = before.get(name);
      return isSameFolder && item?.kind === kind && before.delete(name) ? item : new KnownEntry(name, kind);
    }));
    const watch = isSameFolder && known ? known.watch : Watch.Wanted;
    this.#forget(folder, before.values());
    const fits = this.#entries + items.length <= this.maxEntries;
    if (!fits || wasSwapped) {
      this.#forget(folder, listing.items);
      this.full ||= !fits;
      return new Listing(items);
    }
    const updated = { stamp, listing, watch, isPathVerified: false };
    this.#entries += items.length;
    this.#folders.set(folder, updated);
    if (watch >= 0) this.#watched.set(watch, updated);
    return listing;
  }

  /** A folder brought up to date, unless its path has come to lead elsewhere. */
  #stillThere(folder: string): KnownFolder | undefined {
    const before = this.#folders.get(folder);
    if (!before) return undefined;
    try {
      this.#compare(folder);
    } catch {
      return undefined;
    }
    const known = this.#folders.get(folder);
    return known?.stamp.isSameEntry(before.stamp) ? known : undefined;
  }

  #forget(folder: string, gone: Iterable<KnownEntry>): void {
    const known = this.#folders.get(folder);
    this.#entries -= known?.listing.items.length ?? 0;
    this.#folders.delete(folder);
    if (known) this.#watched.delete(known.watch);
    for (const item of gone) {
      this.changed([item.watch]);
      if (item.kind !== "folder") continue;
      const inner = join(folder, item.name);
      this.#forget(inner, this.#folders.get(inner)?.listing.items ?? []);
    }
  }
}
