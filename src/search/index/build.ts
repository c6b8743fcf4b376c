/** Builds the index in short steps, so that a search can come in between any two. */
import { fstatSync } from "node:fs";
import { documentKind } from "../../files/document_kind.ts";
import { type Entry, Walk } from "../../files/walk/walker.ts";
import type { Watched } from "../../platform/file_watches.ts";
import { withFile } from "../../platform/open_file.ts";
import type { JobContext } from "../../workers/job.ts";
import { TextReader } from "../contents/text_reader.ts";
import { INDEX_STEP_MS, type PlainWalkOptions } from "../walk_slice.ts";
import { Signatures } from "./signature.ts";
import { type IndexLevel, KnownEntry, TreeIndex, Watch } from "./tree_index.ts";

/** The main thread sets this many watches in about a millisecond. */
const BATCH_FILES = 256;
/** What an entry costs apart from its signature, with the garbage collector's slack. */
const ENTRY_BYTES = 600;
const SIGNATURE_FRACTION = 0.5;

export interface IndexScope {
  readonly root: string;
  readonly options: PlainWalkOptions;
  readonly level: IndexLevel;
}

export interface BuildStep {
  /** Given on the first step only. */
  readonly begin?: IndexScope & { readonly budgetBytes: number };
  /** For the last step's `toWatch`, in order. */
  readonly watches: readonly (number | undefined)[];
}

export interface BuildProgress {
  readonly toWatch: Watched[];
  readonly done: boolean;
  /** The memory budget has run out. */
  readonly full: boolean;
}

class BuildState {
  walk: Iterator<Entry, void> = [].values();
  level: IndexLevel = "names";
  awaitingWatch: Entry[] = [];
  unread: Entry[] = [];
}

function addSignature(entry: Entry, index: TreeIndex, context: JobContext): void {
  const known = index.current(entry);
  if (!known || known.content !== undefined) return;
  known.content = "unsigned";
  // A document's bytes say nothing about its words.
  if (documentKind(entry.name)) return;
  const { stamp } = known;
  // With neither a watch nor a settled stamp, the next search could not use it.
  if (index.signatures?.spent || !stamp || !(known.watch >= 0 || stamp.settled)) return;
  try {
    const readStamped = (file: number) =>
      stamp.isOf(fstatSync(file)) ? context.singleton(TextReader).read(file) : undefined;
    // No check for a swapped link is needed: a signature can only make a search skip a file.
    const read = withFile(entry.path, readStamped, () => false);
    // A file that did not decode gets no signature, so that every search reads and reports it.
    if (read === undefined || (typeof read === "object" && read.lossy)) return;
    known.content = typeof read === "string" ? read : index.signatures?.add(read.spellings) ?? "unsigned";
  } catch { /* A search tries the file itself, and says what is wrong with it. */ }
}

export function build({ begin, watches }: BuildStep, context: JobContext): BuildProgress {
  const index = context.singleton(TreeIndex);
  const state = context.singleton(BuildState);
  if (begin) {
    const { root, options, level, budgetBytes } = begin;
    index.maxEntries = budgetBytes * (1 - SIGNATURE_FRACTION) / ENTRY_BYTES;
    if (level === "contents") {
      index.signatures ??= new Signatures(Math.floor(budgetBytes * SIGNATURE_FRACTION));
    }
    const list = (folder: Entry) => {
      const listing = index.list(folder);
      if (index.unwatched(folder.path)) state.awaitingWatch.push(folder);
      return listing;
    };
    const walk = new Walk(root, context, { ...options, list }).entries({
      postpone: ({ path }) => index.full && !index.knows(path),
    });
    Object.assign(state, { walk, level, awaitingWatch: [], unread: [] });
  }
  const { awaitingWatch, unread, level } = state;
  awaitingWatch.splice(0).forEach((entry, i) => index.watch(entry, watches[i] ?? Watch.Unavailable));

  let done = false;
  const deadline = performance.now() + INDEX_STEP_MS;
  while (!done && awaitingWatch.length < BATCH_FILES && performance.now() < deadline) {
    const waiting = awaitingWatch.length === 0 ? unread.pop() : undefined;
    if (waiting) {
      addSignature(waiting, index, context);
      continue;
    }
    const { value: entry } = state.walk.next();
    done = !entry;
    if (entry?.kind !== "file" || level === "names" || !(entry.listed instanceof KnownEntry)) continue;
    if (entry.listed.watch === Watch.Wanted) awaitingWatch.push(entry);
    if (level === "contents" && entry.listed.content === undefined) unread.push(entry);
  }
  const toWatch = awaitingWatch.map((entry) => ({
    path: entry.path,
    device: (entry.kind === "folder" ? index.unwatched(entry.path) : index.current(entry)?.stamp)?.device ??
      -1,
    isFolder: entry.kind === "folder",
  }));
  index.takeOutdated();
  return {
    toWatch,
    done: done && awaitingWatch.length === 0,
    full: index.full || index.signatures?.spent === true,
  };
}

/** Files with these inodes are read at every search from now on. */
export function mapped(inodes: readonly number[], context: JobContext): void {
  for (const inode of inodes) context.singleton(TreeIndex).mapped.add(inode);
}

export function changed(watches: readonly number[] | "unknown", context: JobContext): void {
  const index = context.singleton(TreeIndex);
  if (watches === "unknown") index.distrustWatches();
  else index.changed(watches);
}
