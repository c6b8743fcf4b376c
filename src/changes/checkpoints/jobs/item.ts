/** The entries of a project's tree. */
import type { Stamp } from "../../../platform/stamp.ts";
import { Checked, type TrackedTable } from "./tracked_table.ts";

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

export const isWritable = ({ stamp }: Version): boolean => ((stamp?.mode ?? 0o200) & 0o200) !== 0;

/** The id alone would not do, since one from git's index may be that of other line endings. */
export const isSameContent = (a: Version, b: Version): boolean =>
  a.id === b.id && a.stamp?.size === b.stamp?.size;

export const enum Watch {
  None = 0,
  Wanted = -1,
  Refused = -2,
}

export interface Watchable {
  /** A watch's number, or a `Watch`. */
  watch: number;
  /** The entries that need a watch each. */
  toWatch(): { relative: string; device: number; isFolder: boolean }[];
  fired(watch: number): void;
}

export class Item implements Watchable {
  /** Missing for a folder that was not entered. It lacks the files that are `tracked`. */
  children: Map<string, Item> | undefined;
  tracked: TrackedFiles | undefined;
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

  /** What the relative paths of its entries start with. */
  get prefix(): string {
    return this.relative === "" ? "" : `${this.relative}/`;
  }

  distrust(): void {
    this.verified = false;
    this.distrustBelow();
  }

  distrustBelow(): void {
    this.quiet = false;
    for (let above = this.parent; above?.quiet; above = above.parent) above.quiet = false;
  }

  toWatch() {
    const { relative, version: { stamp, kind } } = this;
    return [{ relative, device: stamp?.device ?? -1, isFolder: kind === "folder" }];
  }

  fired(watch: number): void {
    if (this.watch === watch) this.watch = Watch.None;
    this.distrust();
  }

  /** Calls `visit` for it and all below it, each folder ahead of what it holds. */
  forEach(visit: (item: Item) => void): void {
    visit(this);
    this.children?.forEach((child) => child.forEach(visit));
  }
}

/** Those of a folder's files that are in the table. One becomes an `Item` when it changes, and then stays one. */
export class TrackedFiles implements Watchable {
  /** Any one of their watches, if all have one. */
  watch: number = Watch.None;

  /** `number` is the folder's in the table. */
  constructor(readonly folder: Item, readonly table: TrackedTable, readonly number: number) {}

  get files(): number[] {
    return this.table.files(this.number);
  }

  get checked(): Checked {
    return this.table.data.checked[this.number] ?? Checked.No;
  }
  set checked(value: Checked) {
    this.table.data.checked[this.number] = value;
  }

  byName(files = this.files): Map<string, number> {
    const [names, start] = [files.length ? this.table.names(this.number) : [], this.table.start(this.number)];
    return new Map(files.map((file) => [names[file - start] ?? "", file]));
  }

  /** Moves files from the table to the folder's children, as they were when they were last seen. */
  toItems(files = this.files): Item[] {
    const { folder, table } = this;
    return Array.from(this.byName(files), ([name, file]) => {
      const stamp = table.stamp(file), { id } = table.entry(file);
      const item = new Item(folder.prefix + name, folder, {
        kind: "file",
        zone: "work",
        stamp,
        id,
        held: "git",
      });
      table.remove(file);
      folder.children?.set(name, item);
      item.distrust();
      return item;
    });
  }

  toWatch() {
    const { folder: { prefix }, table } = this;
    return Array.from(
      this.byName(),
      ([name, file]) => ({ relative: prefix + name, device: table.device(file), isFolder: false }),
    );
  }

  fired(): void {
    if (this.watch > 0) this.watch = Watch.None;
    if (this.checked === Checked.ByWatches) this.checked = Checked.No;
    this.folder.distrustBelow();
  }
}
