/**
 * The files of a large repository that are as git's index describes them. The index has each one's id, size and
 * times, so they are not read, and take a few numbers each. Workers share the table's memory.
 */
import { Buffer } from "node:buffer";
import { indexEntries, IndexEntry } from "../../../git/index_file.ts";
import { Stamp } from "../../../platform/stamp.ts";

/** What is known of all the files of one folder. */
export const enum Checked {
  No,
  /** The survey for this scan found them unchanged. */
  BySurvey,
  /** They are unchanged until one of their watches fires. */
  ByWatches,
}

/** Folders and files are known by their numbers. The files of one folder are numbered in a row. */
export interface TableData {
  /** The work tree. */
  readonly top: string;
  readonly index: SharedArrayBuffer;
  /** Relative paths. */
  readonly folders: readonly string[];
  /** For each folder, the names of its files, joined by slashes. */
  readonly names: readonly string[];
  /** For each folder, the number of its first file. One more ends the last. */
  readonly starts: Uint32Array;
  /** For each file, where its entry lies in the index. */
  readonly offsets: Uint32Array;
  /** For each file, what the index lacks: its full mode, inode and device. With mode 0 it is not in the table. */
  readonly facts: Float64Array;
  /** For each folder, a `Checked`. */
  readonly checked: Uint8Array;
}

const [MODE, INODE, DEVICE, FACTS] = [0, 1, 2, 3];

/** No file is in it yet. Throws if the bytes are not an index. */
export function emptyTable(top: string, bytes: Buffer): TableData {
  let [prefix, count] = ["", 0];
  let group = { names: [] as string[], offsets: [] as number[] };
  const groups = new Map([["", group]]);
  for (const { name, at } of indexEntries(bytes)) {
    const cut = name.lastIndexOf("/") + 1;
    if (cut !== prefix.length || !name.startsWith(prefix)) {
      prefix = name.slice(0, cut);
      // A folder with no file of its own in the index may still have a `.gitattributes`.
      for (let at = prefix.length - 1; (at = prefix.lastIndexOf("/", at - 1)) > 0;) {
        if (groups.has(prefix.slice(0, at))) break;
        groups.set(prefix.slice(0, at), { names: [], offsets: [] });
      }
      group = groups.getOrInsertComputed(prefix.slice(0, -1), () => ({ names: [], offsets: [] }));
    }
    group.names.push(name.slice(cut));
    group.offsets.push(at);
    count++;
  }
  const starts = new Uint32Array(groups.size + 1);
  const offsets = new Uint32Array(new SharedArrayBuffer(4 * count));
  groups.values().forEach((each, folder) => {
    offsets.set(each.offsets, starts[folder]);
    starts[folder + 1] = (starts[folder] ?? 0) + each.offsets.length;
  });
  const index = new SharedArrayBuffer(bytes.length);
  new Uint8Array(index).set(bytes);
  return {
    top,
    index,
    folders: [...groups.keys()],
    names: Array.from(groups.values(), ({ names }) => names.join("/")),
    starts,
    offsets,
    facts: new Float64Array(new SharedArrayBuffer(8 * FACTS * count)),
    checked: new Uint8Array(new SharedArrayBuffer(groups.size)),
  };
}

export class TrackedTable {
  readonly index: Buffer;
  readonly #entry: IndexEntry;

  constructor(readonly data: TableData) {
    this.index = Buffer.from(data.index);
    this.#entry = new IndexEntry(this.index);
  }

  /** It is valid until the next is asked for. */
  entry(file: number): IndexEntry {
    this.#entry.at = this.data.offsets[file] ?? 0;
    return this.#entry;
  }

  /** The number of a folder's first file. */
  start(folder: number): number {
    return this.data.starts[folder] ?? 0;
  }

  /** Of all the files that the index has there, in order. */
  names(folder: number): string[] {
    return this.start(folder) === this.start(folder + 1) ? [] : this.data.names[folder]?.split("/") ?? [];
  }

  /** The numbers of a folder's files that are in the table. */
  files(folder: number): number[] {
    const files = [];
    for (let file = this.start(folder), end = this.start(folder + 1); file < end; file++) {
      if (this.has(file)) files.push(file);
    }
    return files;
  }

  has(file: number): boolean {
    return this.#fact(file, MODE) !== 0;
  }

  add(file: number, { mode, inode, device }: Stamp): void {
    const { facts } = this.data;
    facts[FACTS * file + MODE] = mode ?? 0;
    facts[FACTS * file + INODE] = inode ?? 0;
    facts[FACTS * file + DEVICE] = device;
  }

  remove(file: number): void {
    this.data.facts[FACTS * file + MODE] = 0;
  }

  device(file: number): number {
    return this.#fact(file, DEVICE);
  }

  stamp(file: number): Stamp {
    const { size, modified, changed } = this.entry(file);
    const [inode, mode] = [this.#fact(file, INODE), this.#fact(file, MODE)];
    return Stamp.fromJSON([size, modified, this.device(file), inode, mode, changed, 1]);
  }

  /** As `Stamp.provesUnchanged` tells it, but without making a stamp of the table's facts. */
  isUnchanged(file: number, now: Stamp): boolean {
    return now.mode === this.#fact(file, MODE) && now.inode === this.#fact(file, INODE) &&
      now.device === this.device(file) && this.entry(file).describes(now);
  }

  #fact(file: number, field: number): number {
    return this.data.facts[FACTS * file + field] ?? 0;
  }
}
