/** A tree on disk, so that it outlives a killed server: a line of JSON with all its entries, then one for each scan. */
import { Stamp, type StampJson } from "../../../platform/stamp.ts";
import { orUndefined } from "../../../base/failure.ts";
import { Item, Tree, type Version, type Zone } from "./tree.ts";

/** With only a path, the entry is gone. The last field says that a folder was entered. */
type Row = [string] | [string, Version["kind"], Zone, StampJson | null, string | null, 0 | 1];

interface Line {
  /** See `History.position`. */
  readonly position: number;
  readonly rows: readonly Row[];
}

const MIN_COMPACTED_ROWS = 10_000;

const rowOf = ({ relative, children, version: { kind, zone, stamp, id } }: Item): Row => [
  relative,
  kind,
  zone,
  stamp?.toJSON() ?? null,
  id ?? null,
  children ? 1 : 0,
];

export class Journal {
  #rows = 0;

  constructor(readonly path: string) {}

  /** Saves what has become of these entries. */
  save(tree: Tree, changed: readonly Item[], position: number): void {
    const isWhole = this.#rows === 0 || this.#rows > Math.max(3 * tree.entries, MIN_COMPACTED_ROWS);
    const rows: Row[] = [];
    if (isWhole) tree.top?.forEach((item) => rows.push(rowOf(item)));
    else {for (const item of changed) {
        rows.push(tree.find(item.relative) === item ? rowOf(item) : [item.relative]);
      }}
    // The line break in front ends any line that a full disk cut short.
    const line = `\n${JSON.stringify({ position, rows } satisfies Line)}`;
    Deno.writeTextFileSync(isWhole ? `${this.path}.new` : this.path, line, { append: !isWhole, mode: 0o600 });
    if (isWhole) Deno.renameSync(`${this.path}.new`, this.path);
    this.#rows = isWhole ? 1 : this.#rows + rows.length;
  }

  load(folder: string): { tree: Tree; position: number } {
    const tree = new Tree(folder);
    let position = 0;
    for (const text of Deno.readTextFileSync(this.path).split("\n")) {
      const line: Line | undefined = orUndefined(() => JSON.parse(text));
      for (const row of line?.rows ?? []) apply(row, tree);
      position = line?.position ?? position;
    }
    tree.top?.forEach(({ version: { zone } }) => tree.entries += Number(zone === "work" || zone === "git"));
    return { tree, position };
  }
}

function apply([relative, kind, zone, stamp, id, entered]: Row, tree: Tree): void {
  const cut = relative.lastIndexOf("/");
  const parent = relative === "" ? undefined : tree.find(relative.slice(0, Math.max(cut, 0)));
  const name = relative.slice(cut + 1);
  let item: Item | undefined;
  if (kind !== undefined && zone !== undefined) {
    const version = { kind, zone, id: id ?? undefined, stamp: stamp ? Stamp.fromJSON(stamp) : undefined };
    item = (parent ? parent.children?.get(name) : tree.top) ?? new Item(relative, parent, version);
    item.version = version;
    item.children = entered ? item.children ?? new Map() : undefined;
  }
  if (relative === "") tree.top = item;
  else if (parent && item) (parent.children ??= new Map()).set(name, item);
  else parent?.children?.delete(name);
}
