/** Checks actions without applying them, and throws the errors that applying them would. */
import { dirname, join } from "node:path";
import { attempting, Failure } from "../../base/failure.ts";
import { openRegular } from "../../files/read/regular_file.ts";
import { isGitData } from "../../git/folder_files.ts";
import { readOnlyReason } from "../../platform/file_modes.ts";
import { isWithin } from "../../platform/paths.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import type { JobContext } from "../../workers/job.ts";
import { type EntryState, type Extent, type FileAction, pathsIn } from "../file_action.ts";
import { isOutermost, keptPath, modeOf, pathKey, timeOf } from "./disk.ts";
import {
  type EntryMeasure,
  measureEntry,
  type MeasureOptions,
  notRegular,
  stateKind,
} from "./entry_state.ts";
import { refReader } from "./git_refs.ts";
import { areOnTwoVolumes, existingParent, lockedReason, Rights } from "./obstacles.ts";
import { kindOf, type PlannedEntry, PlannedTree } from "./planned_tree.ts";

type Measured = Omit<EntryMeasure, "state"> & { readonly state?: EntryState };

export const EMPTY_FOLDER: Extent = { kind: "folder", files: 0, bytes: 0 };

const extentOf = ({ kind, files, bytes }: Extent): Extent => ({ kind, files, bytes });

export class DryRun {
  readonly tree: PlannedTree;
  readonly notes = new Set<string>();
  /** The first affected file that may run later by itself, such as a hook. */
  runsLater: string | undefined;
  /** An entry to be deleted that history could neither move nor copy. */
  unkeepable: string | undefined;
  /** The error for a delete that works only as long as history takes the folder as it is. */
  unremovable: string | undefined;
  /** The values that git's refs will have, by their paths. */
  readonly #refs = new Map<string, string | null>();

  readonly #rights = new Map<string | undefined, Rights>();

  /** When `undoing`, any unexpected state is a conflict with a later change. */
  constructor(private readonly context: JobContext, private readonly undoing: boolean) {
    this.tree = new PlannedTree(context);
  }

