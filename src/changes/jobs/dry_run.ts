/** Goes through actions without taking them, and throws what taking them would. */
import { dirname } from "node:path";
import { attempting, Failure } from "../../base/failure.ts";
import { openRegular } from "../../files/read/regular_file.ts";
import { readOnlyReason } from "../../platform/file_modes.ts";
import { isWithin } from "../../platform/paths.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import type { JobContext } from "../../workers/job.ts";
import { type EntryState, type Extent, type FileAction, pathsIn } from "../file_action.ts";
import { keptPath, pathKey, timeOf } from "./disk.ts";
import { type EntryMeasure, measureEntry, notRegular, type Route, stateKind } from "./entry_state.ts";
import { kindOf, type PlannedEntry, PlannedTree } from "./planned_tree.ts";

type Seen = Omit<EntryMeasure, "state"> & { readonly state?: EntryState };

export const EMPTY_FOLDER: Extent = { kind: "folder", files: 0, bytes: 0 };

const extentOf = ({ kind, files, bytes }: Extent): Extent => ({ kind, files, bytes });

export class DryRun {
  readonly tree: PlannedTree;
  readonly notes = new Set<string>();
  /** The first file concerned that runs later by itself. */
  runsLater: string | undefined;
  /** An entry to be deleted that history could neither move nor copy. */
  unkeepable: string | undefined;

  /** When `undoing`, whatever is not as expected is a conflict with a later change. */
  constructor(private readonly context: JobContext, private readonly undoing: boolean) {
    this.tree = new PlannedTree(context);
  }

  /** Checks an action, and returns it with its extent and the state that it rests on. */
  check(action: FileAction): FileAction {
    const { path } = action;
    if (this.undoing) { for (const named of pathsIn(action)) this.#noLinkOnTheWay(dirname(named)); }
    this.runsLater ??= pathsIn(action).find((named) => this.context.paths.runsLater(named));
    switch (action.op) {
      case "mkdir":
        if (!action.implied || !this.isFolder(path)) this.#vacant(path);
        return action;
      case "rmdir":
        if (!action.implied) this.#emptyFolder(path);
        return action;
      case "create":
        this.#vacant(path);
        return { ...action, ...this.#source(action) };
      case "rewrite": {
        const { size, oldTime } = this.#writable(path);
        this.#source(action);
        const replaced = action.offset === "end" ? 0 : size - action.offset;
        // A tool has only just read what its bytes replace, and an append rests on nothing.
        if (action.source.type === "given") return { ...action, replaced, oldTime };
        return { ...action, replaced, before: this.#expect(path, { like: action.before }).state };
      }
      case "delete": {
        const seen = this.#expect(path, { like: action.before });
        this.#changeableFolder(path, `delete ${path}`);
        if (seen.uncopyable && !this.#besideHistory(path)) this.unkeepable ??= seen.uncopyable;
        return { ...action, ...extentOf(seen), before: seen.state };
      }
      case "move": {
        const respelled = action.from !== path &&
          pathKey(action.from, this.context) === pathKey(path, this.context);
        if (!respelled) this.#notInto(action.from, path, "move");
        const seen = this.#expect(action.from, { like: action.before, to: path });
        if (!respelled) this.#vacant(path);
        this.#changeableFolder(action.from, `move ${action.from}`);
        return { ...action, ...extentOf(seen), before: seen.state };
      }
    }
  }

  /** Lets the actions that follow see the effect of a checked one. */
  assume(action: FileAction): void {
    const { tree } = this;
    const { path } = action;
    if (action.op === "move") {
      if (pathKey(action.from, this.context) === pathKey(path, this.context)) return;
      tree.duplicate(action.from, path);
      tree.set(action.from, undefined);
    } else if (action.op === "delete") {
      tree.set(path, undefined);
    } else if (action.op === "rmdir") {
      if (this.isFolder(path) && tree.isEmpty(path)) tree.set(path, undefined);
    } else if (action.op === "create" && action.source.type === "copy") {
      tree.duplicate(action.source.path, path);
    } else if (action.op === "create" && action.source.type === "kept") {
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

  #problem(message: string): Failure {
    return new Failure(this.undoing ? "conflict" : "input", message);
  }

  /** The paths of an undo were real when they were recorded, and nothing has resolved them since. */
  #noLinkOnTheWay(folder: string): void {
    if (this.context.paths.rootOf(folder) === undefined || folder === dirname(folder)) return;
    this.#noLinkOnTheWay(dirname(folder));
    const entry = this.tree.find(folder);
    if (entry && kindOf(entry) === "link") throw this.#problem(`${folder} is now a link.`);
  }

  #existing(path: string): PlannedEntry {
    const entry = this.tree.find(path);
    if (entry === undefined) {
      throw this.#problem(`${path} ${this.undoing ? "no longer exists" : "does not exist"}.`);
    }
    if (kindOf(entry) === "special") throw notRegular(path);
    return entry;
  }

  #vacant(path: string): void {
    if (this.tree.find(path)) {
      throw this.#problem(`${path} already exists, and is not overwritten. Move or delete it first.`);
    }
    if (this.undoing && !this.isFolder(dirname(path))) {
      throw this.#problem(`${dirname(path)} no longer exists.`);
    }
    this.#changeableFolder(path, `write ${path}`);
  }

  #notInto(from: string, to: string, verb: string): void {
    if (!isWithin(pathKey(to, this.context), pathKey(from, this.context), this.context.paths.rules.os)) {
      return;
    }
    throw this.#problem(`cannot ${verb} ${from} ${from === to ? "onto" : "into"} itself.`);
  }

  #expect(path: string, route: Route): Seen {
    const entry = this.#existing(path);
    let seen = entry.at === undefined ? entry as Seen : measureEntry(entry.at, this.context, route);
    if (seen === undefined) throw this.#problem(`${path} does not exist.`);
    if (seen.kind === "folder" && (entry.at === undefined || this.tree.isDisturbed(path))) {
      // What it will hold is looked at when its turn comes, so the worst is assumed now.
      seen = { ...seen, state: route.like, runsLater: seen.runsLater ?? `something in ${path}` };
    }
    const { like } = route;
    const comparable = like && seen.state &&
      (entry.at !== undefined || stateKind(seen.state) === stateKind(like));
    if (comparable && seen.state !== like) throw this.#problem(`${path} was changed since.`);
    this.runsLater ??= seen.runsLater;
    for (const note of seen.notes ?? []) this.notes.add(note);
    return { ...seen, state: like ?? (entry.at === undefined ? undefined : seen.state) };
  }

