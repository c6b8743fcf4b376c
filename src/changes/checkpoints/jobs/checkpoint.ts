/** One folder's tree, and the contents that it needs to be restored. */
import { join } from "node:path";
import { asFailure, Failure, isMissing, orUndefined } from "../../../base/failure.ts";
import { entryAt, isPresent } from "../../../base/presence.ts";
import { byteSize, grouped } from "../../../base/wording.ts";
import { objectFilesIn } from "../../../git/folder_files.ts";
import type { IndexEntry } from "../../../git/index_file.ts";
import { blobId } from "../../../git/objects.ts";
import { fill, withFile } from "../../../platform/open_file.ts";
import type { Stamp } from "../../../platform/stamp.ts";
import type { JobContext } from "../../../workers/job.ts";
import { tryLink } from "../../jobs/disk.ts";
import { flatName } from "../../jobs/git_objects.ts";
import { projectPlace } from "../places.ts";
import type { TreeName } from "../running.ts";
import { Contents } from "./contents.ts";
import { isSameContent, type Item, type Version } from "./item.ts";
import { Journal } from "./journal.ts";
import { type Difference, Scan, type ScanLimits, type Survey, Tree } from "./tree.ts";

export interface Limits extends ScanLimits {
  /** For contents that git does not hold. */
  readonly maxCopiedBytes: number;
  readonly maxReadBytes: number;
}

const sizeOf = ({ stamp }: Version): number => stamp?.size ?? 0;

export const objectName = ({ parent, name }: Item): string => flatName(`${parent?.name}/${name}`);

export class Checkpoint {
  readonly contents: Contents;
  readonly journal: Journal;
  tree: Tree;
  wasScanned = false;
  /** Why a command that started now could not be undone. */
  gap: string | undefined;
  copiedBytes = 0;
  /** Copied since this was last reset. */
  addedBytes = 0;
  /** That of git's index, just before the table was made from it. */
  indexStamp: Stamp | undefined;
  /** Files whose content is not safe yet. */
  readonly #unheld = new Set<Item>();
  #unsaved: Item[] = [];
  /** The limit under which object files were last copied. A first scan may have a lower one than the next. */
  #copiedWithin = Infinity;

  constructor({ folder, name }: TreeName, history: string) {
    this.contents = new Contents(projectPlace(history, folder));
    this.journal = new Journal(join(this.contents.place, "trees", name));
    this.tree = new Tree(folder);
  }

  /** What it needs in history's folder, which a person may delete. */
  get places(): string[] {
    return [this.journal.path, ...["contents", "git"].map((name) => join(this.contents.place, name))];
  }

  /** Reads the tree from its journal. Returns the position in history at which that was last saved. */
  load(): number {
    const { contents } = this;
    const { tree, position } = this.journal.load(this.tree.folder, contents.reader());
    this.tree = tree;
    tree.top?.forEach((item) => {
      if (item.version.kind !== "object" || !isPresent(contents.objectPath(objectName(item)))) return;
      item.version.held = "git";
      contents.relyOn(objectName(item));
    });
    return position;
  }

