/** The jobs of the worker that holds the trees. */
import { attempting } from "../../../base/failure.ts";
import type { Watched } from "../../../platform/file_watches.ts";
import type { JobContext } from "../../../workers/job.ts";
import type { FileAction } from "../../file_action.ts";
import { removeEntry } from "../../jobs/disk.ts";
import { placeOf } from "../places.ts";
import type { TreeName } from "../running.ts";
import { type Recorded, Recorder } from "./actions.ts";
import { Checkpoint, type Limits } from "./checkpoint.ts";
import { withoutRecorded } from "./recorded_elsewhere.ts";
import { type Item, Watch } from "./tree.ts";

const WATCH_BATCH = 2000;

class Held {
  readonly checkpoints = new Map<string, Checkpoint>();
  /** Hard links share a watch. */
  readonly watched = new Map<number, Item[]>();
  wanted: [Checkpoint, Item][] = [];
  offered: Item[] = [];
  /** Keeps `trim` away from contents that no journal lists yet. */
  lock: Deno.FsFile | undefined;

  unlock(): void {
    this.lock?.close();
    this.lock = undefined;
  }

  fired(watches: readonly number[] | "unknown"): void {
    for (const watch of watches === "unknown" ? [...this.watched.keys()] : watches) {
      for (const item of this.watched.get(watch) ?? []) {
        if (item.watch === watch) item.watch = Watch.None;
        item.distrust();
      }
      this.watched.delete(watch);
    }
  }
}

export interface ScanRequest {
  readonly tree: TreeName;
  readonly limits: Limits;
  /** Undefined where there are no watches. */
  readonly fired: readonly number[] | "unknown" | undefined;
  /** Git's config converts no file, so its index tells what they hold. */
  readonly trustsIndex: boolean;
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
  readonly wantedWatches: number;
  /** Until a watch fires, another scan would find nothing, as long as these files and folders of ours are there. */
  readonly quiet: readonly string[] | undefined;
  readonly copiedBytes: number;
  readonly addedBytes: number;
}

export function scan(
  { tree, limits, fired, trustsIndex, position, record }: ScanRequest,
  context: JobContext,
): Scanned {
  const held = context.singleton(Held);
  held.fired(fired ?? []);
  return attempting(`save to history (${context.historyFolder})`, () => {
    held.unlock();
    held.lock = Deno.openSync(placeOf(context.historyFolder, "lock"), {
      create: true,
      read: true,
      write: true,
      mode: 0o600,
    });
    held.lock.lockSync(false);
    let recorded: Recorded | undefined;
    try {
      const isFirst = !held.checkpoints.has(tree.name);
      const checkpoint = held.checkpoints.getOrInsertComputed(
        tree.name,
        () => new Checkpoint(tree, context.historyFolder),
      );
      checkpoint.addedBytes = 0;
      const { differences, notEntered, toWatch } = checkpoint.update(limits, trustsIndex, context);
      const { gap, copiedBytes, addedBytes } = checkpoint;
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
      return { gap, recorded, quiet, copiedBytes, addedBytes, wantedWatches: held.wanted.length };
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

/** Reads a tree from its journal. Returns the position in history at which that was last saved. */
export function load(tree: TreeName, context: JobContext): number {
  const checkpoint = new Checkpoint(tree, context.historyFolder);
  const loaded = attempting(
    `read the checkpoint of ${tree.folder}`,
    () => checkpoint.journal.load(tree.folder),
  );
  checkpoint.tree = loaded.tree;
  context.singleton(Held).checkpoints.set(tree.name, checkpoint);
  return loaded.position;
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
  checkpoint.tree.top?.forEach((item) => {
    const others = held.watched.get(item.watch)?.filter((each) => each !== item);
    if (others?.length) held.watched.set(item.watch, others);
    else held.watched.delete(item.watch);
  });
  if (!keepJournal) removeEntry(checkpoint.journal.path);
}

/** The next entries that want a watch. */
export function toWatch(_: undefined, context: JobContext): Watched[] {
  const held = context.singleton(Held);
  const batch = held.wanted.splice(-WATCH_BATCH);
  held.offered = batch.map(([, item]) => item);
  return batch.map(([{ tree }, { relative, version }]) => ({
    path: tree.pathOf(relative),
    device: version.stamp?.device ?? -1,
    isFolder: version.kind === "folder",
  }));
}

/** The watches of the entries that `toWatch` last gave. */
export function watching(watches: readonly (number | undefined)[], context: JobContext): void {
  const held = context.singleton(Held);
  held.offered.forEach((item, i) => {
    item.watch = watches[i] ?? Watch.Refused;
    if (item.watch > 0) held.watched.getOrInsertComputed(item.watch, () => []).push(item);
  });
}
