/**
 * One job's use of the index. No record is used unchecked: its stamp is compared with the disk, unless the
 * system watches that entry and has reported nothing. A record is found only by the path of an entry that the
 * walk has allowed, so the index cannot show one that the policy hides.
 */
import { basename, dirname } from "node:path";
import { entryAt } from "../../base/presence.ts";
import type { Entry, Place } from "../../files/walk/entry.ts";
import { Listing } from "../../files/walk/listing.ts";
import { Stamp } from "../../platform/stamp.ts";
import type { JobContext } from "../../workers/job.ts";
import type { Unsearchable } from "../contents/text_reader.ts";
import { Listings } from "./listings.ts";
import { isListing, type Key, keyOf, Kind, type Records } from "./records.ts";
import type { Probe } from "./signature.ts";
import { Table, type TableMemory } from "./table.ts";
import { stateOf, UNWATCHABLE, type WatchState } from "./tickets.ts";

/** Reading this many bytes takes about as long as opening a file. */
const BYTES_PER_MISS = 32 * 1024;

/** How much is indexed. Each level includes the one before. */
export type IndexLevel = "names" | "sizes" | "contents";

/** What a job is given. Its memory is shared, not copied. */
export interface IndexView {
  readonly table: TableMemory;
  readonly seed: Key;
  /** Undefined where files are not watched. */
  readonly board: Int32Array | undefined;
  /** The inodes of files that a program has mapped for writing. They can change without a sign. */
  readonly mapped: ReadonlySet<number | null>;
  readonly level: IndexLevel;
  /** It has only just been loaded. What is kept for later calls would slow this one, by making the heap grow. */
  readonly isFirstUse: boolean;
}

export interface FileFacts {
  readonly size: number;
  /** Epoch milliseconds. */
  readonly modified: number;
}

export class IndexReader {
  /** How much work an update of the index would have saved, in files and folders. */
  missed = 0;
  readonly records: Records;
  readonly #table: Table;
  readonly #listings: Listings;
  /** What the keys of a folder's entries start from, by `Place.folder`. */
  readonly #stems = new Map<string, Key | undefined>();
  #last: { readonly place: Place; readonly stem: Key | undefined } | undefined;

  constructor(readonly view: IndexView, context: JobContext) {
    this.#table = new Table(view.table);
    this.records = this.#table.records;
    this.#listings = context.singleton(Listings);
  }

  list(folder: Entry): Listing {
    const at = this.current(folder);
    if (at === 0) return Listing.read(folder.path);
    const stem = this.#stem(folder.path, this.records.stamp(at));
    this.#stems.set(folder.depth === 0 ? "" : `${folder.relative}/`, stem);
    return this.#listings.at(this.view.table.id, this.records, at, !this.view.isFirstUse);
  }

  /** The file's size and time as they are now, or undefined if the caller must look for itself. */
  factsOf(entry: Entry): FileFacts | undefined {
    if (entry.kind !== "file" || !this.view.board) return undefined;
    const at = this.#find(entry);
    if (at !== 0 && this.#watchOf(at) === "quiet") return this.records.stamp(at);
    if (this.view.level !== "names" && (at === 0 || this.wantsWatch(at))) this.missed++;
  }

  /** Why the file need not be read in this search, if there is a reason. */
  skipReason(file: Entry, probe: Probe): Unsearchable | "no match" | undefined {
    const { records, view: { mapped } } = this;
    const at = this.current(file);
    if (at === 0 || (mapped.size > 0 && mapped.has(records.stamp(at).inode))) return undefined;
    const kind = records.kind(at);
    if (kind !== Kind.Signed) {
      return kind === Kind.Binary ? "binary" : kind === Kind.Large ? "large" : undefined;
    }
    return probe.mayMatch(records.bytes, records.payloadStart(at), records.payloadLength(at))
      ? undefined
      : "no match";
  }

  /** Where the entry's record is, or 0 unless it is current and has what the level needs. */
  current(entry: Entry): number {
    const at = this.#find(entry);
    const isEnough = at !== 0 && (this.view.level !== "contents" || this.records.kind(at) !== Kind.Size);
    const watch = isEnough ? this.#watchOf(at) : "fired";
    if (watch === "quiet") return at;
    const info = watch === "unwatched" ? entry.info ??= entryAt(entry.path) : undefined;
    if (info && this.records.isUnchanged(at, info)) {
      if (this.wantsWatch(at)) this.missed++;
      return at;
    }
    this.missed += 1 + (at === 0 ? 0 : this.records.stamp(at).size / BYTES_PER_MISS);
    return 0;
  }

  wantsWatch(at: number): boolean {
    return this.view.board !== undefined && this.records.ticket(at) !== UNWATCHABLE &&
      this.#watchOf(at) !== "quiet";
  }

  /** Undefined if the entry's folder has gone, or is one that we may not look at. */
  keyOf(entry: Entry): Key | undefined {
    const { place } = entry;
    if (entry.depth === 0) {
      const stem = this.#stemAbove(entry);
      return stem && keyOf(basename(entry.path), stem);
    }
    if (this.#last?.place !== place) {
      this.#last = {
        place,
        stem: this.#stems.getOrInsertComputed(place.folder, () => this.#stemAbove(entry)),
      };
    }
    return this.#last.stem && keyOf(entry.name, this.#last.stem);
  }

  /** A watch follows its entry and not the path, so another folder at this path must lead to other records. */
  #stem(folder: string, { device, inode, mode }: Stamp): Key {
    return keyOf(`${folder}\0${device} ${inode} ${mode}\0`, this.view.seed);
  }

  #stemAbove({ path }: Entry): Key | undefined {
    const folder = dirname(path), info = entryAt(folder);
    return info && this.#stem(folder, new Stamp(info, 0));
  }

  #find(entry: Entry): number {
    const key = this.keyOf(entry);
    const at = key ? this.#table.find(key) : 0;
    return at !== 0 && isListing(this.records.kind(at)) === (entry.kind === "folder") ? at : 0;
  }

  #watchOf(at: number): WatchState {
    return stateOf(this.records.ticket(at), this.view.board);
  }
}