  /** The part of a first scan that need not wait for the survey. The scan does whatever fails here. */
  holdRepository(context: JobContext): void {
    const { contents, tree } = this;
    orUndefined(() => this.#holdIndex());
    for (const name of orUndefined(() => objectFilesIn(tree.pathOf(".git/objects"))) ?? []) {
      context.checkpoint();
      const flat = flatName(name);
      if (!orUndefined(() => tryLink(tree.pathOf(`.git/objects/${name}`), contents.objectPath(flat)))) return;
      contents.linked.add(flat);
    }
  }

  /** Brings the tree up to date. The first time, it does no more than it must to find that there is a gap. */
  update(
    limits: Limits,
    survey: Survey | undefined,
    context: JobContext,
  ): Scan & { differences: Difference[] } {
    const { tree } = this;
    const isFirst = tree.top === undefined;
    const isLost = !isFirst && !this.places.every(isPresent);
    if (isLost) this.#holdNothing();
    const scan = new Scan(tree, limits, context, survey);
    this.gap = tree.top === undefined
      ? "it does not exist"
      : tree.entries > limits.maxEntries
      ? `it has more than ${grouped(limits.maxEntries)} files and folders`
      : undefined;
    if (isFirst && this.gap) return scan;

    let all = scan.uncovered.length > 0 ? [...scan.differences, ...scan.uncovered] : scan.differences;
    if (isLost) {
      all = [];
      tree.top?.forEach((item) => all.push({ item, before: undefined, after: item.version }));
    }
    const files: Item[] = [];
    for (const { item, before, after } of all) {
      if (before?.held === "copy") this.copiedBytes -= sizeOf(before);
      if (after?.kind === "file") files.push(item);
      else this.#unheld.delete(item);
    }
    const hasLostObjects = this.#holdObjects(all, limits);
    this.contents.linked.clear();
    if (isFirst || isLost || hasLostObjects) this.#holdTable(isFirst);
    // The files that have left the table now have copies, which `trim` keeps only if the journal lists them.
    if (hasLostObjects && tree.table) this.journal.restart();
    for (const item of files) if (!item.version.held) this.#unheld.add(item);
    const needed = [...this.#unheld].reduce((sum, { version }) => sum + sizeOf(version), 0);
    const most = this.contents.hasObjects ? limits.maxReadBytes : limits.maxCopiedBytes;
    if (isFirst && needed > most) this.gap = tooMuch(most);
    else this.#holdFiles(limits, isFirst, context);
    if (isFirst) return scan;

    const real = scan.differences.filter((difference) => this.#settle(difference));
    this.#unsaved = [...this.#unsaved, ...[...real, ...scan.uncovered].map(({ item }) => item)];
    return Object.assign(scan, { differences: real });
  }

  save(position: number, { always = false } = {}): void {
    if (always || this.#unsaved.length > 0) this.journal.save(this.tree, this.#unsaved, position);
    this.#unsaved = [];
  }

  /** History's folder was removed, so all must be kept anew. */
  #holdNothing(): void {
    const { tree } = this;
    tree.top?.forEach(({ version }) => version.held = undefined);
    this.contents.makeFolders();
    this.contents.relyOnNone();
    this.journal.restart();
    this.copiedBytes = 0;
    this.#unheld.clear();
    this.#unsaved = tree.top ? [tree.top] : [];
  }

  /** False if the entry turned out to be as it was. */
  #settle(difference: Difference): boolean {
    const { item, before, after } = difference;
    if (after?.kind !== "file") return true;
    if (before?.kind !== "file") return true;
    const [was, is] = [before.stamp, after.stamp];
    // A file that has only been made unreadable cannot be compared, but can be made readable again.
    const isOnlyClosed = was?.size === is?.size && was?.modified === is?.modified && was?.inode === is?.inode;
    if (after.id === undefined && isOnlyClosed) {
      Object.assign(after, { id: before.id, held: before.held });
      if (after.held === "copy") this.copiedBytes += sizeOf(after);
      if (after.held) this.#unheld.delete(item);
    }
    return was?.mode !== is?.mode || !isSameContent(before, after) ||
      (after.id === undefined && !isOnlyClosed);
  }

  /** Returns whether a repository has lost any. */
  #holdObjects(differences: readonly Difference[], { maxCopiedBytes }: Limits): boolean {
    const { contents, tree } = this;
    const hasLost = differences.some(({ before, after }) => before?.kind === "object" && !after);
    if (hasLost) {
      contents.relyOnNone();
      tree.top?.forEach((item) => {
        if (item.version.kind === "object" && item.version.held) contents.relyOn(objectName(item));
      });
    }
    const unheld = new Set(differences.flatMap(({ item, after }) => after?.kind === "object" ? [item] : []));
    if (maxCopiedBytes > this.#copiedWithin) {
      tree.top?.forEach((item) => item.version.kind === "object" && !item.version.held && unheld.add(item));
    }
    this.#copiedWithin = maxCopiedBytes;
    for (const item of unheld) {
      try {
        // Half of the room stays for the files themselves.
        const room = maxCopiedBytes / 2 - this.copiedBytes;
        const bytes = contents.holdObject(tree.pathOf(item.relative), objectName(item), room);
        if (bytes !== undefined) item.version.held = "git";
        this.copiedBytes += bytes ?? 0;
        this.addedBytes += bytes ?? 0;
      } catch (error) {
        if (!isMissing(error) && !(error instanceof Deno.errors.PermissionDenied)) throw error;
      }
    }
    if (!hasLost) return false;
    tree.top?.forEach((item) => {
      const { version } = item;
      if (version.kind !== "file" || version.held !== "git" || contents.isInGit(version.id ?? "")) return;
      version.held = undefined;
      this.#unheld.add(item);
    });
    return true;
  }

  /** Keeps the index that the table rests on. */
  #holdIndex(): void {
    const { contents, journal, tree: { table } } = this;
    if (!table || contents.hasCopy(journal.indexId ??= blobId(table.index), table.index.length)) return;
    contents.addCopy(journal.indexId, table.index);
    this.addedBytes += table.index.length;
  }

