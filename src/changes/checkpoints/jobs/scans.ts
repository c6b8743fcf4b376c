/** The jobs of the worker that holds the trees. */
import { readFileSync } from "node:fs";
import { attempting, orUndefined } from "../../../base/failure.ts";
import { entryCount } from "../../../git/index_file.ts";
import type { Watched } from "../../../platform/file_watches.ts";
import type { JobContext } from "../../../workers/job.ts";
import type { FileAction } from "../../file_action.ts";
import { removeEntry } from "../../jobs/disk.ts";
import { placeOf } from "../places.ts";
import type { TreeName } from "../running.ts";
import { type Recorded, Recorder } from "./actions.ts";
import { Checkpoint, type Limits } from "./checkpoint.ts";
import { Watch, type Watchable } from "./item.ts";
import { withoutRecorded } from "./recorded_elsewhere.ts";
import { Checked, emptyTable, type TableData, TrackedTable } from "./tracked_table.ts";
import type { Survey } from "./tree.ts";

/** The main thread sets them, and answers no call meanwhile. */
const WATCH_BATCH = 200;

class Held {
  readonly checkpoints = new Map<string, Checkpoint>();
  /** Hard links share a watch. */
  readonly watched = new Map<number, readonly Watchable[]>();
  wanted: [Checkpoint, Watchable][] = [];
  /** With the number of watches that each needs. */
  offered: [Watchable, number][] = [];
  /** Keeps `trim` away from contents that no journal lists yet. */
  #lock: Deno.FsFile | undefined;

  checkpoint(tree: TreeName, { historyFolder }: JobContext): Checkpoint {
    return this.checkpoints.getOrInsertComputed(tree.name, () => new Checkpoint(tree, historyFolder));
  }

  lock({ historyFolder }: JobContext): void {
    if (this.#lock) return;
    this.#lock = Deno.openSync(placeOf(historyFolder, "lock"), {
      create: true,
      read: true,
      write: true,
      mode: 0o600,
    });
    this.#lock.lockSync(false);
  }

  unlock(): void {
    this.#lock?.close();
    this.#lock = undefined;
  }

  fired(watches: readonly number[] | "unknown"): void {
    for (const watch of watches === "unknown" ? [...this.watched.keys()] : watches) {
      for (const each of this.watched.get(watch) ?? []) each.fired(watch);
      this.watched.delete(watch);
    }
  }
}

export interface ScanRequest {
  readonly tree: TreeName;
  readonly limits: Limits;
  /** Undefined where there are no watches. */
  readonly fired: readonly number[] | "unknown" | undefined;
  readonly survey: Survey | undefined;
  readonly position: number;
  /** Given, what differs is a command's doing. Then `finish` must follow, if there are any actions. */
  readonly record?: {
    readonly tokenPrefix: string;
    readonly maxKeptBytes: number;
    readonly elsewhere: readonly FileAction[];
  };
}

export interface Scanned {
  readonly gap: string | undefined;
  readonly recorded: Recorded | undefined;
  readonly wantsWatches: boolean;
  /** How many of the table's folders the next scan must look at. */
  readonly unwatchedFolders: number;
  /** Until a watch fires, another scan would find nothing, as long as these files and folders of ours are there. */
  readonly quiet: readonly string[] | undefined;
  readonly copiedBytes: number;
  readonly addedBytes: number;
}

/**
 * Ahead of a first scan: an empty table for the files in the repository's index, if it can be read. A file
 * that changed in the second in which the index was written may have changed after git read it.
 */
export function readIndex(
  { tree, limits }: Pick<ScanRequest, "tree" | "limits">,
  context: JobContext,
): { table: TableData; indexedAt: number } | undefined {
  return orUndefined(() => {
    const checkpoint = context.singleton(Held).checkpoint(tree, context);
    const path = checkpoint.tree.pathOf(".git/index");
    const { modified } = checkpoint.indexStamp = checkpoint.tree.stamps.of(path);
    const bytes = readFileSync(path);
    if (entryCount(bytes) > limits.maxEntries) return undefined;
    const table = emptyTable(tree.folder, bytes);
    checkpoint.tree.table = new TrackedTable(table);
    return { table, indexedAt: modified - modified % 1000 };
  });
}

