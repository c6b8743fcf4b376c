/** The one walker behind every recursive tool. It runs in a worker, and never follows a link. */
import { sep } from "node:path";
import { asFailure, errorCode, Failure, isMissing } from "../../base/failure.ts";
import { hasCloudFiles, isCloudOnly } from "../../platform/cloud_files.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import { PathPatterns } from "../../policy/path_patterns.ts";
import type { Access, Denial } from "../../policy/paths.ts";
import type { JobContext } from "../../workers/job.ts";
import { type CheckedName, Entry, type Place, WALK_ROOT } from "./entry.ts";
import { GitIgnore } from "./git_ignore.ts";
import { type Listed, Listing } from "./listing.ts";
import { exclusions } from "./name_pattern.ts";
import { addDenied, addSkipped, nothingSkipped, skipNotes, type SkipReason } from "./skipped.ts";

export type { Entry };

export interface WalkOptions {
  /** The deepest level to yield. Default: all. */
  readonly depth?: number;
  /** What the entries are wanted for. Default: `read`, the only access that deny exceptions open. */
  readonly access?: Access;
  /** Yield and enter what `paths_deny` lists only as bulk, such as `.git`. Secrets in it stay hidden. */
  readonly bulk?: boolean;
  /** Leave out what `paths_skip` names. */
  readonly skip?: boolean;
  /** Inside a repository, leave out what git ignores. */
  readonly gitIgnore?: boolean;
  /** Yield what `skip` and `gitIgnore` would leave out, and only stay out of such folders. */
  readonly showSkipped?: boolean;
  /** Patterns as in `paths_deny`, for paths below the walked folder. What they match is not reported as skipped. */
  readonly exclude?: readonly string[];
  /** The files will be opened: leave out links, special files and cloud-only files. */
  readonly contents?: boolean;
  /** Called for each hidden entry. A hidden folder is not entered. */
  readonly onDenied?: (entry: Entry, denial: Denial) => void;
  /** Called for each entry that cannot be read. Throw to end the walk. */
  readonly onUnreadable?: (entry: Entry, failure: Failure) => void;
  /** Walk only these relative paths, which an earlier walk allowed: files, and the insides of `folders/`. */
  readonly only?: readonly CheckedName[];
  /** Where listings come from. Default: the disk. */
  readonly list?: (folder: Entry) => Listing;
}

export interface WalkHooks {
  /** Called before each folder is entered. Return true to stay out of it. */
  readonly postpone?: (folder: Entry) => boolean;
  /** Called for each file. Return true to leave it out, which is quicker than ignoring it once yielded. */
  readonly unwanted?: (file: Entry) => boolean;
}

/** A folder that the walk is in. The flags say which rules can apply to any of its entries. */
interface Level {
  readonly place: Place;
  readonly items: readonly Listed[];
  readonly ignore: GitIgnore | undefined;
  readonly ignored: ReadonlySet<string> | undefined;
  readonly clear: boolean;
  readonly notable: boolean;
  readonly excludable: boolean;
  /** No rule applies to any of its files. */
  readonly plain: boolean;
  next: number;
}

const withSeparator = (folder: string): string => folder.endsWith(sep) ? folder : folder + sep;

/** Iterate it once. Entries come sorted by name, each folder just ahead of what it holds. */
export class Walk {
  readonly skipped = nothingSkipped();
  readonly #exclude: PathPatterns | undefined;
  readonly #ignoreAbove = new Map<string, GitIgnore | undefined>();
  #pruned = false;

  /** `root` is a real path that the policy allows. */
  constructor(readonly root: string, readonly context: JobContext, readonly options: WalkOptions = {}) {
    const { exclude = [] } = options;
    if (exclude.length === 0) return;
    const inside = withSeparator(root);
    const patterns = exclude.map((pattern) =>
      pattern.startsWith(inside) ? `/${pattern.slice(inside.length)}` : pattern
    );
    this.#exclude = new PathPatterns(patterns.flatMap(exclusions), context.paths.rules.caseBlind);
  }

