/** The jobs that make records. Each is short, so that a call never waits long for its worker. */
import { fstatSync } from "node:fs";
import { join } from "node:path";
import { orUndefined } from "../../base/failure.ts";
import { entryAt } from "../../base/presence.ts";
import { withoutLoneCr } from "../../base/text.ts";
import { documentKind } from "../../files/document_kind.ts";
import { type CheckedName, WALK_ROOT } from "../../files/walk/entry.ts";
import { type Listed, Listing } from "../../files/walk/listing.ts";
import { type Entry, Walk } from "../../files/walk/walker.ts";
import { withFile } from "../../platform/open_file.ts";
import { Stamp, Stamps } from "../../platform/stamp.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import { findSecrets } from "../../policy/secret_patterns.ts";
import type { JobContext } from "../../workers/job.ts";
import { isPlainText } from "../contents/byte_filter.ts";
import { searchedText, TextReader } from "../contents/text_reader.ts";
import { type Found, type SliceRequest, type SliceResult, WalkSlice } from "../walk_slice.ts";
import { listingPayload } from "./listings.ts";
import { IndexReader, type IndexView } from "./reader.ts";
import { blockOf, fitsBlock, Kind, type NewRecord } from "./records.ts";
import { Signer } from "./signature.ts";
import { NO_TICKET, UNWATCHABLE } from "./tickets.ts";

const STEP_MS = 10;
/** The main thread sets this many watches in about a millisecond. */
const PACK_ENTRIES = 256;

/** Entries that lack a record or a watch. An object for each would take much memory while they wait. */
export interface Pack extends Found {
  /** Relative paths as in `WalkOptions.only`, separated by NULs. */
  readonly names: string;
  readonly devices: number[];
  readonly inodes: number[];
}

export interface Survey extends SliceResult<Pack> {
  /** Where the records are that still hold. */
  readonly current: number[];
}

/** Walks a slice of the tree, to find what the index lacks. */
export function survey(
  request: SliceRequest & { readonly index: IndexView; readonly isFull: boolean },
  context: JobContext,
): Survey {
  const { level, board } = request.index;
  const index = new IndexReader(request.index, context);
  const current: number[] = [];
  const lacking: { name: string; device: number; inode: number }[] = [];
  const note = (entry: Entry, name: string) => {
    const at = index.current(entry);
    if (at !== 0) current.push(at);
    if (at === 0 ? request.isFull && entry.kind === "file" : !index.wantsWatch(at)) return;
    const info = board && (entry.info ?? entryAt(entry.path));
    lacking.push({ name, device: info?.dev ?? -1, inode: info?.ino ?? -1 });
  };
  const slice = new WalkSlice<Pack>(request, context, (folder) => {
    note(folder, folder.depth === 0 ? WALK_ROOT : `${folder.relative}/`);
    return index.list(folder);
  });
  // Without watches, checking a size takes as long as asking for it.
  const wantsFiles = level === "contents" || (level === "sizes" && board !== undefined);
  for (const entry of slice.entries(() => !wantsFiles)) {
    if (entry.kind === "file") note(entry, entry.relative);
  }
  for (let entries; (entries = lacking.splice(0, PACK_ENTRIES)).length > 0;) {
    slice.found.push({
      relative: "",
      names: entries.map(({ name }) => name).join("\0"),
      devices: entries.map(({ device }) => device),
      inodes: entries.map(({ inode }) => inode),
    });
  }
  return { ...slice.result(), current };
}

type Content = Pick<NewRecord, "kind" | "payload">;

const hasSecret = (text: string, { redactor }: JobContext): boolean =>
  redactor.key !== undefined && findSecrets(text).length > 0;

function listingOf(folder: Entry, stamp: Stamp, context: JobContext): Content | undefined {
  const { paths } = context;
  const listing = orUndefined(() => Listing.read(folder.path)), after = entryAt(folder.path);
  // What was read while the path led elsewhere must not be kept under this stamp.
  if (!listing || !after || !stamp.isSameEntry(new Stamp(after, 0))) return undefined;
  const mayBeHidden = ({ name }: Listed) =>
    paths.notableNames.test(name) && !paths.isClear(join(folder.path, name));
  const payload = listingPayload(listing);
  const isStorable = fitsBlock(payload) && paths.isClear(folder.path) && !listing.items.some(mayBeHidden) &&
    !hasSecret(listing.items.map(({ name }) => name).join("\n"), context);
  return { kind: isStorable ? Kind.Listing : Kind.UnstoredListing, payload };
}

