/** Turns what differs into history's actions, and keeps what they displaced. */
import type { Buffer } from "node:buffer";
import { join } from "node:path";
import { sha256 } from "../../../base/digest.ts";
import { isPresent } from "../../../base/presence.ts";
import { formatOf } from "../../../base/text.ts";
import { unifiedDiff } from "../../../files/edit/unified_diff.ts";
import { isBinary } from "../../../files/read/decoding.ts";
import { isGitNote } from "../../../git/folder_files.ts";
import type { JobContext } from "../../../workers/job.ts";
import type { EntryState, FileAction } from "../../file_action.ts";
import type { FinishedAction, Patch } from "../../history.ts";
import { keptPath, linkOrCopy, modeOf, writtenToken } from "../../jobs/disk.ts";
import { EMPTY_FOLDER } from "../../jobs/dry_run.ts";
import { ANY_STATE, indexState } from "../../jobs/entry_state.ts";
import { textsOf } from "../../jobs/texts.ts";
import { type Checkpoint, objectName } from "./checkpoint.ts";
import { Hidden } from "./hidden.ts";
import { isSameContent, isWritable, type Item, type Version } from "./item.ts";
import { Repositories, type RepositoryDifferences } from "./repositories.ts";
import type { Difference } from "./tree.ts";

const MAX_DIFFED_FILE_BYTES = 4 << 20;
/** The diff of a larger file may be cut short. */
const MAX_WHOLLY_DIFFED_BYTES = 400_000;
const MAX_DIFFED_BYTES = 32 << 20;
const PASSING_NOTES = ["COMMIT_EDITMSG", "FETCH_HEAD", "ORIG_HEAD"];
const OWNER_ALL = 0o700;

/** A file, link or folder that a command changed. */
export interface ChangedEntry {
  readonly path: string;
  /** `path`, or the hidden folder that holds it. */
  readonly shown: string;
  readonly effect: "created" | "changed" | "deleted";
  readonly kind: "file" | "link" | "folder";
  /** It is in a git folder. */
  readonly isGit: boolean;
  /** False if what it was before is not kept. */
  readonly undoable: boolean;
  /** Lines. */
  readonly added: number;
  readonly removed: number;
}

export interface Recorded {
  readonly actions: (FinishedAction & { readonly link?: string })[];
  readonly entries: ChangedEntry[];
  /** Skipped folders, and files whose earlier content is not kept, that were changed. */
  readonly leftOut: string[];
}

const modeIn = ({ stamp }: Version): number => modeOf({ mode: stamp?.mode ?? 0 });

const inodeOf = ({ stamp }: Version): string => `${stamp?.device} ${stamp?.inode}`;

function outermost(item: Item): Item {
  return item.parent?.version.zone === item.version.zone ? outermost(item.parent) : item;
}

/** New entries that came out of a skipped folder. An undo cannot put them back there, so it must not remove them. */
function movedOutOfSkipped(differences: readonly Difference[]): Set<Item> {
  // An inode alone may have been given to a new entry.
  const identity = (version: Version) =>
    `${inodeOf(version)} ${version.stamp?.modified} ${version.stamp?.size}`;
  const gone = new Set(
    differences.flatMap(({ before, after }) =>
      before?.zone === "skipped" && before.stamp?.inode && !after ? identity(before) : []
    ),
  );
  const moved = new Set<Item>();
  for (const { item, before, after } of gone.size > 0 ? differences : []) {
    if (before || after?.zone !== "work") continue;
    if (gone.has(identity(after)) || (item.parent && moved.has(item.parent))) moved.add(item);
  }
  return moved;
}

export class Recorder {
  readonly #actions: Recorded["actions"] = [];
  readonly #entries: ChangedEntry[] = [];
  readonly #leftOut = new Set<string>();
  readonly #read: ReturnType<Checkpoint["contents"]["reader"]>;
  readonly #hidden: Hidden;
  readonly #earlierIds: Map<Item, string | undefined>;
  /** Read-only folders that are opened for their entries to be removed, and closed after they are made. */
  readonly #opened = new Set<Item>();
  readonly #toClose: Item[] = [];
  readonly #editedInPlace = new Set<string>();
  readonly #created = new Map<Recorded["actions"][0] | undefined, string>();
  #diffedBytes = 0;
  #room: number;
  #roomForWritten: number;

