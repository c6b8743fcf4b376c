/** Builds the index in short steps, so that a search can come in between any two. */
import { fstatSync } from "node:fs";
import { type Entry, Walk } from "../../files/walk/walker.ts";
import type { Watched } from "../../platform/file_watches.ts";
import { withFile } from "../../platform/open_file.ts";
import type { JobContext } from "../../workers/job.ts";
import { isLossy, TextReader } from "../contents/text_reader.ts";
import { type PlainWalkOptions, TURN_MS } from "../walk_slice.ts";
import { Signatures } from "./signature.ts";
import { KnownEntry, type Subject, TreeIndex, Watch } from "./tree_index.ts";

/** The main thread sets this many watches in about a millisecond. */
const BATCH_FILES = 256;
/** What an entry costs apart from its signature, with the garbage collector's slack. */
const ENTRY_BYTES = 600;
const SIGNATURE_SHARE = 0.5;

export interface IndexScope {
  readonly root: string;
  readonly options: PlainWalkOptions;
  readonly subject: Subject;
}

export interface LearningStep {
  /** Given on the first step only. */
  readonly begin?: IndexScope & { readonly budgetBytes: number };
  /** For the last step's `toWatch`, in order. */
  readonly watches: readonly (number | undefined)[];
}

export interface LearningProgress {
  readonly toWatch: Watched[];
  readonly done: boolean;
  /** The memory budget has run out. */
  readonly full: boolean;
}

class Learning {
  walk: Iterator<Entry, void> = [].values();
  subject: Subject = "names";
  awaitingWatch: Entry[] = [];
  unread: Entry[] = [];
}

function sign(entry: Entry, index: TreeIndex, context: JobContext): void {
  const known = index.current(entry);
  if (!known || known.content !== undefined) return;
  known.content = "unsigned";
  const { stamp } = known;
  // With neither a watch nor a settled stamp, the next search could not use it.
  if (index.signatures?.spent || !stamp || !(known.watch >= 0 || stamp.settled)) return;
  try {
    const readStamped = (file: number) =>
      stamp.isOf(fstatSync(file)) ? context.kept(TextReader).read(file) : undefined;
    // A signature only ever spares a search the reading of a file.
    const read = withFile(entry.path, readStamped, () => false);
    // Every search reads a file that did not decode, so as to name it.
    if (read === undefined || (typeof read === "object" && isLossy(read))) return;
    known.content = typeof read === "string" ? read : index.signatures?.add(read) ?? "unsigned";
  } catch { /* A search tries the file itself, and says what is wrong with it. */ }
}

export function build({ begin, watches }: LearningStep, context: JobContext): LearningProgress {
  const index = context.kept(TreeIndex);
  const learning = context.kept(Learning);
  if (begin) {
    const { root, options, subject, budgetBytes } = begin;
    index.maxEntries = budgetBytes * (1 - SIGNATURE_SHARE) / ENTRY_BYTES;
    if (subject === "contents") {
      index.signatures ??= new Signatures(Math.floor(budgetBytes * SIGNATURE_SHARE));
    }
    const list = (folder: Entry) => {
      const listing = index.list(folder);
      if (index.unwatched(folder.path)) learning.awaitingWatch.push(folder);
      return listing;
    };
    const walk = new Walk(root, context, { ...options, list }).entries({
      postpone: ({ path }) => index.crowded && !index.knows(path),
    });
    Object.assign(learning, { walk, subject, awaitingWatch: [], unread: [] });
  }
  const { awaitingWatch, unread, subject } = learning;
  awaitingWatch.splice(0).forEach((entry, i) => index.watch(entry, watches[i] ?? Watch.Unavailable));

  let done = false;
  const deadline = performance.now() + TURN_MS;
  while (!done && awaitingWatch.length < BATCH_FILES && performance.now() < deadline) {
    const waiting = awaitingWatch.length === 0 ? unread.pop() : undefined;
    if (waiting) {
      sign(waiting, index, context);
      continue;
    }
    const { value: entry } = learning.walk.next();
    done = !entry;
    if (entry?.kind !== "file" || subject === "names" || !(entry.listed instanceof KnownEntry)) continue;
    if (entry.listed.watch === Watch.Wanted) awaitingWatch.push(entry);
    if (subject === "contents" && entry.listed.content === undefined) unread.push(entry);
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
    full: index.crowded || index.signatures?.spent === true,
  };
}

export function changed(watches: readonly number[] | "unknown", context: JobContext): void {
  const index = context.kept(TreeIndex);
  if (watches === "unknown") index.distrustWatches();
  else index.changed(watches);
}
