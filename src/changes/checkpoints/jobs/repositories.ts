/** What differs among a repository's refs and object files, which history does not record file by file. */
import { isRefName, packedRefsIn } from "../../../git/refs.ts";
import type { RefChange } from "../../file_action.ts";
import type { Item, Version } from "./item.ts";
import type { Difference } from "./tree.ts";

export class RepositoryDifferences {
  /** By name. */
  readonly #looseRefs = new Map<string, Difference>();
  #packedRefs: Difference | undefined;
  readonly objectFiles: Difference[] = [];
  /** That of the `objects` folder itself, if it is new or gone. */
  objectsFolder: Difference | undefined;
  /** Something else in the git folder has changed. */
  isChanged = false;

  constructor(readonly gitFolder: Item, readonly objects: Item) {}

  /** False if it is an ordinary difference. */
  take(difference: Difference): boolean {
    const { item, before, after } = difference;
    const name = item.relative.slice(this.gitFolder.relative.length).replace(/^\//, "");
    const { kind, zone } = item.version;
    if (item === this.objects) {
      if (before && after) return true;
      this.objectsFolder = difference;
    } else if (zone === "objects") {
      if (kind === "object") this.objectFiles.push(difference);
    } else if (name === "packed-refs" && kind === "file") this.#packedRefs = difference;
    else if (isRefName(name) && kind === "file") this.#looseRefs.set(name, difference);
    // Git makes and removes such folders as the refs in them need.
    else return isRefName(name) && kind === "folder" && name.split("/").length > 2;
    return true;
  }

  /** Undefined if what they were is not known. `textOf` gives undefined for a content that is not held. */
  refs(textOf: (version: Version) => string | undefined): RefChange[] | undefined {
    if (this.#looseRefs.size === 0 && !this.#packedRefs) return [];
    const versionsOf = (name: string, difference: Difference | undefined) => {
      const unchanged = name.split("/").reduce<Item | undefined>(
        (item, part) => item?.children?.get(part),
        this.gitFolder,
      );
      const versions = difference
        ? [difference.before, difference.after]
        : [unchanged?.version, unchanged?.version];
      return versions.map((version) => version?.kind === "file" ? textOf(version) : null);
    };
    const texts = versionsOf("packed-refs", this.#packedRefs);
    const [was, is] = texts.map((text) => packedRefsIn(text ?? ""));
    if (!was || !is || texts.includes(undefined)) return undefined;
    const repacked = [...was.keys(), ...is.keys()].filter((name) => was.get(name) !== is.get(name));
    const changes: RefChange[] = [];
    for (const name of new Set([...this.#looseRefs.keys(), ...repacked])) {
      const [before, after] = versionsOf(name, this.#looseRefs.get(name));
      if (before === undefined || after === undefined) return undefined;
      const [old, value] = [before?.trim() ?? was.get(name) ?? null, after?.trim() ?? is.get(name) ?? null];
      if (old !== value) changes.push([name, old, value]);
    }
    return changes;
  }

  /** The object files that it had before. */
  get earlierObjects(): Set<Item> {
    const had = new Set(this.objectFiles.flatMap(({ item, after }) => after ? [] : [item]));
    this.objects.forEach((item) => item.version.kind === "object" && had.add(item));
    for (const { item, before } of this.objectFiles) if (!before) had.delete(item);
    return had;
  }
}

/** Sorts differences by the git folder that they lie in. */
export class Repositories {
  readonly found = new Map<Item, RepositoryDifferences>();

  constructor(differences: readonly Difference[]) {
    // A folder that has gone is no longer among its parent's entries.
    for (const { item } of differences) {
      const { parent, version } = item;
      if (parent && version.zone === "objects" && parent.version.zone === "git") {
        this.found.set(parent, new RepositoryDifferences(parent, item));
      }
    }
  }

  around(item: Item): RepositoryDifferences | undefined {
    for (let above = item.parent; above && above.version.zone !== "work"; above = above.parent) {
      const objects = above.version.zone === "git" ? above.children?.get("objects") : undefined;
      if (objects?.version.zone === "objects" && !this.found.has(above)) {
        this.found.set(above, new RepositoryDifferences(above, objects));
      }
      if (this.found.has(above)) return this.found.get(above);
    }
  }
}