function contentOf(file: Entry, stamp: Stamp, context: JobContext): Content {
  const unsigned = { kind: Kind.Unsigned };
  // A document's bytes say nothing about its words.
  if (documentKind(file.name)) return unsigned;
  try {
    const readStamped = (descriptor: number) =>
      stamp.isOf(fstatSync(descriptor)) ? context.singleton(TextReader).bytesOf(descriptor) : undefined;
    // No other check for a swapped link is needed: a signature can only make a search skip a file.
    const bytes = withFile(file.path, readStamped, () => false);
    if (bytes === undefined) return unsigned;
    if (bytes === "large") return { kind: Kind.Large };
    const read = searchedText(bytes);
    // Whether a search reports a file that starts like plain text depends on its pattern.
    if (read === "binary") return isPlainText(bytes) ? unsigned : { kind: Kind.Binary };
    // Every search must read and report a file that did not decode.
    if (read.lossy) return unsigned;
    // Leaving out only the secret would hide it from a later release that takes it for plain text.
    if (hasSecret(withoutLoneCr(read.text), context)) return unsigned;
    return { kind: Kind.Signed, payload: context.singleton(Signer).sign(read.spellings) };
  } catch {
    // A search tries the file itself, and says what is wrong with it.
    return unsigned;
  }
}

export interface EntryToRecord {
  readonly name: string;
  /** For a watch that is in place by now. */
  readonly ticket: number;
  /** From before the watch was set. */
  readonly inode: number;
}

export interface Recorded {
  readonly block: ArrayBuffer;
  /** The records that turned out to hold, with their new tickets. */
  readonly confirmed: [at: number, ticket: number][];
  /** How many of the entries there was time for. */
  readonly done: number;
}

/** `entries` are from a survey of `root`. */
export function record(
  request: { root: CheckedPath; index: IndexView; entries: readonly EntryToRecord[] },
  context: JobContext,
): Recorded {
  const { level, mapped } = request.index;
  const index = new IndexReader(request.index, context);
  const walk = new Walk(request.root, context);
  const records: NewRecord[] = [];
  const confirmed: Recorded["confirmed"] = [];
  const read = (entry: Entry, stamp: Stamp): Content | undefined => {
    if (entry.kind === "folder") return listingOf(entry, stamp, context);
    if (level !== "contents") return { kind: Kind.Size };
    return mapped.has(stamp.inode) ? { kind: Kind.Unsigned } : contentOf(entry, stamp, context);
  };
  const deadline = performance.now() + STEP_MS;
  let done = 0;
  for (const { name, ticket: given, inode } of request.entries) {
    if (done > 0 && performance.now() > deadline) break;
    done++;
    const entry = walk.entryAt(name as CheckedName), isFolder = entry.kind === "folder";
    const [key, now] = [index.keyOf(entry), Date.now()];
    const info = entry.info = entryAt(entry.path);
    if (!key || !(isFolder ? info?.isDirectory : info?.isFile) || !info) continue;
    if (context.paths.linkDenial(entry.path, info)) continue;
    const stamp = context.singleton(Stamps).from(info, now);
    let ticket = given > 0 && info.ino !== inode ? NO_TICKET : given;
    const at = index.current(entry);
    // With neither a watch nor a settled stamp, no call could use a new record.
    const content = at === 0 && (ticket > 0 || stamp.settled) ? read(entry, stamp) : undefined;
    // Only an empty folder can be removed, and while something holds it open, its watch says nothing.
    if (isFolder && (content?.payload?.length ?? index.records.payloadLength(at)) === 0) ticket = UNWATCHABLE;
    if (at !== 0) confirmed.push([at, ticket]);
    else if (content) records.push({ key, stamp, ticket, ...content });
  }
  return { block: blockOf(records), confirmed, done };
}
