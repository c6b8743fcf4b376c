import type { CheckedName } from "../files/walk/entry.ts";
import type { Skipped } from "../files/walk/skipped.ts";
import { PARALLEL_JOBS } from "../workers/pool.ts";
import type { Found, FoundDocument, SliceResult } from "./walk_slice.ts";

const MAX_STARTS_PER_SLICE = 1024;

/** The order of a walk: a folder's contents come before the names that merely start like it. */
export function inWalkOrder(a: string, b: string): number {
  let i = 0;
  while (i < a.length && a.charCodeAt(i) === b.charCodeAt(i)) i++;
  const rank = (path: string) => i >= path.length ? -2 : path[i] === "/" ? -1 : path.charCodeAt(i);
  return rank(a) - rank(b);
}

/** Merges the slices of one walk. With a limit, it keeps the first results in walk order, whichever slice finds them. */
export class WalkResults<T extends Found> {
  found: T[] = [];
  readonly skipped: Skipped[] = [];
  readonly documents: FoundDocument[] = [];
  /** The next to be walked is last. */
  readonly #rest: CheckedName[] = [];

  constructor(private readonly limit: number) {}

  add({ found, documents = [], skipped, rest }: Omit<SliceResult<T>, "missed" | "ms">): void {
    this.skipped.push(skipped);
    for (const start of rest.toReversed()) this.#rest.push(start);
    for (const document of documents) this.documents.push(document);
    this.addFound(found);
  }

  addFound(found: readonly T[]): void {
    for (const item of found) this.found.push(item);
    if (found.length === 0 || this.found.length <= this.limit) return;
    this.found = this.sorted().slice(0, this.limit + 1);
  }

  sorted(): T[] {
    return this.found.sort((a, b) => inWalkOrder(a.relative, b.relative));
  }

  /** False once enough has been found before this path. */
  mayStillCount(relative: string): boolean {
    const last = this.found[this.limit]?.relative;
    return last === undefined || inWalkOrder(relative, last) < 0;
  }

  /** The files and folders that are still to be walked. */
  rest(): CheckedName[] {
    return this.#rest.filter((start) => this.mayStillCount(start));
  }

  /** How many of the folders that slices have left are still to be handed out. */
  get waitingFolders(): number {
    return this.#rest.reduce((count, start) => count + Number(start.endsWith("/")), 0);
  }

  next(): CheckedName[] | undefined {
    while (this.#rest.length > 0) {
      const starts = this.#rest
        .splice(-Math.min(MAX_STARTS_PER_SLICE, Math.ceil(this.#rest.length / PARALLEL_JOBS)))
        .filter((start) => this.mayStillCount(start));
      if (starts.length > 0) return starts.sort(inWalkOrder);
    }
  }
}
