/** The contents of one project's files, each once: as a copy, or in a git object file that we hold a link to. */
import type { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { orUndefined } from "../../../base/failure.ts";
import { entryAt } from "../../../base/presence.ts";
import type { IndexEntry } from "../../../git/index_file.ts";
import { blobId, Pack, readLooseObject } from "../../../git/objects.ts";
import { createFile, linkOrCopy, removeEntry, tryLink } from "../../jobs/disk.ts";
import { namesIn } from "../places.ts";

/** A smaller file is written faster than it is cloned and checked. */
const MIN_CLONED_BYTES = 256 * 1024;

const looseName = (id: string): string => `${id.slice(0, 2)}+${id.slice(2)}`;

export class Contents {
  /** The object files that the project's repositories have now, and that we hold. */
  readonly #objects = new Set<string>();
  /** Those that were linked ahead of a first scan. */
  readonly linked = new Set<string>();
  #packs: Pack[] | undefined;
  readonly #opened = new Map<string, Pack | undefined>();

  readonly #objectFolder: string;

  constructor(readonly place: string) {
    this.#objectFolder = join(place, "git") + sep;
    this.makeFolders();
  }

  makeFolders(): void {
    for (const name of ["contents", "git", "trees"]) {
      Deno.mkdirSync(join(this.place, name), { recursive: true, mode: 0o700 });
    }
  }

  get hasObjects(): boolean {
    return this.#objects.size > 0;
  }

  objectPath(name: string): string {
    return this.#objectFolder + name;
  }

  /** Returns the bytes that it took, or undefined if it would take more than `room`. */
  holdObject(path: string, name: string, room: number): number | undefined {
    const isLinked = this.linked.delete(name) || tryLink(path, this.objectPath(name));
    const bytes = isLinked ? 0 : Deno.lstatSync(path).size;
    if (bytes > room) return undefined;
    if (!isLinked) linkOrCopy(path, this.objectPath(name));
    this.relyOn(name);
    return bytes;
  }

  relyOn(name: string): void {
    this.#objects.add(name);
    if (name.startsWith("pack+")) this.#packs = undefined;
  }

  relyOnNone(): void {
    this.#objects.clear();
    this.#opened.clear();
    this.#packs = undefined;
  }

  isInGit(id: string | IndexEntry): boolean {
    return this.isPacked(id) || this.#objects.has(looseName(typeof id === "string" ? id : id.id));
  }

  /** Spelling out the id of an index's entry would take longer than finding it. */
  isPacked(id: string | IndexEntry): boolean {
    for (const pack of this.#packs ??= this.#packsAmong(this.#objects)) {
      if (typeof id === "string" ? pack.has(id) : pack.has(id.bytes, id.idAt)) return true;
    }
    return false;
  }

  hasCopy(id: string, size: number): boolean {
    return entryAt(this.#copyPath(id))?.size === size;
  }

  /** With `original`, the file system may share that file's blocks. */
  addCopy(id: string, bytes: Uint8Array, original?: string): void {
    const draft = join(this.place, "contents", `tmp_${crypto.randomUUID()}`);
    try {
      const isCloned = original !== undefined && bytes.length >= MIN_CLONED_BYTES && orUndefined(() => {
        // Where it cannot be cloned, its holes would be filled.
        if ((Deno.lstatSync(original).blocks ?? Infinity) * 512 < bytes.length) return false;
        Deno.copyFileSync(original, draft);
        Deno.chmodSync(draft, 0o600);
        return readFileSync(draft).equals(bytes);
      });
      if (!isCloned) {
        if (bytes.length >= MIN_CLONED_BYTES) removeEntry(draft);
        createFile(draft, [bytes], { mode: 0o600, sync: false });
      }
      Deno.renameSync(draft, this.#copyPath(id));
    } catch (error) {
      removeEntry(draft);
      throw error;
    }
  }

  /** For reading many. It also looks in object files that the repository has just lost. */
  reader(): (id: string, size: number) => Buffer | undefined {
    let packs: Pack[] | undefined;
    return (id, size) => {
      const sources = [
        () => readFileSync(this.#copyPath(id)),
        () => readLooseObject(this.objectPath(looseName(id)), size),
        () =>
          (packs ??= this.#packsAmong(new Set(namesIn(join(this.place, "git"))))).find((pack) => pack.has(id))
            ?.read(id),
      ];
      for (const source of sources) {
        const bytes = orUndefined(source);
        if (bytes && blobId(bytes) === id) return bytes;
        if (bytes && source === sources[0]) removeEntry(this.#copyPath(id));
      }
    };
  }

  /** Gives the content another name, which keeps it for as long as that name lasts. */
  share(id: string, bytes: Uint8Array, name: string): void {
    if (!this.hasCopy(id, bytes.length)) this.addCopy(id, bytes);
    linkOrCopy(this.#copyPath(id), name);
  }

  #copyPath(id: string): string {
    return join(this.place, "contents", id);
  }

  #packsAmong(names: ReadonlySet<string>): Pack[] {
    return [...names].filter((name) => name.endsWith(".idx")).map((name) => name.slice(0, -".idx".length))
      .filter((stem) => names.has(`${stem}.pack`))
      .flatMap((stem) =>
        this.#opened.getOrInsertComputed(stem, () => orUndefined(() => new Pack(this.objectPath(stem)))) ?? []
      );
  }
}
