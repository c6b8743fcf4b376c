/** A hash table of records in shared memory. The main thread adds to it, and every worker reads it. */
import { type Key, Kind, Records, UNIT } from "./records.ts";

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
  #replaced = 0;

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

  /** The share of the used memory that is taken by replaced records. */
  get waste(): number {
    return this.#replaced / this.#end;
  }

  /**
   * Adds the records in the first `bytes` of a block, and returns where they are now. Where `keeps` says so,
   * the record that the table has for that key stands in for the block's.
   */
  add(block: Records, bytes = block.bytes.length, keeps?: (at: number, from: number) => boolean): number[] {
    const { records, memory: { slots } } = this;
    const places: number[] = [];
    for (let from = 0; from * UNIT < bytes; from += block.units(from)) {
      const slot = this.slotOf(block.key(from));
      const old = slots[slot] ?? 0;
      const room = records.bytes.length * (block.kind(from) === Kind.Signed ? SIGNED_SHARE : 1);
      if (old !== 0 && keeps?.(old, from)) places.push(old);
      else if (this.#count >= this.capacity || (this.#end + block.units(from)) * UNIT > room) {
        this.isFull = true;
      } else {
        records.copy(this.#end, block, from);
        Atomics.store(slots, slot, this.#end);
        places.push(this.#end);
        this.#end += block.units(from);
        if (old === 0) this.#count++;
        else this.#replaced += records.units(old);
      }
    }
    return places;
  }
}
