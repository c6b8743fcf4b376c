/** A project as it was last seen. A scan brings it up to date, and says what differs. */
import { join, sep } from "node:path";
import { asFailure, isMissing } from "../../../base/failure.ts";
import { type Listed, Listing } from "../../../files/walk/listing.ts";
import { OBJECT_FILE } from "../../../git/folder_files.ts";
import { isCloudOnly } from "../../../platform/cloud_files.ts";
import { lstatIfExists, realPath } from "../../../platform/real_path.ts";
import { type Stamp, Stamps } from "../../../platform/stamp.ts";
import type { JobContext } from "../../../workers/job.ts";

/** In `git` lies git's own state, in `objects` its object files. Of what is `skipped`, only stamps are taken. */
export type Zone = "work" | "git" | "objects" | "skipped";

export interface Version {
  /** `unkept` is a file that is too large, only in the cloud or skipped, or a pipe, socket or device. */
  readonly kind: "file" | "folder" | "link" | "object" | "unkept";
  readonly zone: Zone;
  /** An object file has none, since its name tells its content. */
  readonly stamp: Stamp | undefined;
  /** A file's id, once it has been read, or a link's target. */
  id?: string;
  /** Where the content is safe, if it is. */
  held?: "copy" | "git";
}

export const enum Watch {
  None = 0,
  Wanted = -1,
  Refused = -2,
}

export class Item {
  /** Missing for a folder that was not entered. */
  children: Map<string, Item> | undefined;
  /** A watch's number, or a `Watch`. */
  watch: number = Watch.None;
  /** It was looked at after its watch was set, so it is unchanged until that fires. */
  verified = false;
  /** It is verified, and so is all below it. */
  quiet = false;

  /** `relative` has forward slashes, and is empty for the project itself. */
  constructor(readonly relative: string, readonly parent: Item | undefined, public version: Version) {}

  get name(): string {
    return this.relative.slice(this.relative.lastIndexOf("/") + 1);
  }

  distrust(): void {
    this.verified = this.quiet = false;
    for (let above = this.parent; above?.quiet; above = above.parent) above.quiet = false;
  }

  /** Calls `visit` for it and all below it, each folder ahead of what it holds. */
  forEach(visit: (item: Item) => void): void {
    visit(this);
    this.children?.forEach((child) => child.forEach(visit));
  }
}

/** In an order in which they could be done: a folder is made before its entries, and removed after them. */
export interface Difference {
  readonly item: Item;
  readonly before: Version | undefined;
  after: Version | undefined;
}

export interface ScanLimits {
  readonly maxEntries: number;
  readonly maxFileBytes: number;
  /** How many new entries of skipped folders get a stamp. */
  readonly maxSkippedEntries: number;
}

const SCRATCH_NAME = /^\.personal-mcp-[0-9a-f]{16}\.(new|old)$/;
const [DOT_GIT, HEAD, CONFIG] = [/^\.git$/, /^HEAD$/, /^config$/];
const OBJECT_FOLDER = /^([0-9a-f]{2}|pack|info)$/;

const isLeaf = ({ kind }: Version): boolean => kind === "file" || kind === "unkept";

const isSameStamp = (a: Stamp | undefined, b: Stamp | undefined): boolean =>
  a?.size === b?.size && a?.modified === b?.modified && a?.changed === b?.changed && a?.inode === b?.inode;

export class Tree {
  top: Item | undefined;
  /** Not counting what is skipped, or git's objects. */
  entries = 0;
  readonly stamps = new Stamps();

  constructor(readonly folder: string) {}

  pathOf(relative: string): string {
    if (relative === "") return this.folder;
    return sep === "/" ? `${this.folder}/${relative}` : join(this.folder, relative);
  }

  find(relative: string): Item | undefined {
    let item = this.top;
    for (const name of relative === "" ? [] : relative.split("/")) item = item?.children?.get(name);
    return item;
  }
}

export class Scan {
  /** A file among them may turn out, when it is read, to be unchanged. */
  readonly differences: Difference[] = [];
  /** Entries of a folder that could not be listed before. */
  readonly uncovered: Difference[] = [];
  readonly toWatch: Item[] = [];
  /** Folders that hold more than the limit allows, or that cannot be listed. */
  readonly notEntered: Item[] = [];
  isOverLimit = false;
  #skippedEntries = 0;
  readonly #started = Date.now();