  constructor(
    private readonly checkpoint: Checkpoint,
    private readonly differences: readonly Difference[],
    private readonly options: { readonly tokenPrefix: string; readonly maxKeptBytes: number },
    private readonly context: JobContext,
  ) {
    this.#read = checkpoint.contents.reader();
    this.#room = options.maxKeptBytes;
    this.#roomForWritten = options.maxKeptBytes / 8;
    this.#hidden = new Hidden(checkpoint.tree, differences, context.paths);
    this.#earlierIds = new Map(differences.map(({ item, before }) => [item, before?.id]));
  }

  record(notEntered: readonly Item[]): Recorded {
    const { differences } = this;
    // As after a failed commit, or a fetch that brought nothing.
    const isPassing = ({ item, before, after }: Difference) =>
      before && after && item.version.zone === "git" && PASSING_NOTES.includes(item.name);
    if (differences.every(isPassing)) return { actions: [], entries: [], leftOut: [] };
    const removed = new Set(differences.flatMap(({ item, after }) => after ? [] : [item]));
    const repositories = new Repositories(differences);
    const movedOut = movedOutOfSkipped(differences);
    for (const difference of differences) {
      const { item, after } = difference;
      if (movedOut.has(item)) {
        if (!item.parent || !movedOut.has(item.parent)) this.#leftOut.add(this.#shown(item));
        this.#entries.push(this.#entryOf(difference, false));
        continue;
      }
      for (let above = item.parent; !after && above && removed.has(above); above = above.parent) {
        this.#open(above);
      }
      const repository = repositories.around(item);
      const recorded = this.#actions.length;
      if (item.version.zone === "skipped") this.#leftOut.add(this.#shown(outermost(item)));
      else if (repository?.take(difference)) {
        if (repository.objectsFolder === difference) this.#objectsFolder(repository, after !== undefined);
      } else if (item.version.kind === "folder") this.#folder(difference);
      else this.#leaf(difference);
      if (repository && this.#actions.length > recorded) repository.isChanged = true;
    }
    // A new name of an edited file goes last, so that an undo removes it while it is still as the command left it.
    const isNewName = (action: Recorded["actions"][0]) =>
      this.#editedInPlace.has(this.#created.get(action) ?? "");
    this.#actions.sort((a, b) => Number(isNewName(a)) - Number(isNewName(b)));
    for (const folder of this.#toClose.toReversed()) this.#chmod(folder, modeIn(folder.version) | OWNER_ALL);
    for (const folder of notEntered) this.#leftOut.add(this.#shown(folder));
    for (const repository of repositories.found.values()) this.#repository(repository);
    // New folders that hold only what is left out would stay, so there is nothing to undo.
    if (
      this.#leftOut.size > 0 && this.#actions.every(({ action }) => action.op === "mkdir" && action.implied)
    ) {
      const entries = this.#entries.map((entry) => ({ ...entry, undoable: false }));
      return { actions: [], entries, leftOut: [...this.#leftOut] };
    }
    return { actions: this.#actions, entries: this.#entries, leftOut: [...this.#leftOut] };
  }

  #pathOf({ relative }: Item): string {
    return this.checkpoint.tree.pathOf(relative);
  }

  #closed(item: Item): string | undefined {
    return this.#hidden.closed(item, this.#earlierIds.get(item));
  }

  #shown(item: Item): string {
    return this.#closed(item) ?? this.#pathOf(item);
  }

  #token(): string {
    return this.options.tokenPrefix + crypto.randomUUID().slice(-12);
  }

  #add(
    item: Item,
    action: Omit<FileAction, "path"> & Record<string, unknown>,
    more: Partial<Recorded["actions"][0]> = {},
  ): void {
    const whole = { ...action, path: this.#pathOf(item), closed: this.#closed(item) } as FileAction;
    this.#actions.push({ action: whole, token: this.#token(), ...more });
  }

  #entry(difference: Difference, undoable: boolean, patch?: Patch): void {
    if (!undoable) this.#leftOut.add(this.#shown(difference.item));
    this.#entries.push(this.#entryOf(difference, undoable, patch));
  }

