/** The job behind `fs_search`. */
import { basename, dirname } from "node:path";
import { Failure } from "../../base/failure.ts";
import type { CheckedName } from "../../files/walk/entry.ts";
import { extensionTest, fileSelection } from "../../files/walk/name_pattern.ts";
import type { Entry } from "../../files/walk/walker.ts";
import { withFile } from "../../platform/open_file.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import type { JobContext } from "../../workers/job.ts";
import { Probe } from "../index/signature.ts";
import { type Found, type SliceRequest, type SliceResult, WalkSlice } from "../walk_slice.ts";
import { Lines, type Match } from "./lines.ts";
import { compilePattern, type Pattern, type PatternRequest } from "./pattern.ts";
import { type SearchedText, TextReader } from "./text_reader.ts";
import { TimeLimit } from "./time_limit.ts";

/** Setting the time limit wakes another thread, so small files are matched several at a time. */
const BATCH_CHARACTERS = 256 * 1024;

export interface ScanRequest extends SliceRequest, PatternRequest {
  readonly output: "lines" | "files" | "count";
  readonly context: number;
  readonly encoding: string;
  readonly extensions?: readonly string[];
  readonly include?: readonly string[];
}

export interface ShownLine {
  readonly number: number;
  readonly text: string;
}

/** One matching line, or for the other outputs one matching file. */
export interface Hit extends Found {
  readonly count: number;
  readonly line?: ShownLine;
  /** Lines of context that no earlier hit has shown. */
  readonly around?: readonly ShownLine[];
}

/** The slices of one search follow each other, and need its pattern compiled only once. */
class LastPattern {
  #key = "";
  #pattern: Pattern | undefined;

  of(request: PatternRequest): Pattern {
    const key = `${request.literal} ${request.caseSensitive} ${request.pattern}`;
    if (!this.#pattern || key !== this.#key) this.#pattern = compilePattern(request);
    this.#key = key;
    return this.#pattern;
  }
}

function lineHits(relative: string, lines: Lines, matches: readonly Match[], context: number): Hit[] {
  let position = 0, number = 1, shownUntil = 0;
  return matches.map(({ start, at }, i) => {
    for (; position < start; position = lines.after(position)) number++;
    const around: ShownLine[] = [];
    for (let n = 1, before = start; n <= context && before > shownUntil; n++) {
      before = lines.startOf(before - 1);
      around.unshift({ number: number - n, text: lines.shown(before) });
    }
    shownUntil = lines.after(start);
    for (let n = 1; n <= context && shownUntil < (matches[i + 1]?.start ?? lines.text.length); n++) {
      around.push({ number: number + n, text: lines.shown(shownUntil) });
      shownUntil = lines.after(shownUntil);
    }
    return { relative, count: 1, line: { number, text: lines.shown(start, at) }, around };
  });
}

class Scan {
  readonly #slice: WalkSlice<Hit>;
  readonly #pattern: Pattern;
  readonly #reader: TextReader;
  readonly #batch: { readonly relative: string; readonly lines: Lines }[] = [];
  #batchCharacters = 0;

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
      if (slice.isOverdue()) slice.rest.push(entry.relative);
      else this.#read(entry);
      if (this.#batchCharacters > BATCH_CHARACTERS) this.#matchBatch();
      if (slice.found.length > limit) break;
    }
    this.#matchBatch();
    return slice.result();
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
    const { text } = read;
    this.#batch.push({ relative: entry.relative, lines: new Lines(text, context.redactor) });
    this.#batchCharacters += text.length;
  }

  /** Undefined if the file cannot be searched, which is noted, or cannot match. */
  #textToMatch(file: number, entry: Entry): SearchedText | undefined {
    const { walk } = this.#slice;
    const { prefilter } = this.#pattern;
    const read = this.#reader.read(file, this.request.encoding);
    if (typeof read === "string") return void walk.leaveOut(entry, read);
    if (read.lossy) walk.leaveOut(entry, "undecodable");
    return prefilter && read.spellings.search(prefilter) < 0 ? undefined : read;
  }

  #matchBatch(): void {
    if (this.#batch.length === 0) return;
    let current = "";
    this.context.singleton(TimeLimit).run(
      this.#batchCharacters,
      () => current,
      () => {
        for (const { relative, lines } of this.#batch.splice(0)) this.#match(current = relative, lines);
      },
    );
    this.#batchCharacters = 0;
  }

  #match(relative: string, lines: Lines): void {
    const { output, limit, context } = this.request;
    const { found } = this.#slice;
    const matches = lines.matches(
      this.#pattern,
      { lines: limit + 1 - found.length, files: 1, count: Infinity }[output],
    );
    if (output === "lines") {
      for (const hit of lineHits(relative, lines, matches, context)) found.push(hit);
    } else if (matches.length > 0) found.push({ relative, count: matches.length });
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
