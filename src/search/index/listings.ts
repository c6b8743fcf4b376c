/** A folder's listing as the payload of a record. */
import { Listing, packed, unpacked } from "../../files/walk/listing.ts";
import type { Records } from "./records.ts";

/** About 10 MB. */
const MAX_KEPT_ENTRIES = 120_000;

export function listingPayload({ items }: Listing): Uint8Array {
  return new TextEncoder().encode(packed(items));
}

/** It is walked many times, so it remembers its answers. */
class KeptListing extends Listing {
  readonly #answers = new WeakMap<RegExp, boolean>();

  override has(test: RegExp): boolean {
    return this.#answers.get(test) ?? this.#answers.getOrInsert(test, super.has(test));
  }
}

/** One worker's decoded listings. A listing remembers which rules apply to it, so it is worth keeping. */
export class Listings {
  readonly #kept = new Map<number, Listing>();
  readonly #decoder = new TextDecoder();
  #entries = 0;
  #table = "";

  /** `id` is that of the table that has these records. Without `keeps`, a new listing is not kept. */
  at(id: string, records: Records, at: number, keeps: boolean): Listing {
    if (id !== this.#table) {
      this.#kept.clear();
      this.#entries = 0;
      this.#table = id;
    }
    const kept = this.#kept.get(at);
    if (kept) return kept;
    const start = records.payloadStart(at);
    const items = unpacked(
      this.#decoder.decode(records.bytes.slice(start, start + records.payloadLength(at))),
    );
    if (!keeps || (this.#entries += items.length + 1) > MAX_KEPT_ENTRIES) return new Listing(items);
    return this.#kept.getOrInsert(at, new KeptListing(items));
  }
}