  constructor(
    private readonly tree: Tree,
    private readonly limits: ScanLimits,
    private readonly context: JobContext,
  ) {
    const { folder, top } = tree;
    if (top?.quiet) return;
    const zone = /[\\/]\.git([\\/]|$)/.test(folder) ? "git" : "work";
    // A worker cannot resolve an allowed folder that is gone, since it may not look above it.
    const seen = lstatIfExists(folder)?.isDirectory && realPath(folder) === folder
      ? this.#look(folder, zone)
      : undefined;
    tree.top = this.#update(top, seen?.kind === "folder" ? seen : undefined, "", undefined);
  }

  #look(path: string, zone: Zone): Version | undefined {
    try {
      const info = Deno.lstatSync(path);
      const stamp = this.tree.stamps.from(info, this.#started);
      if (info.isDirectory) return { kind: "folder", zone, stamp };
      if (zone !== "skipped" && info.isSymlink) {
        return { kind: "link", zone, stamp, id: Deno.readLinkSync(path) };
      }
      const isKept = info.isFile && zone !== "skipped" && !isCloudOnly(info, this.context.paths.rules.os) &&
        (info.size <= this.limits.maxFileBytes || zone === "git");
      return { kind: isKept ? "file" : "unkept", zone, stamp, id: undefined, held: undefined };
    } catch (error) {
      // A name that is not Unicode is listed, and then cannot be found.
      if (isMissing(error) && !path.includes("\ufffd")) return undefined;
      return { kind: "unkept", zone, stamp: undefined };
    }
  }

