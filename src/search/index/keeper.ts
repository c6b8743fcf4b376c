/** Moves records between one server's table and the stored files, and decides when a file is worth writing. */
import { KeyedMutex } from "../../base/keyed_mutex.ts";
import { blockIn, Kind } from "./records.ts";
import type { IndexScope } from "./scope.ts";
import type { StoredFile, StoredIndexes } from "./stored.ts";
import type { WritableTable } from "./table.ts";

/** A file is written again, or beside one that covers its tree, once this share of its records differs. */
const SHARE_WORTH_WRITING = 0.05;
/** A file is read in place only while the table holds less than this share of its size, which could be repeated. */
const MAX_SHARE_REPEATED = 0.1;

/** What a stored file holds, as places in the table. */
interface Contents {
  readonly edition: string;
  readonly places: Int32Array;
  readonly isDamaged: boolean;
  /** This server wrote it. */
  readonly isOurs: boolean;
}

export class Keeper {
  readonly #known = new Map<string, Contents>();
  readonly #mutex = new KeyedMutex();

  constructor(private readonly table: WritableTable, readonly stored: StoredIndexes) {}

  /** Adds the stored records that may serve `scope`, unless it has done so. Resolves to whether there are any. */
  load(scope: IndexScope): Promise<boolean> {
    return this.#mutex.runAlone(async () => {
      const file = this.stored.best(scope);
      if (file && !this.#contentsOf(file)) await this.#read(file);
      return file !== undefined;
    });
  }

  /** `places` are all of the scope's records that may be stored. */
  save(scope: IndexScope, places: ReadonlySet<number>, isPartial: boolean): Promise<void> {
    return this.#mutex.runAlone(async () => {
      const best = this.stored.best(scope);
      if (!this.#isWorthWriting(scope, places, best, isPartial)) return;
      const file = await this.stored.write(scope, this.table, places);
      if (!file) return;
      const contents = { places: Int32Array.from(places), isDamaged: false, isOurs: !isPartial };
      this.#known.set(file.name, { ...contents, edition: file.edition });
    });
  }

  #isWorthWriting(
    scope: IndexScope,
    places: ReadonlySet<number>,
    best: StoredFile | undefined,
    isPartial: boolean,
  ): boolean {
    const contents = best && this.#contentsOf(best);
    if (!best || !contents || contents.isDamaged) return places.size > 0;
    const shared = contents.places.reduce((count, at) => count + Number(places.has(at)), 0);
    const isOwn = this.stored.isOwn(best.name, scope);
    const differing = places.size - shared + (isOwn ? contents.places.length - shared : 0);
    // The first time, any difference counts, so that the records of files that have gone do not stay.
    return differing > (isOwn && !contents.isOurs && !isPartial ? 0 : places.size * SHARE_WORTH_WRITING);
  }

  #contentsOf({ name, edition }: StoredFile): Contents | undefined {
    const contents = this.#known.get(name);
    return contents?.edition === edition ? contents : undefined;
  }

  async #read(file: StoredFile): Promise<void> {
    const { table, table: { records } } = this;
    const parts: number[][] = [];
    const isInPlace = table.usedBytes < file.bytes * MAX_SHARE_REPEATED;
    const room = (bytes: number) =>
      (isInPlace ? table.reserve(bytes) : undefined) ?? blockIn(new ArrayBuffer(bytes));
    const isWhole = await this.stored.read(file, room, (block) => {
      parts.push(table.add(block, (at, from) => {
        const lead = records.stamp(at).changed - block.records.stamp(from).changed;
        return lead > 0 || (lead === 0 && records.kind(at) !== Kind.Size);
      }));
    });
    const places = Int32Array.from(parts.flat());
    this.#known.set(file.name, { edition: file.edition, places, isDamaged: !isWhole, isOurs: false });
  }
}