  /** A file leaves the table if we do not hold its object, or that may have other bytes. */
  #holdTable(isFirst: boolean): void {
    const { contents, journal, tree: { table } } = this;
    if (!table) return;
    this.#holdIndex();
    const index = this.tree.find(".git/index")?.version;
    // That saves reading it a second time.
    if (
      index?.kind === "file" && !index.held && index.stamp && this.indexStamp?.provesUnchanged(index.stamp)
    ) {
      [index.id, index.held] = [journal.indexId, "copy"];
      this.copiedBytes += sizeOf(index);
    }
    const isHeld = (entry: IndexEntry) =>
      contents.isPacked(entry) || (contents.isInGit(entry) && !(isFirst && this.#changedAsAdded(entry)));
    this.tree.forEachTracked((tracked) => {
      for (const item of tracked.toItems(tracked.files.filter((file) => !isHeld(table.entry(file))))) {
        item.version.held = undefined;
        this.#unheld.add(item);
      }
    });
  }

  /** A file that changed in the second in which git wrote its loose object may have changed once more in it. */
  #changedAsAdded({ id, changed }: IndexEntry): boolean {
    const path = this.tree.pathOf(`.git/objects/${id.slice(0, 2)}/${id.slice(2)}`);
    const written = entryAt(path)?.mtime?.getTime() ?? 0;
    return written - written % 1000 === changed;
  }

  #holdFiles(limits: Limits, isFirst: boolean, context: JobContext): void {
    const { contents } = this;
    let readBytes = 0;
    for (const item of this.#unheld) {
      context.checkpoint();
      const { version } = item;
      const path = this.tree.pathOf(item.relative);
      if ((readBytes += sizeOf(version)) > limits.maxReadBytes) this.gap ??= tooMuch(limits.maxReadBytes);
      if (readBytes > limits.maxReadBytes || (this.gap && isFirst)) return;
      const bytes = readWhole(path, sizeOf(version));
      const id = bytes && blobId(bytes);
      // An id from git's index is another if git converted the file.
      const isUnchanged = () => orUndefined(() => version.stamp?.provesUnchanged(this.tree.stamps.of(path)));
      if (!bytes || !id || ((version.id ?? id) !== id && !isUnchanged())) {
        // It is unreadable, or is being written. The next scan looks again.
        item.distrust();
        continue;
      }
      version.id = id;
      if (contents.isInGit(id)) version.held = "git";
      else if (this.copiedBytes + bytes.length > limits.maxCopiedBytes) {
        this.gap ??= tooMuch(limits.maxCopiedBytes);
      } else {
        try {
          if (!contents.hasCopy(id, bytes.length)) {
            contents.addCopy(id, bytes, path);
            this.addedBytes += bytes.length;
          }
          version.held = "copy";
          this.copiedBytes += bytes.length;
        } catch (error) {
          this.gap ??= asFailure(error, "save its files to history").message.replace(/\.$/, "");
        }
      }
      if (version.held) this.#unheld.delete(item);
    }
  }
}

const tooMuch = (bytes: number): string => `it has more than ${byteSize(bytes)} to keep`;

/** The first `size` bytes, which is the file as it was stamped if it has only grown since. */
function readWhole(path: string, size: number): Uint8Array | undefined {
  try {
    return withFile(path, (descriptor) => {
      const bytes = new Uint8Array(size);
      return fill(descriptor, bytes) === size ? bytes : undefined;
    });
  } catch (error) {
    if (error instanceof Failure && error.kind !== "refused") throw error;
  }
}
