/** The one walker behind every recursive tool. It runs in a worker, and never follows a link. */
import { sep } from "node:path";
import { hasCloudFiles, isCloudOnly } from "../../../platform/cloud_files.ts";
import { asFailure, Failure, isMissing } from "../../../platform/failure.ts";
import { PathPatterns } from "../../../policy/path_patterns.ts";
import type { Access, Denial } from "../../../policy/paths.ts";
import type { JobContext } from "../../job.ts";
import { GitIgnore } from "./git_ignore.ts";
import { addDenied, addSkipped, nothingSkipped, skipNotes, type SkipReason } from "./skipped.ts";

export interface Entry {
  readonly name: string;
  readonly path: string;
  /** From the walked folder, with forward slashes. */
  readonly relative: string;
  /** 1 for the walked folder's own entries. */
  readonly depth: number;
  readonly kind: "file" | "folder" | "link" | "special";
}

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
  /** Patterns as in `paths_deny`, for paths below the walked folder. What they cover goes unremarked. */
  readonly exclude?: readonly string[];
  /** The files will be opened: leave out links, special files and cloud-only files. */
  readonly contents?: boolean;
  /** Told of each hidden entry. A hidden folder is not entered. */
  readonly onDenied?: (entry: Entry, denial: Denial) => void;
  /** Told of each entry that cannot be read. Throw to end the walk. */
  readonly onUnreadable?: (entry: Entry, failure: Failure) => void;
}

function kindOf({ isFile, isDirectory, isSymlink }: Deno.DirEntry): Entry["kind"] {
  return isFile ? "file" : isDirectory ? "folder" : isSymlink ? "link" : "special";
}

/** Iterate it once. Entries come sorted by name, each folder just ahead of what it holds. */
export class Walk {
  readonly skipped = nothingSkipped();
  readonly #exclude: PathPatterns | undefined;
  #pruned = false;

  /** `root` is a real path that the policy allows. */
  constructor(readonly root: string, readonly context: JobContext, readonly options: WalkOptions = {}) {
    const { exclude = [] } = options;
    if (exclude.length > 0) this.#exclude = new PathPatterns(exclude, context.paths.rules.caseBlind);
  }

  *[Symbol.iterator](): Generator<Entry, void> {
    const top: Entry = { name: "", path: this.root, relative: "", depth: 0, kind: "folder" };
    yield* this.#below(top, this.options.gitIgnore ? GitIgnore.above(this.root, this.context) : undefined);
  }

  /** Do not enter the folder that was just yielded. */
  prune(): void {
    this.#pruned = true;
  }

  /** The entry's `lstat`, or undefined if it has gone or cannot be read, which is noted. */
  stat(entry: Entry): Deno.FileInfo | undefined {
    try {
      return Deno.lstatSync(entry.path);
    } catch (error) {
      this.failed(entry, error);
    }
  }

  /** Notes that an entry could not be read. One that has gone since it was listed is not worth a word. */
  failed(entry: Entry, error: unknown): void {
    if (error instanceof Failure) throw error;
    if (isMissing(error)) return;
    this.options.onUnreadable?.(entry, asFailure(error, `read ${entry.path}`));
    this.leaveOut(entry, "unreadable");
  }

  leaveOut(entry: Entry, reason: SkipReason): void {
    addSkipped(this.skipped, reason, [entry.relative]);
  }

  /** What was left out so far, a line for each `call.note`. */
  notes(): string[] {
    return skipNotes(this.skipped);
  }

  *#below(folder: Entry, outer: GitIgnore | undefined): Generator<Entry, void> {
    const entries = this.#list(folder);
    const holds = (name: string) => entries.some((entry) => entry.name === name);
    const ignore = this.options.gitIgnore ? GitIgnore.inside(folder.path, holds, outer, this.context) : outer;
    for (const entry of entries) {
      this.context.checkpoint();
      if (!this.#admits(entry, ignore)) continue;
      this.#pruned = false;
      yield entry;
      if (entry.kind === "folder" && !this.#pruned && entry.depth < (this.options.depth ?? Infinity)) {
        yield* this.#below(entry, ignore);
      }
    }
  }

  #list(folder: Entry): Entry[] {
    const prefix = folder.path.endsWith(sep) ? folder.path : folder.path + sep;
    const lead = folder.depth === 0 ? "" : `${folder.relative}/`;
    try {
      return Array.from(Deno.readDirSync(folder.path), (found) => {
        const { name } = found;
        return {
          name,
          path: prefix + name,
          relative: lead + name,
          depth: folder.depth + 1,
          kind: kindOf(found),
        };
      }).sort((a, b) => a.name < b.name ? -1 : 1);
    } catch (error) {
      if (folder.depth === 0) throw asFailure(error, `list ${folder.path}`);
      this.failed(folder, error);
      return [];
    }
  }

  #admits(entry: Entry, ignore: GitIgnore | undefined): boolean {
    const { options, context: { paths } } = this;
    const isFolder = entry.kind === "folder";
    if (this.#exclude?.covers(`/${entry.relative.normalize("NFC")}${isFolder ? "/" : ""}`)) return false;
    const denial = paths.denial(entry.path, isFolder, options.access);
    if (denial && !(options.bulk && denial.kind === "bulk")) {
      addDenied(this.skipped, denial.rule);
      options.onDenied?.(entry, denial);
      return false;
    }
    const reason = options.skip && paths.skips(entry.relative, isFolder)
      ? "skip"
      : ignore?.ignores(entry.path, isFolder)
      ? "ignored"
      : options.contents && this.#whyNotOpen(entry);
    if (reason) this.leaveOut(entry, reason);
    return !reason;
  }

  #whyNotOpen(entry: Entry): SkipReason | undefined {
    if (entry.kind === "link" || entry.kind === "special") return entry.kind;
    const { os } = this.context.paths.rules;
    const info = entry.kind === "file" && hasCloudFiles(os) ? this.stat(entry) : undefined;
    return info && isCloudOnly(info, os) ? "cloud" : undefined;
  }
}
