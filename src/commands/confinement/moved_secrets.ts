/** A command can rename a folder with a hidden file in it into one that is not scanned, such as `node_modules`. */
import { dirname } from "node:path";
import { orUndefined } from "../../base/failure.ts";
import { writeOwnFile } from "../../base/own_files.ts";
import { entryAt } from "../../base/presence.ts";
import type { WorkerPool } from "../../workers/pool.ts";
import { isHiding, type Mark } from "./mask_jobs.ts";

export class MovedSecrets {
  /** The inode of each folder that holds a hidden entry. */
  #holders = new Map<string, number>();
  #scanned: readonly Mark[] = [];
  #all: readonly Mark[] = [];

  /** `file` lists those that were found, for other servers and later ones. */
  constructor(private readonly file: string, private readonly workers: WorkerPool) {}

  /** `scanned`, and the hidden entries that were moved out of the scan's reach. */
  async addedTo(scanned: readonly Mark[]): Promise<readonly Mark[]> {
    if (scanned === this.#scanned && this.#all.length === scanned.length) return this.#all;
    const listed: Mark[] = orUndefined(() => JSON.parse(Deno.readTextFileSync(this.file))) ?? [];
    let moved = listed.filter(({ path }) => entryAt(path)?.isSymlink === false);
    const present = new Set(holdersOf([...scanned, ...moved]).values());
    const inodes = new Set(
      this.#holders.entries().filter(([path, inode]) => !present.has(inode) && entryAt(path)?.ino !== inode)
        .map(([, inode]) => inode),
    );
    if (inodes.size > 0) {
      const tops = scanned.filter(({ kind }) => kind === "dependencies" || kind === "git-folder").map((
        { path },
      ) => path);
      moved = [...moved, ...await this.workers.run("masks.hiddenIn", { tops, inodes })];
    }
    if (JSON.stringify(moved) !== JSON.stringify(listed)) writeOwnFile(this.file, JSON.stringify(moved));
    [this.#scanned, this.#all] = [scanned, [...scanned, ...moved]];
    this.#holders = holdersOf(this.#all);
    return this.#all;
  }
}

function holdersOf(marks: readonly Mark[]): Map<string, number> {
  const folders = new Set(marks.flatMap(({ kind, path }) => isHiding(kind) ? dirname(path) : []));
  return new Map(folders.values().map((path) => [path, entryAt(path)?.ino ?? -1]));
}