  #entryOf({ item, before, after }: Difference, undoable: boolean, patch?: Patch): ChangedEntry {
    const { kind, zone } = item.version;
    const lines = (mark: string) => patch?.text.split(`\n${mark}`).length ?? 1;
    return {
      path: this.#pathOf(item),
      shown: this.#shown(item),
      effect: !before ? "created" : after ? "changed" : "deleted",
      kind: kind === "folder" || kind === "link" ? kind : "file",
      isGit: zone !== "work",
      undoable,
      added: lines("+") - 1,
      removed: lines("-") - 1,
    };
  }

  #chmod(item: Item, oldMode: number, newMode = modeIn(item.version)): void {
    const kind = item.version.kind === "folder" ? "folder" : "file";
    if (oldMode !== newMode) this.#add(item, { op: "chmod", kind, files: 0, bytes: 0, oldMode, newMode });
  }

  #open(folder: Item): void {
    if (isWritable(folder.version) || folder.version.zone !== "work" || this.#opened.has(folder)) return;
    this.#opened.add(folder);
    this.#chmod(folder, modeIn(folder.version), modeIn(folder.version) | OWNER_ALL);
  }

  #folder(difference: Difference): void {
    const { item, before, after } = difference;
    // With its entries undone and a skipped folder left in it, a new folder can stay.
    const implied = item.children?.size !== 0 || item.version.zone === "git";
    const mode = modeIn(item.version) | (isWritable(item.version) ? 0 : OWNER_ALL);
    if (before && after) this.#chmod(item, modeIn(before));
    else if (after) {
      this.#add(item, { op: "mkdir", ...EMPTY_FOLDER, implied, mode });
      if (!isWritable(after)) this.#toClose.push(item);
    } else {
      this.#open(item);
      this.#add(item, { op: "rmdir", ...EMPTY_FOLDER, implied, mode });
    }
    this.#entry(difference, after !== undefined || item.children !== undefined);
  }

  #content(version: Version | undefined): Buffer | undefined {
    if (version?.kind !== "file" || !version.id) return undefined;
    const size = version.stamp?.size ?? 0;
    const stored = this.#read(version.id, size);
    return stored?.length === size ? stored : undefined;
  }

  #state(item: Item, { kind, zone, id, stamp }: Version, bytes: Buffer | undefined): EntryState {
    if (kind === "link") return `link:${id}`;
    if (zone === "git" && isGitNote(this.#pathOf(item))) return ANY_STATE;
    if (bytes === undefined) return `stat:${stamp?.size}:${stamp?.modified}`;
    return zone === "git" && item.name === "index" ? indexState(bytes) : `sha256:${sha256(bytes)}`;
  }

  #leaf(difference: Difference): void {
    const { item, before, after } = difference;
    if (before?.id !== undefined && after && isSameContent(before, after)) {
      if (modeIn(before) === modeIn(item.version)) return;
      this.#chmod(item, modeIn(before));
      return this.#entry(difference, true);
    }
    const [old, fresh] = [this.#content(before), this.#content(after)];
    const isLost = before && before.kind !== "link" && (old === undefined || old.length > this.#room);
    // A new file that is too large may be one that was moved here, so an undo must not remove it.
    const isUnkept = after?.kind === "unkept" && (!before || !after.stamp?.size);
    if (isLost || isUnkept) return this.#entry(difference, false);

    const [was, is] = [before && this.#state(item, before, old), after && this.#state(item, after, fresh)];
    if (was === is && was?.startsWith("index:")) return;
    const patch = this.#patch(difference, old, fresh);
    if (before?.stamp?.inode && before.stamp.inode === after?.stamp?.inode && old && isWritable(after)) {
      // Restoring a file in place restores it under all of its names.
      if (this.#editedInPlace.has(inodeOf(before))) return this.#entry(difference, true, patch);
      this.#editedInPlace.add(inodeOf(before));
    }
    const token = this.#token();
    if (before?.id && old) this.checkpoint.contents.share(before.id, old, keptPath(token, this.context));
    this.#room -= old?.length ?? 0;
    const extent = ({ kind, stamp }: Version) =>
      ({
        kind: kind === "link" ? kind : "file",
        files: 1,
        bytes: kind === "link" ? 0 : stamp?.size ?? 0,
      }) as const;
    const source = { type: "given" };
    const oldTime = before?.stamp?.modified ?? 0;
    // A read-only file cannot be written, but it can be replaced.
    if (before && after && old && isWritable(after) && (fresh || after.kind === "unkept")) {
      this.#chmod(item, modeIn(before));
      const rewrite = {
        op: "rewrite",
        source,
        offset: 0,
        replaced: old.length,
        keep: true,
        oldTime,
        ...fresh && this.#keepWritten(difference, { token, patch, bytes: fresh }) && { written: true },
      } as const;
      this.#add(item, { ...rewrite, ...extent(after), before: was, after: is, spliced: !!patch }, {
        token,
        patch,
      });
    } else {
      if (before) {
        const shared = old && { mode: modeIn(before), time: oldTime };
        const more = { token, patch: after ? undefined : patch, link: old ? undefined : before.id };
        this.#add(item, { op: "delete", keep: true, shared, ...extent(before), before: was }, more);
      }
      if (after) {
        this.#add(item, { op: "create", source, ...extent(after), after: is }, { patch });
        this.#created.set(this.#actions.at(-1), inodeOf(after));
      }
    }
    this.#entry(difference, true, patch);
  }

  /** A merge with later edits needs the text as the command left it, which only a whole diff could give. */
  #keepWritten(
    { item, after }: Difference,
    { token, patch, bytes }: { token: string; patch: Patch | undefined; bytes: Buffer },
  ): boolean {
    if (!after?.id || (patch && bytes.length <= MAX_WHOLLY_DIFFED_BYTES)) return false;
    if (bytes.length > this.#roomForWritten || this.#closed(item) || isBinary(bytes, formatOf(bytes))) {
      return false;
    }
    this.checkpoint.contents.share(after.id, bytes, keptPath(writtenToken(token), this.context));
    this.#roomForWritten -= bytes.length;
    return true;
  }

  #patch({ item, before, after }: Difference, ...contents: (Buffer | undefined)[]): Patch | undefined {
    const versions = [before, after];
    if (this.#closed(item) !== undefined) return undefined;
    const sizes = contents.map((bytes, i) => bytes?.length ?? (versions[i] ? Infinity : 0));
    if (Math.max(...sizes) > MAX_DIFFED_FILE_BYTES || this.#diffedBytes > MAX_DIFFED_BYTES) return undefined;
    this.#diffedBytes += Math.max(...sizes);
    const [old, fresh] = textsOf(contents.map((bytes) => bytes ?? new Uint8Array())) ?? [];
    if (old === undefined || fresh === undefined) return undefined;
    const { redactor } = this.context;
    const text = unifiedDiff(redactor.redact(old), redactor.redact(fresh));
    return text === "" ? undefined : { text, redacted: redactor.key !== undefined };
  }

  /** Its actions go last, so that an undo brings objects back before refs, and both before the rest. */
  #repository(repository: RepositoryDifferences): void {
    const { gitFolder, objectsFolder, objectFiles } = repository;
    const refs = repository.refs((version) => this.#content(version)?.toString());
    const changed = { item: gitFolder, before: gitFolder.version, after: gitFolder.version };
    const hasLost = objectFiles.some(({ after }) => !after);
    if (refs?.length !== 0 || hasLost) this.#entry(changed, refs !== undefined);
    if (refs?.length) {
      const path = join(this.#pathOf(gitFolder), "refs");
      const action = {
        op: "refs",
        path,
        closed: this.#shown(gitFolder) === this.#pathOf(gitFolder) ? path : this.#shown(gitFolder),
        ...EMPTY_FOLDER,
        refs,
      } as const;
      // Refs cannot be set in a git folder that has not been restored yet.
      const isGone = objectsFolder !== undefined && !objectsFolder.after;
      this.#actions[isGone ? "unshift" : "push"]({ action, token: this.#token() });
    }
    if (objectsFolder || !(refs?.length || hasLost || repository.isChanged)) return;
    this.#keepObjects(repository, !hasLost);
  }

  #objectsFolder(repository: RepositoryDifferences, isNew: boolean): void {
    // Without a state, since later commits add objects, and their undos leave them.
    if (isNew) this.#add(repository.objects, { op: "create", source: { type: "given" }, ...EMPTY_FOLDER });
    else this.#keepObjects(repository, false);
  }

  #keepObjects(
    { objects, objectFiles, objectsFolder, earlierObjects }: RepositoryDifferences,
    implied: boolean,
  ): void {
    const lost = new Set(objectFiles.flatMap(({ item, after }) => after ? [] : [item]));
    const token = this.#token();
    const kept = keptPath(token, this.context);
    Deno.mkdirSync(kept, { mode: 0o700 });
    let bytes = 0;
    for (const item of earlierObjects) {
      const held = this.checkpoint.contents.objectPath(objectName(item));
      if (item.version.held || isPresent(held)) {
        linkOrCopy(held, join(kept, objectName(item)));
        if (lost.has(item)) bytes += Deno.lstatSync(held).size;
      } else if (lost.has(item)) this.#leftOut.add(this.#shown(objects));
    }
    this.#add(objects, {
      op: "objects",
      kind: "folder",
      files: earlierObjects.size,
      bytes,
      implied,
      removes: objectsFolder && true,
    }, {
      token,
    });
  }
}
