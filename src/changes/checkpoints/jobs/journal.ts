/** A tree on disk, so that it outlives a killed server: lines of JSON with all its entries, then one for each scan. */
import { Buffer } from "node:buffer";
import { Stamp, type StampJson } from "../../../platform/stamp.ts";
import { Failure, orUndefined } from "../../../base/failure.ts";
import { writeChunks } from "../../jobs/disk.ts";
import { Item, TrackedFiles, type Version, type Zone } from "./item.ts";
import { emptyTable, TrackedTable } from "./tracked_table.ts";
import { Tree } from "./tree.ts";

/** With only a path, the entry is gone. The last field says that a folder was entered. */
type Row = [string] | [string, Version["kind"], Zone, StampJson | null, string | null, 0 | 1];

/** A `TrackedTable`: the content that is its index, and its facts in base64. */
interface TableRows {
  readonly id: string;
  readonly size: number;
  readonly facts: string;
}

interface Line {
  /** See `History.position`. */
  readonly position: number;
  /** A version that knows no table fails on one, instead of taking all of its files for new. */
  readonly rows: readonly Row[] | TableRows;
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
  /** The id of the index that the tree's table rests on. */
  indexId: string | undefined;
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
      if (tree.table && this.indexId) {
        const { index, data } = tree.table;
        const facts = Buffer.from(data.facts.buffer).toString("base64");
        const line = lineOf({ position, rows: { id: this.indexId, size: index.length, facts } });
        writeChunks(file, [Buffer.from(line)]);
      }
    }
    Deno.renameSync(`${this.path}.new`, this.path);
  }

  /** Without `contentOf`, the files that are in a table are left out. */
  load(
    folder: string,
    contentOf?: (id: string, size: number) => Buffer | undefined,
  ): { tree: Tree; position: number } {
    const tree = new Tree(folder);
    let position = 0;
    for (const text of Deno.readTextFileSync(this.path).split("\n")) {
      const line: Line | undefined = orUndefined(() => JSON.parse(text));
      const rows = line?.rows ?? [];
      if ("facts" in rows) {
        this.indexId = rows.id;
        if (contentOf) addTable(tree, contentOf(rows.id, rows.size), rows);
      } else for (const row of rows) apply(row, tree);
      position = line?.position ?? position;
    }
    tree.top?.forEach(({ version: { zone }, tracked }) => {
      tree.entries += Number(zone === "work" || zone === "git") + (tracked?.files.length ?? 0);
    });
    return { tree, position };
  }
}

function addTable(tree: Tree, index: Buffer | undefined, { facts }: TableRows): void {
  if (!index) throw new Failure("system", `history has lost its copy of the index of ${tree.folder}`);
  const table = tree.table = new TrackedTable(emptyTable(tree.folder, index));
  Buffer.from(table.data.facts.buffer).write(facts, "base64");
  table.data.folders.forEach((relative, number) => {
    const folder = table.files(number).length > 0 ? tree.find(relative) : undefined;
    if (folder) folder.tracked = new TrackedFiles(folder, table, number);
  });
}

function apply([relative, kind, zone, stamp, id, entered]: Row, tree: Tree): void {
  const cut = relative.lastIndexOf("/");
  const parent = relative === "" ? undefined : tree.find(relative.slice(0, Math.max(cut, 0)));
  const name = relative.slice(cut + 1);
  if (parent?.tracked) {
    // All of them, since looking each name up would take time that grows with the square of their number.
    parent.tracked.toItems();
    parent.tracked = undefined;
  }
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
