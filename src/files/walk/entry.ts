import type { Listed } from "./listing.ts";

declare const walked: unique symbol;

/** A path below a checked folder, with forward slashes, that a walk of that folder has allowed. */
export type CheckedName = string & { readonly [walked]: true };

/** The walked folder itself. */
export const WALK_ROOT = "" as CheckedName;

/** Where the entries of one folder lie. */
export interface Place {
  /** The folder's path, ending in a separator. */
  readonly pathPrefix: string;
  /** From the walked folder, with forward slashes: empty, or ending in one. */
  readonly folder: string;
  /** 1 for the walked folder's own entries. */
  readonly depth: number;
}

/** What a walk yields. Most entries are judged by name alone, so their paths are put together only on demand. */
export class Entry implements Listed {
  /** Its `lstat`, kept so that the index need not ask again. */
  info: Deno.FileInfo | undefined;

  constructor(readonly listed: Listed, readonly place: Place) {}

  get name(): string {
    return this.listed.name;
  }
  get kind(): Listed["kind"] {
    return this.listed.kind;
  }
  get path(): string {
    return this.place.pathPrefix + this.listed.name;
  }
  get relative(): CheckedName {
    return this.place.folder + this.listed.name as CheckedName;
  }
  get depth(): number {
    return this.place.depth;
  }
}
