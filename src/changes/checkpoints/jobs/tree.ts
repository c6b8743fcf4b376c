/** A project as it was last seen. A scan brings it up to date, and says what differs. */
import { join, sep } from "node:path";
import { asFailure, isMissing } from "../../../base/failure.ts";
import { type Listed, Listing } from "../../../files/walk/listing.ts";
import { OBJECT_FILE } from "../../../git/folder_files.ts";
import { isCloudOnly } from "../../../platform/cloud_files.ts";
import { lstatIfExists, realPath } from "../../../platform/real_path.ts";
import { type Stamp, Stamps } from "../../../platform/stamp.ts";
import type { JobContext } from "../../../workers/job.ts";
import { isWritable, Item, TrackedFiles, type Version, Watch, type Watchable, type Zone } from "./item.ts";
import { changedFiles, type Surveyed } from "./survey.ts";
import { Checked, type TrackedTable } from "./tracked_table.ts";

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
  /** A device that is known to change a folder's times with its entries. On any other, each folder is listed. */
  readonly localDevice: number | undefined;
}

/** What is known from a survey that was made for this scan. */
export interface Survey extends Pick<Surveyed, "subfolders"> {
  readonly startedAt: number;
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
  table: TrackedTable | undefined;
  readonly stamps = new Stamps();

  constructor(readonly folder: string) {}

  pathOf(relative: string): string {
    if (relative === "") return this.folder;
    return sep === "/" ? `${this.folder}/${relative}` : join(this.folder, relative);
  }

  /** Calls `visit` for each folder that has files in the table. */
  forEachTracked(visit: (tracked: TrackedFiles) => void): void {
    if (this.table) this.top?.forEach(({ tracked }) => tracked && visit(tracked));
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
  readonly toWatch: Watchable[] = [];
  /** Folders that hold more than the limit allows, or that cannot be listed. */
  readonly notEntered: Item[] = [];
  isOverLimit = false;
  #skippedEntries = 0;
  readonly #started: number;
  /** For a first scan, the table's folders that it has not come to yet. */
  readonly #unreached: Map<string, number>;

  constructor(
    private readonly tree: Tree,
    private readonly limits: ScanLimits,
    private readonly context: JobContext,
    private readonly survey?: Survey,
  ) {
    const { folder, top, table } = tree;
    this.#started = survey?.startedAt ?? Date.now();
    this.#unreached = new Map(top ? [] : table?.data.folders.map((relative, number) => [relative, number]));
    if (top?.quiet) return;
    const zone = /[\\/]\.git([\\/]|$)/.test(folder) ? "git" : "work";
    // A worker cannot resolve an allowed folder that is gone, since it may not look above it.
    const seen = lstatIfExists(folder)?.isDirectory && realPath(folder) === folder
      ? this.#look(folder, zone)
      : undefined;
    tree.top = this.#update(top, seen?.kind === "folder" ? seen : undefined, "", undefined);
    if (!table) return;
    for (const number of this.#unreached.values()) {
      for (const file of table.files(number)) table.remove(file);
      table.data.checked[number] = Checked.ByWatches;
    }
    // What a survey found holds for one scan.
    table.data.checked.forEach((state, i, all) => state === Checked.BySurvey && (all[i] = Checked.No));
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
    const { stamp } = seen;
    if (
      item.children && stamp && stamp.device === this.limits.localDevice &&
      before?.stamp?.provesUnchanged(stamp)
    ) {
      item.quiet = false;
      this.#descend(item);
    } else if (seen.kind === "folder") this.#enter(item, isNew);
    if (closing) this.differences.push(closing);
    return item;
  }

  #remove(item: Item): void {
    item.tracked?.toItems();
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
    const number = zone === "work" ? this.#unreached.get(folder.relative) : undefined;
    const surveyed = this.#surveyedListing(folder, number);
    let listing = this.isOverLimit && !folder.children ? undefined : surveyed ?? listingOf(path);
    if (listing === undefined) {
      folder.verified = folder.quiet = false;
      if (zone !== "skipped" && isNew) this.notEntered.push(folder);
      return;
    }
    // What was out of sight until now is not new.
    const known = folder.children || isNew ? undefined : this.differences.length;
    const children = folder.children ??= new Map<string, Item>();
    if (this.tree.table && number !== undefined) {
      this.#unreached.delete(folder.relative);
      folder.tracked = new TrackedFiles(folder, this.tree.table, number);
      this.tree.entries += folder.tracked.files.length;
    }
    if (folder.tracked) {
      if (folder.tracked.checked === Checked.ByWatches) folder.tracked.checked = Checked.No;
      this.#checkTracked(folder.tracked);
      if (!surveyed) listing = withoutTracked(listing, folder.tracked);
    }
    if (children.size > 0) {
      const names = new Set(listing.items.map(({ name }) => name));
      for (const [name, child] of children) {
        if (names.has(name)) continue;
        children.delete(name);
        this.#remove(child);
      }
    }
    if (zone === "skipped" && isNew) this.#skippedEntries += listing.items.length;
    const { prefix } = folder;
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

  /** The entries that are not in the table, if the survey has them and the folder has not changed since. */
  #surveyedListing({ version }: Item, number = -1): Listing | undefined {
    const names = version.stamp?.settled ? this.survey?.subfolders.get(number) : undefined;
    if (names === undefined) return undefined;
    return new Listing(names === "" ? [] : names.split("/").map((name) => ({ name, kind: "folder" })));
  }

  /** Those that may have changed become children, and are then looked at like any other. */
  #checkTracked(tracked: TrackedFiles): void {
    if (tracked.checked === Checked.No) tracked.toItems(changedFiles(tracked.table, tracked.number));
    const isWatched = tracked.watch > 0 || tracked.files.length === 0;
    tracked.checked = isWatched ? Checked.ByWatches : Checked.No;
    if (isWatched) return;
    tracked.folder.quiet = false;
    if (tracked.watch === Watch.None) this.toWatch.push(tracked);
  }

  /** Looks below a folder whose own listing is unchanged. */
  #descend(folder: Item): Item {
    if (folder.quiet) return folder;
    this.context.checkpoint();
    folder.quiet = folder.verified;
    if (folder.tracked) this.#checkTracked(folder.tracked);
    for (const [name, old] of folder.children ?? []) {
      if (old.quiet || old.version.kind === "object") continue;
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

/** A file that is not listed under its name, as after a change of case, leaves the table. */
function withoutTracked({ items }: Listing, tracked: TrackedFiles): Listing {
  const unlisted = tracked.byName();
  const others = items.filter(({ name, kind }) => kind !== "file" || !unlisted.delete(name));
  tracked.toItems([...unlisted.values()]);
  return new Listing(others);
}

function listingOf(path: string): Listing | undefined {
  try {
    return Listing.read(path);
  } catch (error) {
    if (isMissing(error)) return new Listing([]);
    if (error instanceof Deno.errors.PermissionDenied) return undefined;
    throw asFailure(error, `list ${path}`);
  }
}
