/** A folder's listing as the payload of a record: a digit for each entry's kind, then the names, with slashes between. */
import { type Listed, Listing } from "../../files/walk/listing.ts";
import type { Records } from "./records.ts";

const KINDS: readonly Listed["kind"][] = ["file", "folder", "link", "special"];
/** About 10 MB. */
const MAX_KEPT_ENTRIES = 120_000;

export function listingPayload({ items }: Listing): Uint8Array {
  const kinds = items.map(({ kind }) => KINDS.indexOf(kind)).join("");
  return new TextEncoder().encode([kinds, ...items.map(({ name }) => name)].join("/"));
}

/** One worker's decoded listings. A listing remembers which rules apply to it, so it is worth keeping. */
export class Listings {
  readonly #kept = new Map<number, Listing>();
  readonly #decoder = new TextDecoder();
  #entries = 0;
  #table = "";

  /** `table` is the id of the table that has these records. */
  at(table: string, records: Records, at: number): Listing {
    if (table !== this.#table) {
      this.#kept.clear();
      this.#entries = 0;
      this.#table = table;
    }
    const kept = this.#kept.get(at);
    if (kept) return kept;
    const start = records.payloadStart(at);
    const text = this.#decoder.decode(records.bytes.slice(start, start + records.payloadLength(at)));
    const names = text.split("/").slice(1);
    const listing = new Listing(
      names.map((name, i) => ({ name, kind: KINDS[Number(text[i])] ?? "special" })),
    );
    if ((this.#entries += names.length + 1) <= MAX_KEPT_ENTRIES) this.#kept.set(at, listing);
    return listing;
  }
}