/** After `readIndex`, while other workers begin the survey. `scan` or `drop` must follow. */
export function holdRepository(tree: TreeName, context: JobContext): void {
  const held = context.singleton(Held);
  attempting(`save to history (${context.historyFolder})`, () => held.lock(context));
  held.checkpoint(tree, context).holdRepository(context);
}

export function scan(
  { tree, limits, fired, survey, position, record }: ScanRequest,
  context: JobContext,
): Scanned {
  const held = context.singleton(Held);
  held.fired(fired ?? []);
  return attempting(`save to history (${context.historyFolder})`, () => {
    held.lock(context);
    let recorded: Recorded | undefined;
    try {
      const checkpoint = held.checkpoint(tree, context);
      const isFirst = !checkpoint.wasScanned;
      checkpoint.wasScanned = true;
      const { differences, notEntered, toWatch } = checkpoint.update(limits, survey, context);
      const { gap, copiedBytes, addedBytes } = checkpoint;
      checkpoint.addedBytes = 0;
      if (record && differences.length > 0) {
        const own = withoutRecorded(
          differences,
          { actions: record.elsewhere, tree: checkpoint.tree },
          context,
        );
        recorded = new Recorder(checkpoint, own, record, context).record(notEntered);
      }
      if (!recorded?.actions.length && !(isFirst && gap)) checkpoint.save(position, { always: isFirst });
      for (const item of fired ? toWatch : []) {
        item.watch = Watch.Wanted;
        held.wanted.push([checkpoint, item]);
      }
      const quiet = fired && !gap && checkpoint.tree.top?.quiet ? checkpoint.places : undefined;
      const unwatchedFolders = checkpoint.tree.table?.data.checked.filter((state) =>
        state === Checked.No
      ).length ?? 0;
      const wantsWatches = held.wanted.length > 0;
      return { gap, recorded, quiet, copiedBytes, addedBytes, wantsWatches, unwatchedFolders };
    } finally {
      if (!recorded?.actions.length) held.unlock();
    }
  });
}

/** The actions are in history, so the journal may move on. */
export function finish({ tree, position }: { tree: TreeName; position: number }, context: JobContext): void {
  const held = context.singleton(Held);
  attempting(
    `save to history (${context.historyFolder})`,
    () => held.checkpoints.get(tree.name)?.save(position),
  );
  held.unlock();
}

export function load(tree: TreeName, context: JobContext): number {
  const checkpoint = context.singleton(Held).checkpoint(tree, context);
  checkpoint.wasScanned = true;
  return attempting(`read the checkpoint of ${tree.folder}`, () => checkpoint.load());
}

export function drop(
  { tree, keepJournal }: { tree: TreeName; keepJournal: boolean },
  context: JobContext,
): void {
  const held = context.singleton(Held);
  const checkpoint = held.checkpoints.get(tree.name);
  if (checkpoint === undefined) return;
  held.unlock();
  held.checkpoints.delete(tree.name);
  held.wanted = held.wanted.filter(([owner]) => owner !== checkpoint);
  const own = new Set<Watchable | undefined>();
  checkpoint.tree.top?.forEach((item) => own.add(item).add(item.tracked));
  for (const [watch, all] of held.watched) {
    if (all.every((each) => own.has(each))) held.watched.delete(watch);
  }
  if (!keepJournal) removeEntry(checkpoint.journal.path);
}

/** The next entries that want a watch. */
export function toWatch(_: undefined, context: JobContext): Watched[] {
  const held = context.singleton(Held);
  const entries: Watched[] = [];
  held.offered = [];
  for (let next; entries.length < WATCH_BATCH && (next = held.wanted.pop());) {
    const [{ tree }, watchable] = next;
    const own = watchable.toWatch();
    held.offered.push([watchable, own.length]);
    for (const { relative, device, isFolder } of own) {
      entries.push({ path: tree.pathOf(relative), device, isFolder });
    }
  }
  return entries;
}

/** The watches of the entries that `toWatch` last gave. */
export function watching(watches: readonly (number | undefined)[], context: JobContext): void {
  const { offered, watched } = context.singleton(Held);
  let at = 0;
  for (const [watchable, count] of offered) {
    const own = watches.slice(at, at += count), alone = [watchable];
    watchable.watch = own.includes(undefined) ? Watch.Refused : own[0] ?? Watch.None;
    for (const watch of own.filter((each) => each !== undefined)) {
      const others = watched.get(watch);
      if (!others?.includes(watchable)) watched.set(watch, others ? [...others, watchable] : alone);
    }
  }
}
