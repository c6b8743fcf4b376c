/** A tree on disk, so that it outlives a killed server: lines of JSON with all its entries, then one for each scan. */
import { Buffer } from "node:buffer";
import { Stamp, type StampJson } from "../../../platform/stamp.ts";
import { orUndefined } from "../../../base/failure.ts";
import { writeChunks } from "../../jobs/disk.ts";
import { Item, Tree, type Version, type Zone } from "./tree.ts";

/** With only a path, the entry is gone. The last field says that a folder was entered. */
type Row = [string] | [string, Version["kind"], Zone, StampJson | null, string | null, 0 | 1];

interface Line {
  /** See `History.position`. */
  readonly position: number;
  readonly rows: readonly Row[];
}

const MIN_COMPACTED_ROWS = 10_000;
const ROWS_IN_LINE = 500;

/** The line break in front ends any line that a full disk cut short. */
const lineOf = (line: Line): string => `\n${JSON.stringify(line)}`;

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

  /** The next save is of the whole tree. */
  restart(): void {
    this.#rows = 0;
  }

  /** Saves what has become of these entries. */
  save(tree: Tree, changed: readonly Item[], position: number): void {
    const isWhole = this.#rows === 0 || this.#rows > Math.max(3 * tree.entries, MIN_COMPACTED_ROWS);
    if (isWhole) this.#saveWhole(tree, position);
    else {
      const rows = changed.map((item): Row =>
        tree.find(item.relative) === item ? rowOf(item) : [item.relative]
      );
      Deno.writeTextFileSync(this.path, lineOf({ position, rows }), { append: true, mode: 0o600 });
    }
    this.#rows = isWhole ? 1 : this.#rows + changed.length;
  }

  /** In short lines, whose memory is cheap to give back. */
  #saveWhole(tree: Tree, position: number): void {
    {
      using file = Deno.openSync(`${this.path}.new`, {
        create: true,
        truncate: true,
        write: true,
        mode: 0o600,
      });
      const rows: Row[] = [];
      const flush = () => writeChunks(file, [Buffer.from(lineOf({ position, rows: rows.splice(0) }))]);
      tree.top?.forEach((item) => rows.push(rowOf(item)) === ROWS_IN_LINE && flush());
      flush();
    }
    Deno.renameSync(`${this.path}.new`, this.path);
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