  /** Checks an action, and returns it with its size and its `before` state. */
  check(action: FileAction): FileAction {
    const { path } = action;
    if (this.undoing) { for (const named of pathsIn(action)) this.#assertNoLinks(dirname(named)); }
    const isInert = action.closed !== undefined && isGitData(path);
    const found = this.runsLater;
    const checked = this.#check(action);
    this.runsLater = isInert
      ? found
      : found ?? pathsIn(action).find((named) => this.context.paths.runsLater(named)) ?? this.runsLater;
    return checked;
  }

  #check(action: FileAction): FileAction {
    const { path } = action;
    switch (action.op) {
      case "refs": {
        const gitFolder = this.#existing(dirname(path));
        const valueOf = gitFolder.at === undefined ? () => null : refReader(gitFolder.at, this.context);
        for (const [name, old] of action.refs) {
          const ref = join(dirname(path), name);
          const value = this.#refs.has(ref) ? this.#refs.get(ref) : valueOf(name);
          if (value !== old) throw this.#failure(`${ref} was changed since.`);
        }
        return action;
      }
      case "objects":
        if (!this.isFolder(dirname(path))) throw this.#failure(`${dirname(path)} no longer exists.`);
        return action;
      case "chmod": {
        const entry = this.#existing(path);
        if (
          kindOf(entry) !== action.kind || (entry.at !== undefined && modeOf(entry.info) !== action.oldMode)
        ) {
          throw this.#failure(`${path} was changed since.`);
        }
        return action;
      }
      case "mkdir":
        if (!action.implied || !this.isFolder(path)) this.#assertVacant(path);
        return action;
      case "rmdir":
        if (!action.implied) this.#assertEmpty(path);
        return action;
      case "create":
        this.#assertVacant(path);
        return { ...action, ...this.#source(action) };
      case "rewrite": {
        const { size, oldTime } = this.#writable(path);
        this.#source(action);
        const replaced = action.offset === "end" ? 0 : size - action.offset;
        // The tool has just read the old content, and an append does not depend on it.
        if (action.source.type === "given") return { ...action, replaced, oldTime };
        return { ...action, replaced, before: this.#measure(path, { like: action.before }).state };
      }
      case "delete": {
        const seen = this.#measure(path, { like: action.before });
        this.#assertParentWritable(path, `delete ${path}`);
        if (this.#isCopied(path, keptPath("any", this.context), seen, `delete ${path}`)) {
          this.unkeepable ??= seen.uncopyable;
        } else if (seen.unremovable) this.unremovable ??= `cannot delete ${path}: ${seen.unremovable}.`;
        return { ...action, ...extentOf(seen), before: seen.state };
      }
      case "move": {
        const sameEntry = action.from !== path &&
          pathKey(action.from, this.context) === pathKey(path, this.context);
        if (!sameEntry) this.#assertNotInside(action.from, path, "move");
        const seen = this.#measure(action.from, { like: action.before, to: path });
        if (!sameEntry) this.#assertVacant(path);
        this.#assertParentWritable(action.from, `move ${action.from}`);
        if (this.#isCopied(action.from, path, seen, `move ${action.from}`) && seen.uncopyable) {
          throw new Failure("input", `${seen.uncopyable} cannot be copied to another volume.`);
        }
        return { ...action, ...extentOf(seen), before: seen.state };
      }
    }
  }

  /** Applies a checked action to the planned tree, so that later actions see its effect. */
  simulate(action: FileAction): void {
    const { tree } = this;
    const { path } = action;
    if (action.op === "chmod") {
      tree.setMode(path, action.newMode);
    } else if (action.op === "refs") {
      for (const [name, , value] of action.refs) this.#refs.set(join(dirname(path), name), value);
    } else if (action.op === "objects" && action.removes) {
      tree.set(path, undefined);
    } else if (action.op === "objects") {
      for (const folder of [path, join(path, "info")]) {
        if (!this.isFolder(folder)) tree.set(folder, EMPTY_FOLDER);
      }
    } else if (action.op === "move") {
      if (pathKey(action.from, this.context) === pathKey(path, this.context)) return;
      tree.duplicate(action.from, path);
      tree.set(action.from, undefined);
    } else if (action.op === "delete") {
      tree.set(path, undefined);
    } else if (action.op === "rmdir") {
      if (this.isFolder(path) && tree.isEmpty(path)) tree.set(path, undefined);
    } else if (action.op === "create" && action.source.type === "copy") {
      tree.duplicate(action.source.path, path);
    } else if (action.op === "create" && action.source.type === "kept" && !action.source.shared) {
      tree.set(path, tree.find(keptPath(action.source.token, this.context)));
    } else if (action.op !== "mkdir" || !this.isFolder(path)) {
      const ahead = action.op === "rewrite" && action.offset !== "end" ? action.offset : 0;
      tree.set(path, { ...extentOf(action), bytes: ahead + action.bytes, state: action.after });
    }
  }

  isFolder(path: string): boolean {
    const entry = this.tree.find(path);
    return entry !== undefined && kindOf(entry) === "folder";
  }

  #failure(message: string): Failure {
    return new Failure(this.undoing ? "conflict" : "input", message);
  }

  /** An undo's paths come from history, so a parent folder may have become a link since. */
  #assertNoLinks(folder: string): void {
    if (this.context.paths.rootOf(folder) === undefined || folder === dirname(folder)) return;
    this.#assertNoLinks(dirname(folder));
    const entry = this.tree.find(folder);
    if (entry && kindOf(entry) === "link") throw this.#failure(`${folder} is now a link.`);
  }

