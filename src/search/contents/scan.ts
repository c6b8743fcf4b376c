/** The job behind `fs_search`. */
import { basename, dirname } from "node:path";
import { Failure } from "../../base/failure.ts";
import { decodeLossy } from "../../base/text.ts";
import { documentKind, isStoredAsText } from "../../files/document_kind.ts";
import type { CheckedName } from "../../files/walk/entry.ts";
import { extensionTest, fileSelection } from "../../files/walk/name_pattern.ts";
import type { Entry } from "../../files/walk/walker.ts";
import { withFile } from "../../platform/open_file.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import type { JobContext } from "../../workers/job.ts";
import { Probe } from "../index/signature.ts";
import { type SliceRequest, type SliceResult, WalkSlice } from "../walk_slice.ts";
import { isPlainText } from "./byte_filter.ts";
import { type Hit, hitsIn, LastPattern, type MatchRequest } from "./hits.ts";
import { Lines } from "./lines.ts";
import type { Pattern } from "./pattern.ts";
import { searchedText, TextReader } from "./text_reader.ts";
import { TimeLimit } from "./time_limit.ts";

/**
 * Setting the time limit wakes another thread, so files are matched each time this much has been read. Files that
 * were ruled out count too, or a secret could decide where a search stops, and so which files it names as skipped.
 */
const BATCH_BYTES = 256 * 1024;

export interface ScanRequest extends SliceRequest, MatchRequest {
  readonly encoding: string;
  /** Search RTF files and notebooks as the text files that they are. */
  readonly asStored: boolean;
  readonly extensions?: readonly string[];
  readonly include?: readonly string[];
}

class Scan {
  readonly #slice: WalkSlice<Hit>;
  readonly #pattern: Pattern;
  readonly #reader: TextReader;
  readonly #batch: { readonly relative: string; readonly lines: Lines }[] = [];
  #batchBytes = 0;

  constructor(private readonly request: ScanRequest, private readonly context: JobContext) {
    this.#pattern = context.singleton(LastPattern).of(request);
    this.#reader = context.singleton(TextReader);
    this.#slice = new WalkSlice(request, context);
  }

  run(): SliceResult<Hit> {
    const { request: { extensions, include, limit }, context: { paths } } = this;
    const slice = this.#slice;
    const hasExtension = extensionTest(extensions);
    const isIncluded = include?.length
      ? fileSelection(this.request.root, include, paths.rules.caseBlind)
      : undefined;
    const probe = slice.index && new Probe(this.#pattern.clauses);
    const needsNoReading = (file: Entry) => {
      const isSelected = hasExtension(file.name) && isIncluded?.(file) !== false;
      const verdict = isSelected ? probe && slice.index?.skipReason(file, probe) : "unselected";
      if (verdict && verdict !== "no match") slice.walk.leaveOut(file, verdict);
      return verdict !== undefined;
    };
    for (const entry of slice.entries(needsNoReading)) {
      if (entry.kind !== "file") continue;
      if (this.#isDocument(entry)) this.#setAside(entry);
      else if (slice.isOverdue()) slice.rest.push(entry.relative);
      else this.#read(entry);
      if (this.#batchBytes > BATCH_BYTES) this.#matchBatch();
      if (slice.found.length > limit) break;
    }
    this.#matchBatch();
    return slice.result();
  }

  #isDocument({ name }: Entry): boolean {
    const kind = documentKind(name);
    return kind !== undefined && !(this.request.asStored && isStoredAsText(kind));
  }

  #setAside(entry: Entry): void {
    const { path, relative } = entry;
    if (this.context.paths.linkDenial(path)) this.#slice.walk.leaveOut(entry, "hardLink");
    else this.#slice.documents.push({ path: path as CheckedPath, relative });
  }

  #read(entry: Entry): void {
    const { context } = this;
    context.checkpoint();
    let read;
    try {
      read = withFile(entry.path, (file) => this.#textToMatch(file, entry), (read) => read !== undefined);
    } catch (error) {
      return this.#slice.walk.failed(entry, error);
    }
    // A hidden link is not noted, since only a file that may match gets this far.
    if (read === undefined || context.paths.linkDenial(entry.path)) return;
    const lines = new Lines(read.text, context.redactor);
    if (!read.isBinary) this.#batch.push({ relative: entry.relative, lines });
    else if (lines.mayMatch(this.#pattern)) this.#slice.walk.leaveOut(entry, "binary");
  }

  /** Undefined if the file cannot be searched, which is noted, or cannot match. */
  #textToMatch(file: number, entry: Entry): { text: string; isBinary?: true } | undefined {
    const { walk } = this.#slice;
    const { prefilter, byteFilter } = this.#pattern, { encoding } = this.request;
    const bytes = this.#reader.bytesOf(file);
    if (bytes === "large") return void walk.leaveOut(entry, bytes);
    this.#batchBytes += bytes.length;
    const filter = encoding === "utf-8" ? byteFilter : undefined;
    if (filter?.rulesOut(bytes)) return undefined;
    const read = searchedText(bytes, encoding);
    if (read === "binary") {
      // The filter may have let it through for a secret alone, which naming the file would give away.
      if (filter && isPlainText(bytes)) return { text: decodeLossy(bytes), isBinary: true };
      return void walk.leaveOut(entry, read);
    }
    if (read.lossy) walk.leaveOut(entry, "undecodable");
    return prefilter && read.spellings.search(prefilter) < 0 ? undefined : read;
  }

  #matchBatch(): void {
    const bytes = this.#batchBytes;
    this.#batchBytes = 0;
    if (this.#batch.length === 0) return;
    let current = "";
    this.context.singleton(TimeLimit).run(
      bytes,
      () => current,
      () => {
        for (const { relative, lines } of this.#batch.splice(0)) this.#match(current = relative, lines);
      },
    );
  }

  #match(relative: string, lines: Lines): void {
    const { output, limit, context } = this.request;
    const { found } = this.#slice;
    const wanted = { compiled: this.#pattern, output, context, room: limit + 1 - found.length };
    for (const hit of hitsIn(relative, lines, wanted)) found.push(hit);
  }
}

export function scan(request: ScanRequest, context: JobContext): SliceResult<Hit> {
  const { root, options } = request;
  const info = options.only?.[0] ? undefined : lstatIfExists(root);
  if (!info || info.isDirectory) return new Scan(request, context).run();
  if (!info.isFile) {
    throw new Failure("input", `${root} is a pipe, socket or device, which cannot be searched.`);
  }
  // The folder is not listed: the walk visits only the file that was checked.
  const single = { root: dirname(root) as CheckedPath, options: { only: [basename(root) as CheckedName] } };
  return { ...new Scan({ ...request, ...single }, context).run(), isFile: true };
}