  #update(
    item: Item | undefined,
    seen: Version | undefined,
    relative: string,
    parent?: Item,
  ): Item | undefined {
    const before = item?.version;
    // What can no longer be looked at, as in a folder without search permission, is taken to be as it was.
    if (item && seen?.kind === "unkept" && !seen.stamp) {
      item.distrust();
      return item;
    }
    if (item && before && !(seen && (seen.kind === before.kind || (isLeaf(seen) && isLeaf(before))))) {
      this.#remove(item);
      item = undefined;
    }
    if (seen === undefined) return undefined;
    let closing: Difference | undefined;
    const isNew = item === undefined;
    if (item === undefined) {
      item = new Item(relative, parent, seen);
      if (seen.zone === "work" || seen.zone === "git") this.tree.entries++;
      this.differences.push({ item, before: undefined, after: seen });
    } else if (before && !before.stamp && seen.stamp) {
      item.version = seen;
      this.uncovered.push({ item, before: undefined, after: seen });
    } else if (before?.stamp && seen.stamp) {
      if (before.stamp.inode !== seen.stamp.inode && item.watch > 0) item.watch = Watch.None;
      const isSame = seen.kind === "folder"
        ? before.stamp.mode === seen.stamp.mode
        : seen.kind === "file"
        ? before.stamp.provesUnchanged(seen.stamp)
        : before.id === seen.id && (seen.kind === "link" || isSameStamp(before.stamp, seen.stamp));
      const difference = { item, before, after: seen };
      // A folder is closed to writing only after its entries have changed.
      if (!isSame && seen.kind === "folder" && !isWritable(seen)) closing = difference;
      else if (!isSame) this.differences.push(difference);
      if (!isSame || seen.kind !== "file") item.version = seen;
    }
    if (item.watch === Watch.None && seen.stamp) this.toWatch.push(item);
    const isWatched = item.watch > 0;
    item.verified = item.quiet = isWatched || seen.kind === "object";
    if (seen.kind === "folder") this.#enter(item, isNew);
    if (closing) this.differences.push(closing);
    return item;
  }

  #remove(item: Item): void {
    item.children?.forEach((child) => this.#remove(child));
    if (item.version.zone === "work" || item.version.zone === "git") this.tree.entries--;
    this.differences.push({ item, before: item.version, after: undefined });
  }

  #enter(folder: Item, isNew: boolean): void {
    this.context.checkpoint();
    const { zone } = folder.version;
    if (zone === "skipped" && !folder.children && folder.parent?.version.zone === "skipped") {
      if (!isNew || this.#skippedEntries > this.limits.maxSkippedEntries) return;
    }
    this.isOverLimit ||= this.tree.entries > this.limits.maxEntries;
    const path = this.tree.pathOf(folder.relative);
    const listing = this.isOverLimit && !folder.children ? undefined : listingOf(path);
    if (listing === undefined) {
      folder.verified = folder.quiet = false;
      if (zone !== "skipped" && isNew) this.notEntered.push(folder);
      return;
    }
    // What was out of sight until now is not new.
    const known = folder.children || isNew ? undefined : this.differences.length;
    const children = folder.children ??= new Map<string, Item>();
    if (children.size > 0) {
      const names = new Set(listing.items.map(({ name }) => name));
      for (const [name, child] of children) {
        if (names.has(name)) continue;
        children.delete(name);
        this.#remove(child);
      }
    }
    if (zone === "skipped" && isNew) this.#skippedEntries += listing.items.length;
    const prefix = folder.relative === "" ? "" : `${folder.relative}/`;
    const isNotable = zone !== "work" || listing.has(this.context.paths.notableNames) || listing.has(DOT_GIT);
    for (const listed of listing.items) {
      const { name } = listed;
      const relative = prefix + name;
      const old = children.get(name);
      const inner = isNotable ? this.#zoneOf(listed, relative, folder, listing) : zone;
      if (inner === undefined || (name.startsWith(".p") && SCRATCH_NAME.test(name))) continue;
      const isObject = inner === "objects" && listed.kind === "file";
      const seen = isObject ? { kind: "object", zone: inner, stamp: undefined } as const : undefined;
      const child = old?.version.kind === "folder" && old.verified && listed.kind === "folder"
        ? this.#descend(old)
        : this.#update(old, seen ?? this.#look(path + sep + name, inner), relative, folder);
      if (child === undefined) children.delete(name);
      else if (child !== old) children.set(name, child);
      if (child && !child.quiet) folder.quiet = false;
    }
    if (known !== undefined) this.uncovered.push(...this.differences.splice(known));
  }

  /** Looks below a folder whose own listing is unchanged. */
  #descend(folder: Item): Item {
    if (folder.quiet) return folder;
    folder.quiet = true;
    for (const [name, old] of folder.children ?? []) {
      if (old.quiet) continue;
      const child = old.verified ? this.#descend(old) : this.#update(
        old,
        this.#look(this.tree.pathOf(old.relative), old.version.zone),
        old.relative,
        folder,
      );
      if (child === undefined) folder.children?.delete(name);
      else folder.children?.set(name, child);
      if (!child?.quiet) folder.quiet = false;
    }
    return folder;
  }

  /** Undefined for an entry that is of no interest. */
  #zoneOf({ name, kind }: Listed, relative: string, folder: Item, listing: Listing): Zone | undefined {
    const { paths } = this.context;
    const { zone } = folder.version;
    if (zone === "skipped") return zone;
    if (zone === "objects") {
      if (folder.parent?.version.zone !== "objects") {
        return kind === "folder" && OBJECT_FOLDER.test(name) ? zone : undefined;
      }
      if (folder.name === "info") return name === "alternates" ? "git" : undefined;
      return kind === "file" && OBJECT_FILE.test(`${folder.name}/${name}`) ? zone : undefined;
    }
    const isGitFolder = kind === "folder" && (name === "objects" || name === "lfs") &&
      (folder.name === ".git" || (listing.has(HEAD) && listing.has(CONFIG)));
    if (zone === "git") {
      if (isGitFolder) return name === "objects" ? "objects" : "skipped";
      return name.endsWith(".lock") ? undefined : zone;
    }
    if (name === ".git") return kind === "folder" ? "git" : zone;
    if (!paths.notableNames.test(name)) return zone;
    if (paths.denial(this.tree.pathOf(relative), kind === "folder")?.kind === "state") return undefined;
    return paths.skips(relative, kind === "folder") ? "skipped" : zone;
  }
}

export const isWritable = ({ stamp }: Version): boolean => ((stamp?.mode ?? 0o200) & 0o200) !== 0;

function listingOf(path: string): Listing | undefined {
  try {
    return Listing.read(path);
  } catch (error) {
    if (isMissing(error)) return new Listing([]);
    if (error instanceof Deno.errors.PermissionDenied) return undefined;
    throw asFailure(error, `list ${path}`);
  }
}