  #existing(path: string): PlannedEntry {
    const entry = this.tree.find(path);
    if (entry === undefined) {
      throw this.#failure(`${path} ${this.undoing ? "no longer exists" : "does not exist"}.`);
    }
    if (kindOf(entry) === "special") throw notRegular(path);
    return entry;
  }

  #assertVacant(path: string): void {
    if (this.tree.find(path)) {
      throw this.#failure(`${path} already exists, and is not overwritten. Move or delete it first.`);
    }
    if (isOutermost(path, this.context)) return;
    if (this.undoing && !this.isFolder(dirname(path))) {
      throw this.#failure(`${dirname(path)} no longer exists.`);
    }
    this.#assertParentWritable(path, `write ${path}`);
  }

  #assertNotInside(from: string, to: string, verb: string): void {
    if (!isWithin(pathKey(to, this.context), pathKey(from, this.context), this.context.paths.rules.os)) {
      return;
    }
    throw this.#failure(`cannot ${verb} ${from} ${from === to ? "onto" : "into"} itself.`);
  }

  #measure(path: string, options: MeasureOptions): Measured {
    const entry = this.#existing(path);
    let seen = entry.at === undefined ? entry as Measured : measureEntry(entry.at, this.context, options);
    if (seen === undefined) throw this.#failure(`${path} does not exist.`);
    if (seen.kind === "folder" && (entry.at === undefined || this.tree.hasChangesUnder(path))) {
      // Earlier actions change its contents, which are checked only when applied. Assume the worst.
      seen = { ...seen, state: options.like, runsLater: seen.runsLater ?? `something in ${path}` };
    }
    const { like } = options;
    const comparable = like && seen.state &&
      (entry.at !== undefined || stateKind(seen.state) === stateKind(like));
    if (comparable && seen.state !== like) throw this.#failure(`${path} was changed since.`);
    this.runsLater ??= seen.runsLater;
    for (const note of seen.notes ?? []) this.notes.add(note);
    return { ...seen, state: like ?? (entry.at === undefined ? undefined : seen.state) };
  }

  /** Checks the action's source, and returns its size if it is already on disk. */
  #source(
    { source, path, op }: Extract<FileAction, { source: unknown }>,
  ): Partial<Extent> & { before?: EntryState } {
    if (source.type === "copy") {
      this.#assertNotInside(source.path, path, "copy");
      const seen = this.#measure(source.path, { to: path, copying: true });
      return { ...extentOf(seen), before: seen.state };
    }
    if (source.type !== "kept") return {};
    const kept = keptPath(source.token, this.context);
    if (!lstatIfExists(kept)) throw new Failure("input", `History no longer holds what was at ${path}.`);
    return op === "create" && !source.shared ? extentOf(this.#measure(kept, { to: path })) : {};
  }

  #writable(path: string): { size: number; oldTime?: number } {
    const entry = this.#existing(path);
    const kind = kindOf(entry);
    if (kind !== "file") throw this.#failure(`cannot write ${path}: it is a ${kind}.`);
    if (entry.at === undefined) return { size: entry.bytes };
    this.#assertWritable(entry.info, `write ${path}`);
    attempting(`write ${path}`, () => openRegular(entry.at, { write: true }).close());
    return { size: entry.info.size, oldTime: timeOf(entry.info) };
  }

  #assertParentWritable(path: string, action: string): void {
    const folder = this.tree.find(dirname(path));
    if (folder?.at === undefined) return;
    this.#assertWritable(folder.info, action);
    this.#assertNotLocked(dirname(path), folder.info, action);
  }

  #assertNotLocked(folder: string, info: Deno.FileInfo, action: string): void {
    const root = this.context.paths.rootOf(folder);
    if (this.#rights.getOrInsertComputed(root, () => new Rights(folder, this.context)).isLocked(info)) {
      throw new Failure("system", `cannot ${action}: ${lockedReason(folder)}.`);
    }
  }

  #assertWritable(info: Deno.FileInfo, action: string): void {
    const reason = readOnlyReason(info, this.context.paths.rules.os);
    if (reason !== undefined) throw new Failure("system", `cannot ${action}: ${reason}.`);
  }

  #assertEmpty(path: string): void {
    if (kindOf(this.#existing(path)) !== "folder") throw this.#failure(`${path} is no longer a folder.`);
    if (!this.tree.isEmpty(path)) throw this.#failure(`${path} is no longer empty.`);
  }

  /** Whether a folder that only a rename can take whole is going to another volume. Throws if it cannot go. */
  #isCopied(from: string, to: string, { uncopyable, unremovable }: Measured, action: string): boolean {
    const entry = this.tree.find(from);
    if (entry?.at === undefined || !entry.info.isDirectory) return false;
    if (dirname(from) !== dirname(to)) this.#assertNotLocked(from, entry.info, action);
    if (!(uncopyable ?? unremovable) || !areOnTwoVolumes(dirname(entry.at), existingParent(to))) return false;
    if (unremovable) throw new Failure("system", `cannot ${action}: ${unremovable}.`);
    return true;
  }
}