  *entries({ postpone, unwanted }: WalkHooks = {}): Generator<Entry, void> {
    const { only = [WALK_ROOT], depth: maxDepth = Infinity, showSkipped } = this.options;
    for (const start of only.map((relative) => this.entryAt(relative))) {
      if (start.kind === "file" && !unwanted?.(start)) yield start;
      if (start.kind === "file" || postpone?.(start)) continue;
      const levels = [this.#enter(start)];
      for (let level = levels[0]; level; level = levels.at(-1)) {
        if (unwanted && level.plain) this.#passOver(level, unwanted);
        const listed = level.items[level.next++];
        if (!listed) {
          levels.pop();
          continue;
        }
        this.context.checkpoint();
        const entry = new Entry(listed, level.place);
        if (this.#hides(entry, level)) continue;
        const enterable = listed.kind === "folder" && level.place.depth < maxDepth;
        const reason = this.#whySkipped(entry, level);
        if (reason && (enterable || !showSkipped)) this.leaveOut(entry, reason);
        if (reason && !showSkipped) continue;
        if (!level.plain && listed.kind === "file" && unwanted?.(entry)) continue;
        this.#pruned = false;
        yield entry;
        if (enterable && !reason && !this.#pruned && !postpone?.(entry)) {
          levels.push(this.#enter(entry, level));
        }
      }
    }
  }

  [Symbol.iterator](): Generator<Entry, void> {
    return this.entries();
  }

  /** The walked folder's own entries, before any rule is applied. */
  listRoot(): Listing {
    return this.#list(this.entryAt(WALK_ROOT));
  }

  /** Do not enter the folder that was just yielded. */
  prune(): void {
    this.#pruned = true;
  }

  /** The entry's `lstat`, or undefined if it has gone, cannot be read or is a hard link to a hidden file. */
  stat(entry: Entry): Deno.FileInfo | undefined {
    try {
      const info = Deno.lstatSync(entry.path);
      if (!this.context.paths.linkDenial(entry.path, info)) return info;
      this.leaveOut(entry, "hardLink");
    } catch (error) {
      this.failed(entry, error);
    }
  }

  /** Notes that an entry could not be read. One that has gone since it was listed is ignored. */
  failed(entry: Entry, error: unknown): void {
    if (error instanceof Failure) throw error;
    const missing = isMissing(error) || errorCode(error) === "ENOENT";
    // Deno lists a name that is not UTF-8 with replacement characters, and then cannot find it.
    if (missing && !entry.name.includes("\ufffd")) return;
    const misnamed = new Failure("system", `cannot read ${entry.path}: its name is not valid Unicode.`);
    this.options.onUnreadable?.(entry, missing ? misnamed : asFailure(error, `read ${entry.path}`));
    this.leaveOut(entry, missing ? "misnamed" : "unreadable");
  }

  leaveOut(entry: Entry, reason: SkipReason): void {
    addSkipped(this.skipped, reason, [entry.relative]);
  }

  /** What was left out so far, a line for each `call.note`. */
  notes(): string[] {
    return skipNotes(this.skipped);
  }

  /** `start` is a relative path as in `only`. */
  entryAt(start: CheckedName): Entry {
    if (start === "") {
      return new Entry({ name: "", kind: "folder" }, { pathPrefix: this.root, folder: "", depth: 0 });
    }
    const kind = start.endsWith("/") ? "folder" : "file";
    const relative = kind === "file" ? start : start.slice(0, -1);
    let depth = 1, cut = 0;
    for (let slash; (slash = relative.indexOf("/", cut)) >= 0; cut = slash + 1) depth++;
    const folder = relative.slice(0, cut);
    const pathPrefix = withSeparator(this.root) + (sep === "/" ? folder : folder.replaceAll("/", sep));
    return new Entry({ name: relative.slice(cut), kind }, { pathPrefix, folder, depth });
  }

  #passOver(level: Level, unwanted: (file: Entry) => boolean): void {
    for (let item; (item = level.items[level.next]); level.next++) {
      this.context.checkpoint();
      if (item.kind !== "file" || !unwanted(new Entry(item, level.place))) return;
    }
  }

  #enter(folder: Entry, outer?: Level): Level {
    const { context, options: { gitIgnore, contents } } = this;
    const listing = this.#list(folder);
    const pathPrefix = withSeparator(folder.path);
    const above = outer || !gitIgnore
      ? outer?.ignore
      : GitIgnore.above(folder.path, context, this.#ignoreAbove);
    const ignore = gitIgnore ? GitIgnore.inside(folder.path, listing, above, context) : undefined;
    const clear = (outer !== undefined && !this.#isNotable(folder, outer)) ||
      context.paths.isClear(folder.path);
    const notable = !clear || listing.has(context.paths.notableNames);
    const ignored = ignore?.ignoredIn(listing, pathPrefix, context);
    const excludable = this.#exclude !== undefined && listing.has(this.#exclude.names);
    return {
      items: listing.items,
      place: { pathPrefix, folder: folder.depth === 0 ? "" : `${folder.relative}/`, depth: folder.depth + 1 },
      ignore,
      clear,
      notable,
      ignored,
      excludable,
      plain: !notable && !ignored?.size && !excludable &&
        !(contents && hasCloudFiles(context.paths.rules.os)),
      next: 0,
    };
  }

  #list(folder: Entry): Listing {
    try {
      return this.options.list?.(folder) ?? Listing.read(folder.path);
    } catch (error) {
      if (folder.depth === 0 && lstatIfExists(folder.path)?.isDirectory === false) {
        throw new Failure("input", `${folder.path} is a file, not a folder.`);
      }
      if (folder.depth === 0) throw asFailure(error, `list ${folder.path}`);
      this.failed(folder, error);
      return new Listing([]);
    }
  }

  /** A quick test by name, so that the slow deny and skip patterns run on few entries. */
  #isNotable({ name }: Entry, { notable, clear }: Level): boolean {
    return notable && (!clear || this.context.paths.notableNames.test(name));
  }

  #hides(entry: Entry, level: Level): boolean {
    const { access, bulk, onDenied } = this.options;
    const isFolder = entry.kind === "folder";
    if (
      level.excludable && this.#exclude?.covers(`/${entry.relative.normalize("NFC")}${isFolder ? "/" : ""}`)
    ) {
      return true;
    }
    const denial = this.#isNotable(entry, level) && this.context.paths.denial(entry.path, isFolder, access);
    if (!denial || (bulk && denial.kind === "bulk")) return false;
    if (denial.kind === "state" || denial.kind === "credential") addSkipped(this.skipped, "protected", []);
    else addDenied(this.skipped, denial.rule);
    onDenied?.(entry, denial);
    return true;
  }

  #whySkipped(entry: Entry, level: Level): SkipReason | undefined {
    const { options: { skip, contents }, context: { paths } } = this;
    const { kind } = entry;
    if (skip && this.#isNotable(entry, level) && paths.skips(entry.relative, kind === "folder")) {
      return "skip";
    }
    if (level.ignored?.has(entry.name)) return "ignored";
    if (!contents || kind === "folder") return undefined;
    if (kind !== "file") return kind;
    const info = hasCloudFiles(paths.rules.os) ? entry.info = this.stat(entry) : undefined;
    return info && isCloudOnly(info, paths.rules.os) ? "cloud" : undefined;
  }
}
