/** A large walk is cut into short shares, which the main thread deals to several workers. */
import type { Skipped } from "../files/walk/skipped.ts";
import { type Entry, type Steering, Walk, type WalkOptions } from "../files/walk/walker.ts";
import type { JobContext } from "../workers/job.ts";
import { type FileFacts, type Subject, TreeIndex } from "./index/tree_index.ts";

/** How long the one worker with the index goes on before it lets others help, or a search come in. */
export const TURN_MS = 10;
const SHARE_MS = 40;
/** What a share still takes when the pool wants its worker, or its work, back. */
const BRIEF_SHARE_MS = 2;
/** Only on a slow drive does checking the index take this long. */
const INDEXED_MS = 5000;

/** The options that can cross to a worker. */
export type PlainWalkOptions = Omit<WalkOptions, "onDenied" | "onUnreadable" | "list">;

export interface SliceRequest {
  readonly root: string;
  readonly options: PlainWalkOptions;
  /** Stop after finding more than this many. */
  readonly limit: number;
  /** For the worker that holds the index: what it would have to know to help. */
  readonly indexed?: Subject;
}

export interface Found {
  readonly relative: string;
}

export interface SliceResult<T extends Found> {
  readonly found: T[];
  readonly skipped: Skipped;
  /** Left for other shares, as `WalkOptions.only` takes them. */
  readonly rest: string[];
  /** The index had to ask the disk for something that it could learn. */
  readonly outdated: boolean;
  /** How long the share took. */
  readonly ms: number;
}

export class WalkSlice<T extends Found> {
  readonly walk: Walk;
  readonly index: TreeIndex | undefined;
  readonly found: T[] = [];
  readonly rest: string[] = [];
  readonly #started = performance.now();
  #firstAsked: number | undefined;
  #overdue = false;

  constructor(private readonly request: SliceRequest, context: JobContext) {
    const { root, options, indexed } = request;
    const index = this.index = indexed ? context.kept(TreeIndex) : undefined;
    this.walk = new Walk(root, context, { ...options, list: index && ((folder) => index.list(folder)) });
  }

  entries(unwanted?: Steering["unwanted"]): Generator<Entry, void> {
    const patience = this.#started + INDEXED_MS;
    const postpone = (folder: Entry) => {
      // Going through what the index knows is quicker than sharing it out.
      if (this.index?.knows(folder.path) && performance.now() < patience) return false;
      return this.isOverdue() && this.rest.push(`${folder.relative}/`) > 0;
    };
    return this.walk.entries({ postpone, unwanted });
  }

  /** Never when first asked, so every share gets something done. */
  isOverdue(): boolean {
    const now = performance.now();
    if (this.#firstAsked === undefined) {
      this.#firstAsked = now;
      return false;
    }
    const isLong = now - this.#firstAsked > (this.index ? TURN_MS : SHARE_MS);
    return this.#overdue ||= isLong ||
      (now - this.#started > BRIEF_SHARE_MS && this.walk.context.isPressed());
  }

  /** Undefined if the entry has gone or cannot be read. */
  facts(entry: Entry): FileFacts | undefined {
    const known = this.index?.factsOf(entry);
    if (known) return known;
    const info = this.walk.stat(entry);
    return info && { size: info.size, modified: info.mtime?.getTime() ?? 0 };
  }

  result(): SliceResult<T> {
    const { found, rest, walk: { skipped } } = this;
    return {
      found,
      rest,
      skipped,
      outdated: this.index?.takeOutdated(this.request.indexed) ?? false,
      ms: performance.now() - this.#started,
    };
  }
}