  /** What will be put at the action's path, where that is on the disk already. */
  #source(
    { source, path, op }: Extract<FileAction, { source: unknown }>,
  ): Partial<Extent> & { before?: EntryState } {
    if (source.type === "copy") {
      this.#notInto(source.path, path, "copy");
      const seen = this.#expect(source.path, { to: path, copying: true });
      return { ...extentOf(seen), before: seen.state };
    }
    if (source.type !== "kept") return {};
    const kept = keptPath(source.token, this.context);
    if (!lstatIfExists(kept)) throw new Failure("input", `History no longer holds what was at ${path}.`);
    return op === "create" ? extentOf(this.#expect(kept, { to: path })) : {};
  }

  #writable(path: string): { size: number; oldTime?: number } {
    const entry = this.#existing(path);
    const kind = kindOf(entry);
    if (kind !== "file") throw this.#problem(`cannot write ${path}: it is a ${kind}.`);
    if (entry.at === undefined) return { size: entry.bytes };
    this.#notReadOnly(entry.info, `write ${path}`);
    attempting(`write ${path}`, () => openRegular(entry.at, { write: true }).close());
    return { size: entry.info.size, oldTime: timeOf(entry.info) };
  }

  #changeableFolder(path: string, action: string): void {
    const folder = this.tree.find(dirname(path));
    if (folder?.at !== undefined) this.#notReadOnly(folder.info, action);
  }

  #notReadOnly(info: Deno.FileInfo, action: string): void {
    const reason = readOnlyReason(info, this.context.paths.rules.os);
    if (reason !== undefined) throw new Failure("system", `cannot ${action}: ${reason}.`);
  }

  #emptyFolder(path: string): void {
    if (kindOf(this.#existing(path)) !== "folder") throw this.#problem(`${path} is no longer a folder.`);
    if (!this.tree.isEmpty(path)) throw this.#problem(`${path} is no longer empty.`);
  }

  #besideHistory(path: string): boolean {
    const entry = this.tree.find(path);
    return entry?.at !== undefined && entry.info.dev === Deno.lstatSync(this.context.historyFolder).dev;
  }
}
