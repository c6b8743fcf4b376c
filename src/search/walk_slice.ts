/** A large walk is cut into short slices, which the main thread hands to several workers. */
import { type CheckedName, WALK_ROOT } from "../files/walk/entry.ts";
import type { Skipped } from "../files/walk/skipped.ts";
import { type Entry, Walk, type WalkHooks, type WalkOptions } from "../files/walk/walker.ts";
import type { CheckedPath } from "../policy/paths.ts";
import type { JobContext } from "../workers/job.ts";
import { type FileFacts, IndexReader, type IndexView } from "./index/reader.ts";

const SLICE_MS = 40;
/** How long a slice runs even when the pool asks it to yield. */
const MIN_SLICE_MS = 2;
/** With an index, a small tree is done within this, and sharing it out would take longer than walking it. */
const MIN_FIRST_INDEXED_MS = 10;
/** A slice first finds the ignore rules of every folder above it. Below this, that outweighs its work. */
const MAX_START_DEPTH = 64;

/** The options that can cross to a worker. */
export type PlainWalkOptions = Omit<WalkOptions, "onDenied" | "onUnreadable" | "list">;

export interface SliceRequest {
  readonly root: CheckedPath;
  readonly options: PlainWalkOptions;
  /** Stop after finding more than this many. */
  readonly limit: number;
  readonly index?: IndexView;
  /** An earlier walk of this tree took long. */
  readonly isLarge?: boolean;
}

export interface Found {
  readonly relative: string;
}

export interface FoundDocument extends Found {
  readonly path: CheckedPath;
}

export interface SliceResult<T extends Found> {
  readonly found: T[];
  /** Those that a search of contents has met. They are searched after the walk. */
  readonly documents?: FoundDocument[];
  readonly skipped: Skipped;
  /** Left for other slices, as `WalkOptions.only` takes them. */
  readonly rest: CheckedName[];
  /** See `IndexReader.missed`. */
  readonly missed: number;
  /** How long the slice took. */
  readonly ms: number;
  /** The root was a single file, so there is nothing to index. */
  readonly isFile?: boolean;
}

export class WalkSlice<T extends Found> {
  readonly walk: Walk;
  readonly index: IndexReader | undefined;
  readonly found: T[] = [];
  readonly documents: FoundDocument[] = [];
  readonly rest: CheckedName[] = [];
  readonly #started = performance.now();
  readonly #minMs: number;
  #firstAsked = NaN;
  #overdue = false;

  /** `list` stands in for the index's listings. */
  constructor(
    { root, options, index: view, isLarge }: SliceRequest,
    context: JobContext,
    list?: WalkOptions["list"],
  ) {
    const index = this.index = view && new IndexReader(view, context);
    const mayBeSmall = index && !isLarge && options.only?.[0] === WALK_ROOT;
    this.#minMs = mayBeSmall ? MIN_FIRST_INDEXED_MS : MIN_SLICE_MS;
    this.walk = new Walk(root, context, {
      ...options,
      list: list ?? (index && ((folder) => index.list(folder))),
    });
  }

  entries(unwanted?: WalkHooks["unwanted"]): Generator<Entry, void> {
    const postpone = (folder: Entry) =>
      folder.depth <= MAX_START_DEPTH && this.isOverdue() &&
      this.rest.push(`${folder.relative}/` as CheckedName) > 0;
    return this.walk.entries({ postpone, unwanted });
  }

  /** False on the first call, so every slice gets something done. */
  isOverdue(): boolean {
    const now = performance.now();
    if (Number.isNaN(this.#firstAsked)) {
      this.#firstAsked = now;
      return false;
    }
    const isLong = now - this.#firstAsked > SLICE_MS;
    return this.#overdue ||= isLong ||
      (now - this.#started > this.#minMs && this.walk.context.shouldYield());
  }

  /** Undefined if the entry has gone or cannot be read. */
  facts(entry: Entry): FileFacts | undefined {
    const known = this.index?.factsOf(entry);
    if (known) return known;
    const info = this.walk.stat(entry);
    return info && { size: info.size, modified: info.mtime?.getTime() ?? 0 };
  }

  result(): SliceResult<T> {
    const { found, documents, rest, walk: { skipped } } = this;
    return {
      found,
      documents,
      rest,
      skipped,
      missed: this.index?.missed ?? 0,
      ms: performance.now() - this.#started,
    };
  }
}
