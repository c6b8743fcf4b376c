/** A hash table of records in shared memory. The main thread adds to it, and every worker reads it. */
import { type Block, type Key, Kind, Records, UNIT } from "./records.ts";

/** Of the budget, this much is allowed for each slot. */
const BYTES_PER_SLOT = 256;
const MAX_LOAD = 0.75;
const MAX_BYTES = 2 ** 31;
/** The rest is kept for listings and sizes. */
const SIGNED_SHARE = 0.9;

export interface TableMemory {
  readonly id: string;
  readonly records: SharedArrayBuffer;
  /** Where each record starts, or 0. */
  readonly slots: Int32Array;
}

export class Table {
  readonly records: Records;

  constructor(readonly memory: TableMemory) {
    this.records = new Records(memory.records);
  }

  /** Where the record starts, or 0 if there is none. */
  find(key: Key): number {
    return Atomics.load(this.memory.slots, this.slotOf(key));
  }

  protected slotOf(key: Key): number {
    const { slots } = this.memory;
    for (let slot = (key.high >>> 1) % slots.length;; slot = (slot + 1) % slots.length) {
      const at = Atomics.load(slots, slot);
      if (at === 0 || this.records.hasKey(at, key)) return slot;
    }
  }
}

/** A record is never moved or overwritten, so a worker can read one while a newer one is added. */
export class WritableTable extends Table {
  /** A record did not fit. */
  isFull = false;
  #end = 1;
  #count = 0;
  #wasted = 0;

  /** The system backs the memory only as it fills. */
  constructor(budgetBytes: number) {
    const slots = Math.floor(Math.min(budgetBytes, MAX_BYTES) / BYTES_PER_SLOT);
    super({
      id: crypto.randomUUID(),
      records: new SharedArrayBuffer(slots * (BYTES_PER_SLOT - UNIT)),
      slots: new Int32Array(new SharedArrayBuffer(slots * Int32Array.BYTES_PER_ELEMENT)),
    });
  }

  /** The most records that it can hold. */
  get capacity(): number {
    return this.memory.slots.length * MAX_LOAD;
  }

  /** The share of the used memory that holds no current record. */
  get waste(): number {
    return this.#wasted / this.#end;
  }

  get usedBytes(): number {
    return this.#end * UNIT;
  }

  /** Room to read a block straight into, if there is any. What is not added from it afterwards is wasted. */
  reserve(bytes: number): Block | undefined {
    const { records } = this, start = this.#end, end = start + bytes / UNIT;
    if (end * UNIT > records.bytes.length * SIGNED_SHARE) return undefined;
    this.#end = end;
    this.#wasted += end - start;
    return { records, start, end };
  }

  /**
   * Adds the records of a block, and returns where they are now. Where `keeps` says so, the record that the
   * table has for that key stands in for the block's.
   */
  add({ records: source, start, end }: Block, keeps?: (at: number, from: number) => boolean): number[] {
    const { records, memory: { slots }, capacity } = this;
    const places: number[] = [];
    for (let from = start; from < end; from += source.units(from)) {
      const slot = this.slotOf(source.key(from));
      const old = slots[slot] ?? 0;
      if (old !== 0 && keeps?.(old, from)) {
        places.push(old);
        continue;
      }
      const at = this.#count < capacity ? this.#place(source, from) : 0;
      if (at === 0) {
        this.isFull = true;
        continue;
      }
      Atomics.store(slots, slot, at);
      places.push(at);
      if (old === 0) this.#count++;
      else this.#wasted += records.units(old);
    }
    return places;
  }

  /** Where a record now lies in the table's memory, or 0 if it does not fit. */
  #place(source: Records, from: number): number {
    const { records } = this, at = this.#end, units = source.units(from);
    if (source === records) {
      this.#wasted -= units;
      return from;
    }
    const room = records.bytes.length * (source.kind(from) === Kind.Signed ? SIGNED_SHARE : 1);
    if ((at + units) * UNIT > room) return 0;
    records.copy(at, source, from);
    this.#end += units;
    return at;
  }
}
