/** A large walk is cut into shares of a few milliseconds, which the main thread deals to several workers. */
import type { JobContext } from "../../job.ts";
import { type FileFacts, TreeIndex } from "../search/tree_index.ts";
import type { Skipped } from "./skipped.ts";
import { type Entry, type Steering, Walk, type WalkOptions } from "./walker.ts";

/** Short, so that another call waits only this long for a worker. */
export const SHARE_MS = 10;
const BRIEF_SHARE_MS = 2;
/** Only on a slow drive does checking the index take this long. */
const INDEXED_MS = 5000;

/** The options that can cross to a worker. */
export type PlainWalkOptions = Omit<WalkOptions, "onDenied" | "onUnreadable" | "list">;

export interface ShareRequest {
  readonly root: string;
  readonly options: PlainWalkOptions;
  /** Stop after finding more than this many. */
  readonly limit: number;
  /** Set for the worker that holds the index. */
  readonly indexed?: boolean;
  /** Other workers are about to run out of work, so hand some back soon. */
  readonly brief?: boolean;
}

export interface Found {
  readonly relative: string;
}

export interface ShareResult<T extends Found> {
  readonly found: T[];
  readonly skipped: Skipped;
  /** Left for other shares, as `WalkOptions.only` takes them. */
  readonly rest: string[];
  /** The index had to ask the disk for something that it could learn. */
  readonly outdated: boolean;
  /** How long the share took. */
  readonly ms: number;
}

export class Share<T extends Found> {
  readonly walk: Walk;
  readonly index: TreeIndex | undefined;
  readonly found: T[] = [];
  readonly rest: string[] = [];
  readonly #started = performance.now();
  readonly #allowedMs: number;
  #deadline: number | undefined;

  constructor({ root, options, indexed, brief }: ShareRequest, context: JobContext) {
    this.#allowedMs = brief ? BRIEF_SHARE_MS : SHARE_MS;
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

  /** The clock starts when this is first asked, so every share gets something done. */
  isOverdue(): boolean {
    if (this.#deadline !== undefined) return performance.now() > this.#deadline;
    this.#deadline = performance.now() + this.#allowedMs;
    return false;
  }

  /** Undefined if the entry has gone or cannot be read. */
  facts(entry: Entry): FileFacts | undefined {
    const known = this.index?.factsOf(entry);
    if (known) return known;
    const info = this.walk.stat(entry);
    return info && { size: info.size, modified: info.mtime?.getTime() ?? 0 };
  }

  result(): ShareResult<T> {
    const { found, rest, walk: { skipped } } = this;
    return {
      found,
      rest,
      skipped,
      outdated: this.index?.takeOutdated() ?? false,
      ms: performance.now() - this.#started,
    };
  }
}
