/** Which entries' contents must never be shown. */
import { PathPolicy } from "../../../policy/paths.ts";
import type { Item } from "./item.ts";
import type { Difference, Tree } from "./tree.ts";

export class Hidden {
  /** By name alone: the policy may also go by a file's content, but what it held before is no longer there. */
  readonly #byName: PathPolicy;
  /** The contents of hidden files, which must not show up through a copy, a move or a hard link. */
  readonly #ids = new Set<string | undefined>();

  constructor(
    private readonly tree: Tree,
    differences: readonly Difference[],
    private readonly paths: PathPolicy,
  ) {
    this.#byName = new PathPolicy(paths.rules);
    if (tree.top) this.#findIn(tree.top);
    for (const { item, before } of differences) {
      if (before?.id && before.stamp?.size && this.#isSecret(item)) this.#ids.add(before.id);
    }
  }

  /** See `closed` in `FileAction`. */
  closed(item: Item, earlierId?: string): string | undefined {
    const { zone, id, kind } = item.version;
    const isClosed = zone === "git" || zone === "objects" || this.#denial(item) || this.#ids.has(id) ||
      this.#ids.has(earlierId) || (kind === "file" && this.paths.linkDenial(this.tree.pathOf(item.relative)));
    if (!isClosed) return undefined;
    let shown = item;
    while (shown.parent && this.#isSecret(shown.parent)) shown = shown.parent;
    return this.tree.pathOf(shown.relative);
  }

  #denial({ relative, version }: Item) {
    return this.#byName.denial(this.tree.pathOf(relative), version.kind === "folder", "write");
  }

  #isSecret(item: Item): boolean {
    return (this.#denial(item)?.kind ?? "bulk") !== "bulk";
  }

  #findIn(folder: Item): void {
    const { notableNames } = this.#byName;
    folder.children?.forEach((item, name) => {
      if (item.version.zone !== "work") return;
      if (!notableNames.test(name) || !this.#isSecret(item)) return this.#findIn(item);
      item.forEach(({ version: { kind, id, stamp }, tracked }) => {
        if (kind === "file" && id && stamp?.size) this.#ids.add(id);
        for (const file of tracked?.files ?? []) {
          const entry = tracked?.table.entry(file);
          if (entry?.size) this.#ids.add(entry.id);
        }
      });
    });
  }
}
