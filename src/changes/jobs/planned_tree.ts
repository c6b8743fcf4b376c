/** The file tree as it will be after some actions, so that each is checked against the earlier ones. */
import { dirname, join } from "node:path";
import { lstatIfExists } from "../../platform/real_path.ts";
import type { JobContext } from "../../workers/job.ts";
import type { EntryState, Extent } from "../file_action.ts";
import { pathKey } from "./disk.ts";

/** An existing entry (`at` is its current path), or one that an action will create. */
export type PlannedEntry =
  | { readonly at: string; readonly info: Deno.FileInfo }
  | Extent & { readonly at?: undefined; readonly state?: EntryState };

export function kindOf(entry: PlannedEntry): Extent["kind"] | "special" {
  if (entry.at === undefined) return entry.kind;
  const { isFile, isDirectory, isSymlink } = entry.info;
  return isFile ? "file" : isDirectory ? "folder" : isSymlink ? "link" : "special";
}

function onDisk(at: string): PlannedEntry | undefined {
  const info = lstatIfExists(at);
  return info && { at, info };
}

export class PlannedTree {
  /** Undefined marks an entry that will be gone. */
  readonly #changes = new Map<string, PlannedEntry | undefined>();
  /** For each folder with a change somewhere under it, its entries that have or hold one. */
  readonly #changedFolders = new Map<string, Set<string>>();
  readonly #modes = new Map<string, number>();

  constructor(private readonly context: JobContext) {}

  find(path: string): PlannedEntry | undefined {
    const entry = this.#find(path);
    const mode = this.#modes.get(pathKey(path, this.context));
    return mode === undefined || entry?.at === undefined
      ? entry
      : { ...entry, info: { ...entry.info, mode } };
  }

  setMode(path: string, mode: number): void {
    this.#modes.set(pathKey(path, this.context), mode);
  }

  #find(path: string): PlannedEntry | undefined {
    for (let above = path; above !== dirname(above); above = dirname(above)) {
      const key = pathKey(above, this.context);
      if (!this.#changes.has(key)) continue;
      const entry = this.#changes.get(key);
      if (above === path) return entry;
      if (entry?.at === undefined || !entry.info.isDirectory) return undefined;
      return onDisk(join(entry.at, path.slice(above.length)));
    }
    return onDisk(path);
  }

  isChanged(path: string): boolean {
    return this.#changes.has(pathKey(path, this.context));
  }

  /** Whether a folder's contents will differ from what a look at the disk shows. */
  hasChangesUnder(folder: string): boolean {
    return this.#changedFolders.has(pathKey(folder, this.context));
  }

  isEmpty(folder: string): boolean {
    const at = this.find(folder)?.at;
    const current = at === undefined ? [] : Array.from(Deno.readDirSync(at));
    return current.every(({ name }) => !this.find(join(folder, name))) &&
      this.#changesUnder(pathKey(folder, this.context)).every(([, entry]) => !entry);
  }

  set(path: string, entry: PlannedEntry | undefined): void {
    const key = pathKey(path, this.context);
    for (const [inner] of this.#changesUnder(key)) this.#changes.delete(inner);
    this.#changes.set(key, entry);
    this.#modes.delete(key);
    for (let inner = key; inner !== dirname(inner); inner = dirname(inner)) {
      const entries = this.#changedFolders.getOrInsertComputed(dirname(inner), () => new Set());
      if (entries.has(inner)) break;
      entries.add(inner);
    }
  }

  /** Plans a copy of `from` at `to`, with the changes planned under it. */
  duplicate(from: string, to: string): void {
    const source = pathKey(from, this.context);
    const inner = this.#changesUnder(source);
    this.set(to, this.find(from));
    for (const [key, entry] of inner) this.set(to + key.slice(source.length), entry);
  }

  /** Outermost first. */
  #changesUnder(folder: string): [string, PlannedEntry | undefined][] {
    return [...this.#changedFolders.get(folder) ?? []].flatMap((key) => {
      const inner = this.#changesUnder(key);
      return this.#changes.has(key) ? [[key, this.#changes.get(key)], ...inner] : inner;
    });
  }
}
